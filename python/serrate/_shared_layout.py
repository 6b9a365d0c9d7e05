"""Reads the JSON of a DeviceBatch's `share()`. docs/gpu.md gives its layout."""

import json
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from serrate._batch import Batch, Dense, Features, Sequence, Sparse
from serrate._cuda_ipc import HANDLE_BYTES
from serrate._error import SerrateError

Json = Mapping[str, Any]

FORMAT = "serrate-device-batch"
VERSION = 1
DTYPES = ("float32", "int32", "int64")


@dataclass(frozen=True)
class Place:
    """Where an array lies in the shared memory."""

    dtype: str
    shape: tuple[int, ...]
    offset_bytes: int

    def check(self, size_bytes: int) -> None:
        numbers = (self.offset_bytes, *self.shape)
        if self.dtype not in DTYPES or not all(isinstance(number, int) and number >= 0 for number in numbers):
            raise ValueError(f"{self} is no array")
        item_bytes = np.dtype(self.dtype).itemsize
        if self.offset_bytes % item_bytes or self.offset_bytes + prod(self.shape) * item_bytes > size_bytes:
            raise ValueError(f"{self} does not fit its {size_bytes} bytes")


@dataclass(frozen=True)
class Shared:
    bus_id: str
    handle: bytes
    batch: Batch[Place]


def _place(array: Json) -> Place:
    return Place(array["dtype"], tuple(array["shape"]), array["byteOffset"])


def _optional(holder: Json, name: str, width: int | None = None) -> Place | None:
    """With `width`, as a matrix."""
    if name not in holder:
        return None
    place = _place(holder[name])
    return place if width is None else replace(place, shape=(prod(place.shape) // width, width))


def _features(group: Json) -> Features[Place]:
    dense, sparse = group["dense"], group["sparse"]
    return Features(
        rows=group["rows"],
        dense=Dense(list(dense["keys"]), list(dense["lengthPerKey"]), _place(dense["values"])),
        sparse=Sparse(
            keys=list(sparse["keys"]),
            stride=sparse["stride"],
            values=_place(sparse["values"]),
            lengths=_place(sparse["lengths"]),
            weights=_optional(sparse, "weights"),
            length_per_key=list(sparse["lengthPerKey"]),
        ),
        sequences={
            name: Sequence(
                _place(one["steps"]), _optional(one, "values", one.get("width")), _optional(one, "stepLengths")
            )
            for name, one in group["sequences"].items()
        },
    )


def _batch(batch: Json) -> Batch[Place]:
    return Batch(
        **vars(_features(batch)),
        labels={name: _place(array) for name, array in batch["labels"].items()},
        sample_weights={name: _place(array) for name, array in batch["sampleWeights"].items()},
        kept=None,
        items=_features(batch["items"]) if "items" in batch else None,
        item_probabilities=_optional(batch, "itemProbabilities"),
        hard_negative_indices=_optional(batch, "hardNegativeIndices", 2),
        targets_per_row=_optional(batch, "targetsPerRow"),
        relations=_optional(batch, "relations"),
        negative_edges=_optional(batch, "negativeEdges", 2),
        accidental_hits=_optional(batch, "accidentalHits", 2),
    )


def read_shared(given: str | bytes | Json) -> Shared:
    try:
        shared = json.loads(given) if isinstance(given, str | bytes) else given
        if shared["format"] != FORMAT:
            raise ValueError(f"its format is {shared['format']!r}")
        if shared["version"] > VERSION:
            raise SerrateError(
                f"the shared batch has version {shared['version']}, and this package reads up to {VERSION}."
                " Upgrade the serrate Python package."
            )
        handle = b64decode(shared["handle"], validate=True)
        if len(handle) != HANDLE_BYTES:
            raise ValueError(f"its handle has {len(handle)} bytes")
        batch = _batch(shared["batch"])
        batch.map(lambda place: place.check(shared["sizeBytes"]))
        return Shared(str(shared["busId"]), handle, batch)
    except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise SerrateError(f"it is no shared batch: {error!r}. Give what share() returned, unchanged.") from error
