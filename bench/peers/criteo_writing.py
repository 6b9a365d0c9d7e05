"""Text to a file of encoded rows: pyarrow encodes, and the library that the entrant names last writes.

As a script, it takes `{"out": FILE}` and prints the digest of such a file.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from criteo_digest import digest_pieces
from criteo_recipe import COLUMNS, DENSE
from criteo_trials import open_engine, shared_vocabularies
from trial import Digest, Trial, TrialOptions

# The version of a library, and how it writes a table in the format of the path's suffix. Parquet gets Snappy.
Writer = tuple[str, Callable[[pa.Table, Path], object]]


def pyarrow_writer(_threads: int) -> Writer:
    return pa.__version__, lambda table, out: (csv.write_csv if out.suffix == ".csv" else parquet.write_table)(
        table, out
    )


def polars_writer(_threads: int) -> Writer:
    import polars as pl

    def write(table: pa.Table, out: Path) -> None:
        rows = pl.from_arrow(table, rechunk=False)
        assert isinstance(rows, pl.DataFrame)
        if out.suffix == ".csv":
            rows.write_csv(out)
        else:
            rows.write_parquet(out, compression="snappy")

    return pl.__version__, write


def duckdb_writer(threads: int) -> Writer:
    import duckdb

    no_downloads = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={"threads": threads, **no_downloads})
    database.execute("SET enable_progress_bar = false")

    def write(table: pa.Table, out: Path) -> None:
        if out.suffix == ".csv":
            database.from_arrow(table).write_csv(str(out))
        else:
            database.from_arrow(table).write_parquet(str(out), compression="snappy")

    return duckdb.__version__, write


WRITERS = {"pyarrow": pyarrow_writer, "polars": polars_writer, "duckdb": duckdb_writer}


def digest_file(path: Path) -> Digest:
    if path.suffix == ".parquet":
        return digest_pieces(parquet.ParquetFile(path).iter_batches())
    types = {name: pa.float32() if name in DENSE else pa.int32() for name in COLUMNS}
    return digest_pieces(csv.open_csv(path, convert_options=csv.ConvertOptions(column_types=types)))


def writing_trial(request: TrialOptions, suffix: str) -> Trial:
    library = request.entrant.split("+")[-1]
    engine = open_engine("pyarrow", request.threads)
    engine.load(shared_vocabularies(request))
    version, write = WRITERS[library](request.threads)
    out = request.scratch / f"written{suffix}"
    out.unlink(missing_ok=True)

    def encode_and_write(key: str) -> int:
        [table] = engine.encode_text(request.workload[key]["path"])
        write(table, out)
        return len(table)

    def warm_up() -> None:
        encode_and_write("warmUp")
        out.unlink()

    return Trial(
        rows=request.workload["input"]["rows"],
        bytes=request.workload["input"]["bytes"],
        versions=engine.versions | {library: version},
        warm_up=warm_up,
        run=lambda: encode_and_write("input"),
        digest=lambda: digest_file(out),
    )


def to_parquet(request: TrialOptions) -> Trial:
    return writing_trial(request, ".parquet")


def to_csv(request: TrialOptions) -> Trial:
    return writing_trial(request, ".csv")


if __name__ == "__main__":
    json.dump(digest_file(Path(json.loads(sys.argv[1])["out"])), sys.stdout)
