"""The Criteo recipe in Polars, on its streaming engine. Casting to an Enum beats both joins and `replace_strict`."""

from collections.abc import Iterable

import polars as pl
import pyarrow as pa

import criteo_recipe as recipe
from criteo_recipe import COLUMNS, DENSE, LABEL, SPARSE, EncodedBatch, Vocabularies


class CriteoEngine:
    def __init__(self, threads: int) -> None:
        if pl.thread_pool_size() != threads:
            raise RuntimeError(f"Polars has {pl.thread_pool_size()} threads. Set POLARS_MAX_THREADS={threads}.")
        self.versions = {"polars": pl.__version__}
        self._expressions: list[pl.Expr] = []

    def fit(self, path: str) -> Vocabularies:
        """Counts one column at a time, so that only one hash table competes for the cache."""
        rows = scan_text(path).select(SPARSE).collect(engine="streaming").lazy()
        return {name: kept_keys(rows, name) for name in SPARSE}

    def load(self, vocabularies: Vocabularies) -> None:
        dense = pl.col(DENSE).fill_null(0).clip(lower_bound=recipe.CLIP_MIN) + recipe.LOG_OFFSET
        self._expressions = [
            pl.col(LABEL).cast(pl.Int32),
            dense.cast(pl.Float32).log(),
            *(look_up(name, vocabularies[name]) for name in SPARSE),
        ]

    def encode_text(self, path: str) -> Iterable[EncodedBatch]:
        return self._encode(scan_text(path))

    def encode_parquet(self, path: str) -> Iterable[EncodedBatch]:
        return self._encode(pl.scan_parquet(path))

    def encode_jsonl(self, path: str) -> Iterable[EncodedBatch]:
        return self._encode(scan_jsonl(path))

    def encode_arrow(self, table: pa.Table) -> Iterable[EncodedBatch]:
        rows = pl.from_arrow(table, rechunk=False)
        assert isinstance(rows, pl.DataFrame)
        return self._encode(rows.lazy())

    def _encode(self, rows: pl.LazyFrame) -> Iterable[EncodedBatch]:
        return rows.select(self._expressions).collect_batches(engine="streaming")


def scan_text(path: str) -> pl.LazyFrame:
    schema = {name: pl.String if name in SPARSE else pl.Int32 for name in COLUMNS}
    return pl.scan_csv(
        path, separator="\t", has_header=False, quote_char=None, schema=schema, empty_string_is_null=False
    )


def scan_jsonl(path: str) -> pl.LazyFrame:
    return pl.scan_ndjson(path, schema={name: pl.String if name in SPARSE else pl.Int32 for name in COLUMNS})


def kept_keys(rows: pl.LazyFrame, name: str) -> pa.Array:
    kept = rows.group_by(name).len().filter(pl.col("len") >= recipe.MIN_COUNT)
    return kept.sort("len", name, descending=[True, False]).collect(engine="streaming")[name].to_arrow()


def look_up(name: str, keys: pa.Array) -> pl.Expr:
    positions = pl.col(name).cast(pl.Enum(pl.Series(keys)), strict=False).to_physical()
    return (positions.cast(pl.Int32) + recipe.FIRST_ID).fill_null(recipe.RARE_ID)
