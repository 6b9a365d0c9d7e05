"""Turns a record batch of the `arrow` format into views of its arrays. docs/writing.md gives the layout."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from serrate._batch import Batch, Dense, Features, Sequence, Sparse
from serrate._error import SerrateError

Array = NDArray[Any]

VERSION = 1
METADATA_KEY = b"serrate.batches"


class _Writable:
    """Lends an array's memory as writable, which PyTorch needs and pyarrow never grants.

    The readers parse only memory that is private and writable, so this is sound.
    """

    def __init__(self, array: Array) -> None:
        self._owner = array
        self.__array_interface__ = {**array.__array_interface__, "data": (array.ctypes.data, False)}


def _view(record: pa.RecordBatch, name: str) -> Array:
    return np.asarray(_Writable(record.column(name).flatten().to_numpy(zero_copy_only=True)))


def _optional_view(record: pa.RecordBatch, name: str) -> Array | None:
    return None if name not in record.schema.names or record.column(name).null_count > 0 else _view(record, name)


def _optional_pairs(record: pa.RecordBatch, name: str) -> Array | None:
    flat = _optional_view(record, name)
    return None if flat is None else flat.reshape(-1, 2)


def _sequence(record: pa.RecordBatch, group: str, sequence: dict[str, Any]) -> Sequence[Array]:
    prefix = f"{group}sequences.{sequence['name']}"
    steps = _view(record, f"{prefix}.steps")
    if sequence["kind"] == "dense":
        return Sequence(steps, _view(record, f"{prefix}.values").reshape(-1, sequence["width"]), None)
    return Sequence(steps, None, _optional_view(record, f"{prefix}.stepLengths"))


def _features(record: pa.RecordBatch, group: str, layout: dict[str, Any]) -> Features[Array]:
    """`group` starts the names of its columns."""
    rows = record.column(f"{group}rows")[0].as_py()
    widths = list(layout["dense"]["lengthPerKey"])
    matrix = _view(record, f"{group}dense.values").reshape(rows, sum(widths))
    return Features(
        rows=rows,
        dense=Dense(list(layout["dense"]["keys"]), widths, matrix),
        sparse=Sparse(
            keys=list(layout["sparse"]["keys"]),
            stride=record.column(f"{group}sparse.stride")[0].as_py(),
            values=_view(record, f"{group}sparse.values"),
            lengths=_view(record, f"{group}sparse.lengths"),
            weights=_optional_view(record, f"{group}sparse.weights"),
            length_per_key=_view(record, f"{group}sparse.lengthPerKey").tolist(),
        ),
        sequences={one["name"]: _sequence(record, group, one) for one in layout["sequences"]},
    )


def _kept(record: pa.RecordBatch) -> pa.Table | None:
    if "kept" not in record.schema.names:
        return None
    return pa.ipc.open_stream(record.column("kept")[0].as_buffer()).read_all()


def read_layout(schema: pa.Schema, name: str) -> dict[str, Any]:
    """What all batches of a file share."""
    text = (schema.metadata or {}).get(METADATA_KEY)
    if text is None:
        raise SerrateError(f"{name}: it holds rows, not Serrate's batches. Read it with pyarrow.")
    layout: dict[str, Any] = json.loads(text)
    if layout["version"] > VERSION:
        raise SerrateError(
            f"{name}: its batches have version {layout['version']}, and this package reads up to {VERSION}."
            " Upgrade the serrate Python package."
        )
    return layout


def batch_of(record: pa.RecordBatch, layout: dict[str, Any]) -> Batch[Array]:
    record.validate(full=True)
    return Batch(
        **vars(_features(record, "", layout)),
        labels={one["name"]: _view(record, f"labels.{one['name']}") for one in layout["labels"]},
        sample_weights={one["name"]: _view(record, f"sampleWeights.{one['name']}") for one in layout["sampleWeights"]},
        kept=_kept(record),
        items=None if layout["items"] is None else _features(record, "items.", layout["items"]),
        item_probabilities=_optional_view(record, "itemProbabilities"),
        hard_negative_indices=_optional_pairs(record, "hardNegativeIndices"),
        targets_per_row=_optional_view(record, "targetsPerRow"),
        relations=_optional_view(record, "relations"),
        negative_edges=_optional_pairs(record, "negativeEdges"),
        accidental_hits=_optional_pairs(record, "accidentalHits"),
    )
