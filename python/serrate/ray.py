"""Runs a sharded fit or encode as Ray tasks. Every node needs this package, Node.js and the same storage."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from serrate._command import Command, words_of
from serrate._error import SerrateError
from serrate._ray_job import COUNTING_SHARD_FACTOR, Job, check_counts, check_flags, work_folder
from serrate._ray_storage import absolute, estimate_files, is_half_written, refuse_existing
from serrate._reader import FilePath

__all__ = ["encode", "fit"]

# The command's own default is half of the machine, which tasks that share a node cannot each have.
_MEMORY_LIMIT_BYTES = 2 << 30


def _spec_of(spec: FilePath | Mapping[str, Any]) -> tuple[list[str], str | None]:
    """Its flag, or else its JSON."""
    if isinstance(spec, Mapping):
        return [], json.dumps(dict(spec))
    return [f"--spec={Path(spec).absolute() if Path(spec).is_file() else os.fspath(spec)}"], None


def _merge(job: Job, parts: list[str], out: str, limit: str, *, overwrite: bool) -> None:
    """Without `overwrite` it replaces only what a killed try left on S3, and never another job's encoder."""
    merging = ["merge", limit, "--device=cpu", f"--out={out}"]
    if not overwrite:
        try:
            job.run({"merge": merging}, parts)
            return
        except SerrateError:
            if not any(job.ask(is_half_written, [out])):
                raise
    job.run({"merge": [*merging, "--overwrite"]}, parts)


def fit(
    inputs: FilePath | Iterable[FilePath],
    spec: FilePath | Mapping[str, Any],
    out: FilePath,
    *,
    shards: int,
    threads: int = 1,
    memory_limit: int = _MEMORY_LIMIT_BYTES,
    overwrite: bool = False,
    index: FilePath | None = None,
    scratch: FilePath | None = None,
    flags: Iterable[str] = (),
    command: Command = None,
    ray_options: Mapping[str, Any] | None = None,
) -> None:
    """Saves to `out` the encoder that one `serrate fit` gives. `spec` is a preset's name, a path or a dict."""
    check_counts(shards=shards, threads=threads, memory_limit=memory_limit)
    check_flags(flags := words_of(flags), "--memory-limit")
    paths, out = [absolute(path) for path in words_of(inputs)], absolute(out)
    work = work_folder(out, scratch)
    job = Job(command, threads, {"memory": memory_limit, **(ray_options or {})})
    if not overwrite:
        job.ask(refuse_existing, [out])
    spec_flags, spec_json = _spec_of(spec)
    limit = f"--memory-limit={memory_limit}"
    fitting = ["fit", *flags, *spec_flags, limit, "--overwrite", f"--index={absolute(index or f'{work}/index.json')}"]
    parts = [f"{work}/parts/{shard}" for shard in range(shards)]
    try:
        # With a file for each shard, nothing has to be counted.
        if shards > 1 and sum(job.ask(estimate_files, paths)) < shards:
            counting = [*fitting, f"--shard=0/{shards * COUNTING_SHARD_FACTOR}", f"--out={work}/sliver"]
            job.run({"counting rows": counting}, paths, spec_json, quiet=True)
        steps = {
            f"fit {at}/{shards}": [*fitting, f"--shard={at}/{shards}", f"--out={parts[at]}"] for at in range(shards)
        }
        job.run(steps, paths, spec_json)
    except BaseException:
        job.remove(work)
        raise
    try:
        _merge(job, parts, out, limit, overwrite=overwrite)
    except SerrateError as error:
        raise SerrateError(f'{error} The parts are kept for "serrate merge {work}/parts".') from error.__cause__
    job.remove(work)


def encode(
    inputs: FilePath | Iterable[FilePath],
    encoder: FilePath,
    out: FilePath,
    *,
    shards: int,
    format: str = "parquet",
    threads: int = 1,
    overwrite: bool = False,
    index: FilePath | None = None,
    scratch: FilePath | None = None,
    flags: Iterable[str] = (),
    command: Command = None,
    ray_options: Mapping[str, Any] | None = None,
) -> None:
    """Writes a part for each shard into the folder `out`, as `serrate encode --shard` does."""
    check_counts(shards=shards, threads=threads)
    check_flags(flags := words_of(flags))
    paths, out = [absolute(path) for path in words_of(inputs)], absolute(out)
    work = work_folder(out, scratch)
    job = Job(command, threads, ray_options or {})
    if not overwrite:
        job.ask(refuse_existing, [out])
    reading = ["encode", *flags, f"--encoder={absolute(encoder)}"]
    reading += [f"--format={format}", f"--index={absolute(index or f'{work}/index.json')}"]
    writing = [*reading, f"--out={out}", *(["--overwrite"] if overwrite else [])]
    try:
        if shards > 1:
            counting = [*reading, "--out=-", f"--shard=0/{shards * COUNTING_SHARD_FACTOR}"]
            job.run({"counting rows": counting}, paths, quiet=True)
        job.run({f"encode {at}/{shards}": [*writing, f"--shard={at}/{shards}"] for at in range(shards)}, paths)
    finally:
        job.remove(work)


if __name__ == "__main__":
    from serrate._ray_cli import main

    main({"fit": fit, "encode": encode})
