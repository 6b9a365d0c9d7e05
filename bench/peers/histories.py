"""Each user's last items, as one query. Neither library has a memory limit: their lists cannot go to disk."""

from collections.abc import Callable
from pathlib import Path

from trial import Digest, Trial, TrialOptions


def digest_of(path: Path) -> Digest:
    """The twin of that in cases/histories.ts. It removes the file."""
    import numpy as np
    import pyarrow.parquet as pq

    table = pq.read_table(path)
    path.unlink()
    lists = table["item_history"].combine_chunks()
    lengths = lists.value_lengths().to_numpy().astype(np.int64)
    items = lists.flatten().to_numpy()
    steps = np.arange(len(items)) - np.repeat(np.cumsum(lengths) - lengths, lengths) + 1
    total = int(((items ^ np.repeat(table["user"].to_numpy(), lengths)) * steps).sum()) % 2**32
    return {"exact": {"rows": str(len(table)), "items": str(total)}, "close": {}}


def trial_of(options: TrialOptions, version: str, build: Callable[[str, str], None]) -> Trial:
    events, out = options.workload["input"], options.scratch / f"{options.entrant}-histories.parquet"
    return Trial(
        rows=events["rows"],
        bytes=events["bytes"],
        versions={options.entrant: version},
        warm_up=lambda: build(options.workload["warmUp"]["path"], str(out)),
        run=lambda: build(events["path"], str(out)),
        digest=lambda: digest_of(out),
    )


def with_duckdb(options: TrialOptions) -> Trial:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(
        config={**offline, "threads": options.threads, "temp_directory": str(options.scratch / "duckdb")}
    )
    database.execute("SET enable_progress_bar = false")
    query = f"""
        SELECT "user", list(item ORDER BY "time", file_row_number)[-{options.workload["maxLength"]}:] AS item_history
        FROM events GROUP BY "user"
    """

    def build(events: str, out: str) -> None:
        database.read_parquet(events, file_row_number=True).query("events", query).write_parquet(out)

    return trial_of(options, duckdb.__version__, build)


def with_polars(options: TrialOptions) -> Trial:
    import polars as pl

    history = pl.col("item").sort_by("time", maintain_order=True).tail(options.workload["maxLength"])

    def build(events: str, out: str) -> None:
        pl.scan_parquet(events).group_by("user").agg(item_history=history).sink_parquet(out, compression="snappy")

    return trial_of(options, pl.__version__, build)
