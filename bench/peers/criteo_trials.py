"""The Criteo cases, for whichever peer the request names."""

import importlib
import multiprocessing
import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from criteo_digest import digest_pieces
from criteo_recipe import EncodedBatch, Engine, Vocabularies
from trial import Digest, Trial, TrialOptions

Source = TypeVar("Source")


def fit_text(request: TrialOptions) -> Trial:
    """Vocabularies are compared by the ids that they give the input."""
    engine = open_engine(request.entrant, request.threads)
    source, warm_up = request.workload["input"], request.workload["warmUp"]
    fitted: Vocabularies = {}

    def digest() -> Digest:
        engine.load(fitted)
        return digest_pieces(engine.encode_text(source["path"]))

    return Trial(
        rows=source["rows"],
        bytes=source["bytes"],
        versions=engine.versions,
        warm_up=lambda: engine.fit(warm_up["path"]),
        run=lambda: fitted.update(engine.fit(source["path"])),
        digest=digest,
    )


def encode_text(request: TrialOptions) -> Trial:
    engine = open_engine(request.entrant, request.threads)
    return encoding_trial(request, engine, str, engine.encode_text)


def encode_arrow(request: TrialOptions) -> Trial:
    engine = open_engine(request.entrant, request.threads)
    return encoding_trial(request, engine, read_arrow_parts, engine.encode_arrow)


def encoding_trial(
    request: TrialOptions,
    engine: Engine,
    load: Callable[[str], Source],
    encode: Callable[[Source], Iterable[EncodedBatch]],
) -> Trial:
    engine.load(shared_vocabularies(request))
    source = load(request.workload["input"]["path"])

    def drain(rows: Source) -> int:
        return sum(len(piece) for piece in encode(rows))

    return Trial(
        rows=request.workload["input"]["rows"],
        bytes=request.workload["input"]["bytes"],
        versions=engine.versions,
        warm_up=lambda: drain(load(request.workload["warmUp"]["path"])),
        run=lambda: drain(source),
        digest=lambda: digest_pieces(encode(source)),
    )


def open_engine(name: str, threads: int) -> Engine:
    """Imports only the library that is measured, so that no other adds to its memory."""
    engine: Engine = importlib.import_module(f"criteo_{name}").CriteoEngine(threads)
    return engine


def shared_vocabularies(request: TrialOptions) -> Vocabularies:
    """pyarrow fits these once, independently of Serrate, in another process so that no peer's peak includes it."""
    path = request.scratch / "criteo-vocabularies.pickle"
    if not path.exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            fitted = pool.submit(fit_with_pyarrow, request.workload["training"]["path"], request.threads).result()
        path.write_bytes(pickle.dumps(fitted))
    vocabularies: Vocabularies = pickle.loads(path.read_bytes())
    return vocabularies


def fit_with_pyarrow(path: str, threads: int) -> Vocabularies:
    return open_engine("pyarrow", threads).fit(path)


def read_arrow_parts(folder: str) -> pa.Table:
    parts = sorted(Path(folder).iterdir())
    return pa.concat_tables(pa.ipc.open_stream(part.read_bytes()).read_all() for part in parts)
