"""The recipe of events/workload.ts. Each peer holds the tables beforehand, with each user's rate already in its row."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from trial import Digest, Trial, TrialOptions

SMOOTHING = 20
WHOLE = ["hour", "country", "category", "engaged"]


def with_polars(request: TrialOptions) -> Trial:
    import polars as pl

    engaged = ((pl.col("click") != 0) & (pl.col("dwell") >= 10)).cast(pl.Float32).alias("engaged")
    fitted = pl.scan_parquet(request.workload["training"]).select("user", engaged.cast(pl.Float64)).collect()
    rate = (pl.col("engaged").sum() + SMOOTHING * pl.lit(fitted["engaged"].mean())) / (pl.len() + SMOOTHING)
    rates = fitted.group_by("user").agg(rate.cast(pl.Float32).alias("user_rate"))
    users = pl.read_parquet(request.workload["users"]).join(rates, on="user", how="left")
    users = users.with_columns(pl.col("user_rate").fill_null(fitted["engaged"].mean())).rechunk()
    items = pl.read_parquet(request.workload["items"]).rechunk()
    time = pl.from_epoch("time")
    columns = [
        time.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin").dt.hour().cast(pl.Int32).alias("hour"),
        pl.col("country", "category").cast(pl.Int32),
        pl.col("dwell", "user_rate").cast(pl.Float32),
        ((pl.col("time") - pl.col("released")) / 86400).cast(pl.Float32).alias("item_days"),
        (time.dt.year() - pl.col("born")).cast(pl.Float32).alias("user_years"),
        (pl.col("price") + 1).log().alias("cost"),
        engaged,
    ]

    def encode(path: str) -> pa.Table:
        events = pl.scan_parquet(path).filter(pl.col("position") < 8)
        joined = events.join(users.lazy(), on="user", how="left").join(items.lazy(), on="item", how="left")
        return joined.select(columns).collect(engine="streaming").to_arrow()

    return trial_of(request, {"polars": pl.__version__}, encode)


def with_duckdb(request: TrialOptions) -> Trial:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(config={"threads": request.threads, "preserve_insertion_order": False, **offline})
    database.execute("SET enable_progress_bar = false")
    database.execute("CREATE TABLE items AS FROM read_parquet(?)", [request.workload["items"]])
    database.execute(
        f"""CREATE TABLE users AS
        WITH fitted AS (SELECT "user", (click != 0 AND dwell >= 10)::INTEGER AS engaged FROM read_parquet(?)),
        rates AS (
            SELECT "user", (sum(engaged) + {SMOOTHING} * (SELECT avg(engaged) FROM fitted)) / (count(*) + {SMOOTHING})
            AS rate FROM fitted GROUP BY 1)
        SELECT "user", country, born, coalesce(rate, (SELECT avg(engaged) FROM fitted))::FLOAT AS user_rate
        FROM read_parquet(?) LEFT JOIN rates USING ("user")""",
        [request.workload["training"], request.workload["users"]],
    )
    query = """SELECT hour(timezone('Europe/Berlin', to_timestamp(time)))::INTEGER AS hour,
        country::INTEGER AS country, category::INTEGER AS category, dwell::FLOAT AS dwell, user_rate,
        ((time - released) / 86400)::FLOAT AS item_days, (year(epoch_ms(time * 1000)) - born)::FLOAT AS user_years,
        ln(price + 1)::FLOAT AS cost, (click != 0 AND dwell >= 10)::FLOAT AS engaged
        FROM read_parquet(?) LEFT JOIN users USING ("user") LEFT JOIN items USING (item) WHERE position < 8"""
    return trial_of(
        request, {"duckdb": duckdb.__version__}, lambda path: database.execute(query, [path]).to_arrow_table()
    )


def trial_of(request: TrialOptions, versions: dict[str, str], encode: Callable[[str], pa.Table]) -> Trial:
    source = request.workload["input"]

    def run() -> None:
        encode(source["path"])

    def digest() -> Digest:
        table = encode(source["path"])
        weights = np.asarray(table["dwell"], np.float64) + 1
        sums = {name: float(np.asarray(table[name], np.float64) @ weights) for name in table.column_names}
        return {"exact": {name: str(int(sums[name])) for name in WHOLE}, "close": sums}

    return Trial(
        rows=source["rows"],
        bytes=source["bytes"],
        versions=versions,
        warm_up=lambda: encode(request.workload["warmUp"]["path"]),
        run=run,
        digest=digest,
    )
