"""The Criteo recipe in pyarrow and NumPy, a column to a thread: their kernels release the interpreter's lock."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

import criteo_recipe as recipe
from criteo_recipe import COLUMNS, DENSE, LABEL, SPARSE, EncodedBatch, Vocabularies


class CriteoEngine:
    def __init__(self, threads: int) -> None:
        pa.set_cpu_count(threads)
        self.versions = {"pyarrow": pa.__version__, "numpy": np.__version__}
        self._pool = ThreadPoolExecutor(threads)
        self._vocabularies: Vocabularies = {}

    def fit(self, path: str) -> Vocabularies:
        return dict(zip(SPARSE, self._pool.map(kept_keys, read_text(path, SPARSE).columns), strict=True))

    def load(self, vocabularies: Vocabularies) -> None:
        self._vocabularies = vocabularies

    def encode_text(self, path: str) -> Iterator[EncodedBatch]:
        return self.encode_arrow(read_text(path, COLUMNS))

    def encode_arrow(self, table: pa.Table) -> Iterator[EncodedBatch]:
        """Takes whole columns, because `index_in` builds its hash table anew on every call."""
        tasks = {name: self._pool.submit(look_up, table[name], self._vocabularies[name]) for name in SPARSE}
        tasks |= {name: self._pool.submit(logarithms, table[name]) for name in DENSE}
        yield pa.table({LABEL: table[LABEL].cast(pa.int32())} | {name: task.result() for name, task in tasks.items()})


def read_text(path: str, columns: list[str]) -> pa.Table:
    types = {name: pa.string() if name in SPARSE else pa.int32() for name in columns}
    return csv.read_csv(
        path,
        csv.ReadOptions(column_names=COLUMNS),
        csv.ParseOptions(delimiter="\t", quote_char=False),
        csv.ConvertOptions(column_types=types, include_columns=columns, null_values=[""], check_utf8=False),
    )


def kept_keys(column: pa.ChunkedArray) -> pa.Array:
    counts = pc.value_counts(column)
    kept = counts.filter(pc.greater_equal(counts.field("counts"), recipe.MIN_COUNT))
    order = pc.sort_indices(kept, sort_keys=[("counts", "descending"), ("values", "ascending")])
    return kept.field("values").take(order)


def look_up(column: pa.ChunkedArray, keys: pa.Array) -> pa.ChunkedArray:
    positions = pc.index_in(column, value_set=keys).fill_null(recipe.RARE_ID - recipe.FIRST_ID)
    return pc.add(positions, pa.scalar(recipe.FIRST_ID, pa.int32()))


def logarithms(column: pa.ChunkedArray) -> pa.Array:
    """NumPy's float32 logarithm is vectorised, and Arrow's is not."""
    values = column.fill_null(0).to_numpy().astype(np.float32)
    np.maximum(values, recipe.CLIP_MIN, out=values)
    values += recipe.LOG_OFFSET
    return pa.array(np.log(values, out=values))
