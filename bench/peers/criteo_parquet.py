"""The Parquet case, for a peer or for a pair named READER+ENCODER.

As a script, `criteo_parquet.py PARTS OUT` writes its input.
"""

import sys
from collections.abc import Iterable
from typing import cast

import pyarrow as pa
from pyarrow import parquet

from criteo_recipe import EncodedBatch
from criteo_trials import encoding_trial, open_engine, read_arrow_parts
from trial import Trial, TrialOptions


def read_with_polars(path: str) -> pa.Table:
    import polars as pl

    table: pa.Table = pl.read_parquet(path).to_arrow()
    return table


def encode_parquet(request: TrialOptions) -> Trial:
    names = request.entrant.split("+")
    engine = open_engine(names[-1], request.threads)

    def encode(path: str) -> Iterable[EncodedBatch]:
        if request.entrant == "polars":
            from criteo_polars import CriteoEngine

            return cast(CriteoEngine, engine).encode_parquet(path)
        return engine.encode_arrow(read_with_polars(path) if names[0] == "polars" else parquet.read_table(path))

    return encoding_trial(request, engine, str, encode)


if __name__ == "__main__":
    parquet.write_table(read_arrow_parts(sys.argv[1]), sys.argv[2])
