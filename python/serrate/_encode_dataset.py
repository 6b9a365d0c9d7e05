import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import torch
from torch.utils.data import IterableDataset

from serrate._batch import Batch
from serrate._command import DEFAULT_COMMAND, EXIT_SECONDS, words_of
from serrate._cutting import without_empty
from serrate._error import SerrateError
from serrate._layout import Array
from serrate._ranks import find_rank, find_worker
from serrate._reader import FilePath, read_stream


def _start(command: list[str], messages: IO[bytes]) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages, bufsize=0)
    except OSError as error:
        raise SerrateError(f"cannot run {command[0]}: {error.strerror}. Put it on PATH, or set command.") from error


def _end(process: "subprocess.Popen[bytes]") -> int:
    try:
        return process.wait(EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


def _run(command: list[str]) -> Iterator[Batch[Array]]:
    """What the command says goes into the error if it fails, and otherwise to standard error: it counts lost rows."""
    with tempfile.TemporaryFile() as messages, _start(command, messages) as process:
        assert process.stdout is not None
        failure = None
        try:
            yield from read_stream(process.stdout, "the output of serrate encode")
        except SerrateError as error:
            failure = error
        except BaseException:
            process.terminate()
            raise
        finally:
            process.stdout.close()
            status = _end(process)
        messages.seek(0)
        said = messages.read().decode(errors="replace")
        if status != 0 and (said or failure is None):
            raise SerrateError(f"serrate encode ended with status {status}: {said.strip()}") from failure
        if failure is not None:
            raise failure
        sys.stderr.write(said)


class EncodeDataset(IterableDataset[Batch[torch.Tensor]]):
    """Encodes while it is read, by running `serrate encode --shard` in each worker of each rank.

    Every row is read once, no batch is empty, and all ranks take the same number of steps, provided that all have as
    many workers. `flags` are more flags of the command, such as `["--keep", "user"]`.
    """

    def __init__(
        self,
        inputs: FilePath | Iterable[FilePath],
        encoder: FilePath,
        *,
        batch_size: int = 8192,
        mode: str = "eval",
        seed: int = 0,
        flags: Iterable[str] = (),
        command: Iterable[str] = DEFAULT_COMMAND,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self._rank, self._world_size = find_rank(rank, world_size)
        self._inputs = words_of(inputs)
        self._command = [*words_of(command), "encode", *words_of(flags), "--format=arrow"]
        self._command += [f"--encoder={os.fspath(encoder)}", f"--batch-size={batch_size}", f"--mode={mode}"]
        self._command += [f"--seed={seed}"]
        # Shared, so that persistent workers see a new epoch.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: int) -> None:
        """Call it on every rank before each pass, for another shuffle."""
        self._epoch.fill_(epoch)

    def __iter__(self) -> Iterator[Batch[torch.Tensor]]:
        worker, workers = find_worker()
        count = self._world_size * workers
        shard = [f"--shard={self._rank * workers + worker}/{count}"] if count > 1 else []
        batches = _run([*self._command, f"--epoch={int(self._epoch)}", *shard, "--", *self._inputs])
        return (batch.map(torch.from_numpy) for batch in (without_empty(batches) if shard else batches))
