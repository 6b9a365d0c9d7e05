"""Id sequences in pyarrow, a column to a thread: its kernels release the interpreter's lock."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from criteo_digest import typed_column
from criteo_pyarrow import look_up
from criteo_trials import read_arrow_parts
from trial import Digest, Trial, TrialOptions

# As in sequences/workload.ts.
MIN_COUNT = 3


class Encoded(NamedTuple):
    ids: pa.ChunkedArray
    steps: pa.ChunkedArray


def encode_sequences(request: TrialOptions) -> Trial:
    """The vocabularies are fitted here, untimed and independently of Serrate."""
    pa.set_cpu_count(request.threads)
    pool = ThreadPoolExecutor(request.threads)
    source = request.workload["input"]
    table = read_arrow_parts(source["path"])
    vocabularies = list(pool.map(kept_keys, table.columns))

    def drain(rows: pa.Table) -> int:
        return min(len(encoded.steps) for encoded in pool.map(encode_column, rows.columns, vocabularies))

    def digest() -> Digest:
        exact: dict[str, str] = {}
        for name, encoded in zip(table.column_names, map(encode_column, table.columns, vocabularies), strict=True):
            exact |= {name: checksum(encoded.ids), f"{name} steps": checksum(encoded.steps)}
        return {"exact": exact, "close": {}}

    return Trial(
        rows=source["rows"],
        bytes=source["bytes"],
        versions={"pyarrow": pa.__version__},
        warm_up=lambda: drain(read_arrow_parts(request.workload["warmUp"]["path"])),
        run=lambda: drain(table),
        digest=digest,
    )


def as_lists(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.split_pattern(column, ";") if pa.types.is_string(column.type) else column


def kept_keys(column: pa.ChunkedArray) -> pa.Array:
    """By falling count, with ties in the order of the keys' text."""
    counts = pc.value_counts(pc.list_flatten(as_lists(column)))
    kept = counts.filter(pc.greater_equal(counts.field("counts"), MIN_COUNT))
    ranking = pa.table({"count": kept.field("counts"), "text": kept.field("values").cast(pa.string())})
    return kept.field("values").take(pc.sort_indices(ranking, [("count", "descending"), ("text", "ascending")]))


def encode_column(column: pa.ChunkedArray, keys: pa.Array) -> Encoded:
    """Takes a whole column, because `index_in` builds its hash table anew on every call."""
    lists = as_lists(column)
    return Encoded(look_up(pc.list_flatten(lists), keys), pc.list_value_length(lists))


def checksum(values: pa.ChunkedArray) -> str:
    return hashlib.sha256(typed_column(pa.table({"values": values}), "values", np.int32).tobytes()).hexdigest()
