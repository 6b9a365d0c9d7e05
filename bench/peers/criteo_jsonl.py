"""The JSON Lines case. The entrant's first name reads, told every column's type, and its last name encodes."""

import importlib
from collections.abc import Iterable

import pyarrow as pa

from criteo_recipe import COLUMNS, SPARSE, EncodedBatch
from criteo_trials import encoding_trial, open_engine
from trial import Trial, TrialOptions


def read_with_pyarrow(path: str, _threads: int) -> pa.Table:
    from pyarrow import json

    schema = pa.schema({name: pa.string() if name in SPARSE else pa.int32() for name in COLUMNS})
    return json.read_json(path, parse_options=json.ParseOptions(explicit_schema=schema))


def read_with_polars(path: str, _threads: int) -> pa.Table:
    from criteo_polars import scan_jsonl

    return scan_jsonl(path).collect(engine="streaming").to_arrow()


def read_with_duckdb(path: str, threads: int) -> pa.Table:
    import duckdb

    database = duckdb.connect(
        config={"threads": threads, "autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    database.execute("SET enable_progress_bar = false")
    columns = {name: "VARCHAR" if name in SPARSE else "INTEGER" for name in COLUMNS}
    return database.read_json(path, columns=columns, format="newline_delimited").to_arrow_table()


READERS = {"pyarrow": read_with_pyarrow, "polars": read_with_polars, "duckdb": read_with_duckdb}


def encode_jsonl(request: TrialOptions) -> Trial:
    if request.entrant == "polars":
        from criteo_polars import CriteoEngine

        polars = CriteoEngine(request.threads)
        return encoding_trial(request, polars, str, polars.encode_jsonl)

    reader = request.entrant.split("+")[0]
    engine = open_engine("pyarrow", request.threads)
    engine.versions[reader] = importlib.import_module(reader).__version__

    def encode(path: str) -> Iterable[EncodedBatch]:
        return engine.encode_arrow(READERS[reader](path, request.threads))

    return encoding_trial(request, engine, str, encode)
