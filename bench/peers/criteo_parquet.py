"""The Parquet case for pyarrow. As a script, `criteo_parquet.py PARTS OUT` writes its input."""

import sys
from collections.abc import Iterable

from pyarrow import parquet

from criteo_recipe import EncodedBatch
from criteo_trials import encoding_trial, open_engine, read_arrow_parts
from trial import Trial, TrialOptions


def encode_parquet(request: TrialOptions) -> Trial:
    engine = open_engine(request.entrant, request.threads)

    def encode(path: str) -> Iterable[EncodedBatch]:
        return engine.encode_arrow(parquet.read_table(path))

    return encoding_trial(request, engine, str, encode)


if __name__ == "__main__":
    parquet.write_table(read_arrow_parts(sys.argv[1]), sys.argv[2])
