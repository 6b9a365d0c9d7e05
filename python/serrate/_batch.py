"""A batch, whose arrays are NumPy's, PyTorch's or whatever `Batch.map` made of them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Generic, TypeVar

import pyarrow as pa

A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True)
class Dense(Generic[A]):
    """The arguments of TorchRec's KeyedTensor. `values` is a matrix with a row for each row."""

    keys: list[str]
    length_per_key: list[int]
    values: A


@dataclass(frozen=True)
class Sparse(Generic[A]):
    """All rows of the first key, then all rows of the next."""

    keys: list[str]
    stride: int
    values: A
    lengths: A
    weights: A | None
    length_per_key: list[int]

    @property
    def offset_per_key(self) -> list[int]:
        return list(accumulate(self.length_per_key, initial=0))

    def kjt_arguments(self) -> dict[str, Any]:
        """For TorchRec's `KeyedJaggedTensor(**arguments)`."""
        return {**vars(self), "offset_per_key": self.offset_per_key}


@dataclass(frozen=True)
class Sequence(Generic[A]):
    """`steps` counts each row's steps. A dense sequence has `values`, a row a step; a sparse one's ids are in `sparse`.

    `step_lengths` counts the ids in each step, where a step can hold several.
    """

    steps: A
    values: A | None
    step_lengths: A | None


def _optional(convert: Callable[[A], B], array: A | None) -> B | None:
    return None if array is None else convert(array)


@dataclass(frozen=True)
class Features(Generic[A]):
    """A group of features with one count of rows: a batch's own, or its `items`."""

    rows: int
    dense: Dense[A]
    sparse: Sparse[A]
    sequences: dict[str, Sequence[A]]

    def map(self, convert: Callable[[A], B]) -> "Features[B]":
        """Converts every array."""
        dense, sparse = self.dense, self.sparse
        return Features(
            rows=self.rows,
            dense=Dense(dense.keys, dense.length_per_key, convert(dense.values)),
            sparse=Sparse(
                sparse.keys,
                sparse.stride,
                convert(sparse.values),
                convert(sparse.lengths),
                _optional(convert, sparse.weights),
                sparse.length_per_key,
            ),
            sequences={
                name: Sequence(convert(one.steps), _optional(convert, one.values), _optional(convert, one.step_lengths))
                for name, one in self.sequences.items()
            },
        )


@dataclass(frozen=True)
class Batch(Features[A]):
    """The fields from `items` on come from a sampler or from edges. The two that hold pairs have a row a pair."""

    labels: dict[str, A]
    sample_weights: dict[str, A]
    kept: pa.Table | None
    items: Features[A] | None
    item_probabilities: A | None
    hard_negative_indices: A | None
    targets_per_row: A | None
    relations: A | None
    negative_edges: A | None
    accidental_hits: A | None = None

    def map(self, convert: Callable[[A], B]) -> "Batch[B]":
        """Converts every array, as in `batch.map(torch.from_numpy)` or `batch.map(lambda t: t.to(device))`."""
        return Batch(
            **vars(super().map(convert)),
            labels={name: convert(array) for name, array in self.labels.items()},
            sample_weights={name: convert(array) for name, array in self.sample_weights.items()},
            kept=self.kept,
            items=None if self.items is None else self.items.map(convert),
            item_probabilities=_optional(convert, self.item_probabilities),
            hard_negative_indices=_optional(convert, self.hard_negative_indices),
            targets_per_row=_optional(convert, self.targets_per_row),
            relations=_optional(convert, self.relations),
            negative_edges=_optional(convert, self.negative_edges),
            accidental_hits=_optional(convert, self.accidental_hits),
        )
