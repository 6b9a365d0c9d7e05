"""Cuts batches by rows, so that every rank has something to do at every step."""

from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from serrate._batch import Batch, Features, Sequence, Sparse
from serrate._error import SerrateError
from serrate._layout import Array

A = TypeVar("A", bound=Sized)
Group = TypeVar("Group", bound=Features[Array])


def _part(array: Array | None, rows: slice) -> Array | None:
    return None if array is None else array[rows]


def _cut_sequence(sequence: Sequence[Array], rows: slice) -> Sequence[Array]:
    steps = slice(int(sequence.steps[: rows.start].sum()), int(sequence.steps[: rows.stop].sum()))
    return Sequence(sequence.steps[rows], _part(sequence.values, steps), _part(sequence.step_lengths, steps))


def _cut_sparse(sparse: Sparse[Array], slots: slice) -> Sparse[Array]:
    lengths = sparse.lengths.reshape(len(sparse.keys), sparse.stride)
    is_wanted = np.zeros(lengths.shape, bool)
    is_wanted[:, slots] = True
    picks = np.repeat(is_wanted.ravel(), sparse.lengths)
    return replace(
        sparse,
        stride=slots.stop - slots.start,
        values=sparse.values[picks],
        lengths=lengths[:, slots].flatten(),
        weights=None if sparse.weights is None else sparse.weights[picks],
        length_per_key=lengths[:, slots].sum(axis=1).tolist(),
    )


def _cut_group(group: Group, rows: slice) -> Group:
    if group.rows == 0:
        return group
    slots_a_row = group.sparse.stride // group.rows  # An edge has two.
    return replace(
        group,
        rows=rows.stop - rows.start,
        dense=replace(group.dense, values=group.dense.values[rows]),
        sparse=_cut_sparse(group.sparse, slice(rows.start * slots_a_row, rows.stop * slots_a_row)),
        sequences={name: _cut_sequence(one, rows) for name, one in group.sequences.items()},
    )


def can_cut(batch: Batch[Any]) -> bool:
    """False where it has draws that belong to the batch as a whole, or that point into it."""
    pointers = (batch.accidental_hits, batch.hard_negative_indices, batch.negative_edges)
    counts = [len(array) for array in (*batch.labels.values(), *batch.sample_weights.values())]
    counts += [] if batch.kept is None else [batch.kept.num_rows]
    if batch.items is not None and batch.items.rows > 0:
        counts += [batch.items.rows if batch.targets_per_row is None else -1]
    return all(count == batch.rows for count in counts) and all(pairs is None or len(pairs) == 0 for pairs in pointers)


def pieces_of(rows: range, count: int) -> list[range]:
    """They differ in size by at most one."""
    return [rows[len(rows) * piece // count : len(rows) * (piece + 1) // count] for piece in range(count)]


def rows_of(batch: Batch[Array], wanted: range) -> Batch[Array]:
    if len(wanted) == batch.rows:
        return batch
    rows = slice(wanted.start, wanted.stop)
    return replace(
        _cut_group(batch, rows),
        labels={name: array[rows] for name, array in batch.labels.items()},
        sample_weights={name: array[rows] for name, array in batch.sample_weights.items()},
        kept=None if batch.kept is None else batch.kept.slice(rows.start, rows.stop - rows.start),
        items=None if batch.items is None else _cut_group(batch.items, rows),
        item_probabilities=_part(batch.item_probabilities, rows),
        targets_per_row=_part(batch.targets_per_row, rows),
        relations=_part(batch.relations, rows),
    )


def without_empty(
    batches: Iterable[Batch[A]], cut: Callable[[Batch[A], range], Batch[A]]
) -> Iterator[tuple[Batch[A], bool]]:
    """As many batches, with the same rows: each that has none gets some of a neighbour's.

    Each comes with whether those so far hold just the rows of as many given batches.
    """
    held: Batch[A] | None = None
    empty_steps = 0

    def split(batch: Batch[A] | None) -> list[tuple[Batch[A], bool]]:
        nonlocal empty_steps
        if batch is None:
            return []
        count = min(1 + empty_steps, batch.rows) if empty_steps > 0 and can_cut(batch) else 1
        empty_steps -= count - 1
        pieces = [batch] if count == 1 else [cut(batch, rows) for rows in pieces_of(range(batch.rows), count)]
        return [(piece, empty_steps == 0 and at == count - 1) for at, piece in enumerate(pieces)]

    for batch in batches:
        # Under mergeGroups, `rows` also counts negatives, which have no labels.
        if batch.rows == 0 or any(len(labels) == 0 for labels in batch.labels.values()):
            empty_steps += 1
        else:
            yield from split(held)
            held = batch
    yield from split(held)
    if empty_steps > 0:
        raise SerrateError(
            "this rank has no rows for its last step, and no batch that can be cut in two."
            " Raise batch_size, use fewer ranks or workers, or correct the rows that were skipped."
        )
