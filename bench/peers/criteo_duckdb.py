"""The Criteo recipe in DuckDB. Casting to an ENUM beats 26 joins, and keeps the rows in order."""

from collections.abc import Iterator

import duckdb
import pyarrow as pa

import criteo_recipe as recipe
from criteo_recipe import COLUMNS, DENSE, LABEL, SPARSE, EncodedBatch, Vocabularies


def logarithm(name: str) -> str:
    return f"ln(greatest(coalesce({name}, 0), {recipe.CLIP_MIN}) + {recipe.LOG_OFFSET})::FLOAT AS {name}"


def look_up(name: str) -> str:
    position = f"enum_code(try_cast({name} AS {name}_keys))::INTEGER"
    return f"coalesce({position} + {recipe.FIRST_ID}, {recipe.RARE_ID}) AS {name}"


ENCODED_COLUMNS = ", ".join([f"{LABEL}::INTEGER AS {LABEL}", *map(logarithm, DENSE), *map(look_up, SPARSE)])


class CriteoEngine:
    def __init__(self, threads: int) -> None:
        self.versions = {"duckdb": duckdb.__version__}
        self._database = duckdb.connect(
            config={"threads": threads, "autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        self._database.execute("SET enable_progress_bar = false")

    def fit(self, path: str) -> Vocabularies:
        """Parses once and counts a column at a time, which beats both GROUPING SETS and UNPIVOT."""
        self._database.register("keys", self._scan_text(path).select(*SPARSE).to_arrow_table())
        return {name: self._kept_keys(name) for name in SPARSE}

    def load(self, vocabularies: Vocabularies) -> None:
        for name, keys in vocabularies.items():
            self._database.register("vocabulary", pa.table({"key": keys}))
            self._database.execute(f"CREATE TYPE {name}_keys AS ENUM (SELECT key FROM vocabulary)")

    def encode_text(self, path: str) -> Iterator[EncodedBatch]:
        yield self._scan_text(path).select(ENCODED_COLUMNS).to_arrow_table()

    def encode_arrow(self, table: pa.Table) -> Iterator[EncodedBatch]:
        yield self._database.from_arrow(table).select(ENCODED_COLUMNS).to_arrow_table()

    def _scan_text(self, path: str) -> duckdb.DuckDBPyRelation:
        """`force_not_null` would save the coalesce, but DuckDB 1.5 applies it to the wrong columns of a projection."""
        rows = self._database.read_csv(
            path,
            columns={name: "VARCHAR" if name in SPARSE else "INTEGER" for name in COLUMNS},
            delimiter="\t",
            header=False,
            quotechar="",
            escapechar="",
            auto_detect=False,
        )
        return rows.select(", ".join([LABEL, *DENSE, *(f"coalesce({name}, '') AS {name}" for name in SPARSE)]))

    def _kept_keys(self, name: str) -> pa.Array:
        query = f"SELECT {name} FROM keys GROUP BY 1 HAVING count(*) >= {recipe.MIN_COUNT} ORDER BY count(*) DESC, 1"
        return self._database.sql(query).to_arrow_table()[name].combine_chunks()
