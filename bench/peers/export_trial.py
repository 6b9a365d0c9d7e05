"""What the export peers share. Their writers hold the interpreter's lock, so they work in processes."""

import multiprocessing
import shutil
from collections.abc import Callable
from multiprocessing.pool import Pool
from pathlib import Path

import pyarrow as pa

from trial import Digest, Trial, TrialOptions

# By their key in the workload. The workers inherit them, so that only keys and row numbers are sent.
TABLES: dict[str, pa.Table] = {}

# Writes the table of that key to a folder, and gives the count of rows that it wrote.
Export = Callable[[Pool, str, Path], int]


def export_trial(
    request: TrialOptions, versions: dict[str, str], write: Export, digest: Callable[[Path], Digest]
) -> Trial:
    """Each run, like each of export/trial.ts, first removes the files of the one before."""
    folder = request.scratch / "exports"
    if folder.exists():
        shutil.rmtree(folder)
    for key in ("input", "warmUp"):
        TABLES[key] = pa.ipc.open_file(request.workload[key]["path"]).read_all()
    pool = multiprocessing.get_context("fork").Pool(request.threads)
    return Trial(
        rows=request.workload["input"]["rows"],
        bytes=request.workload["input"]["bytes"],
        versions=versions,
        warm_up=lambda: write(pool, "warmUp", folder / "warm-up"),
        run=lambda: write(pool, "input", folder / "timed"),
        digest=lambda: digest(folder / "timed"),
    )
