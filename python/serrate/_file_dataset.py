import heapq
import json
import os
import warnings
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import ClassVar, NamedTuple

import torch

from serrate._batch import Batch
from serrate._cutting import can_cut, pieces_of, rows_of
from serrate._error import SerrateError
from serrate._ranks import find_worker
from serrate._reader import FilePath, MappedFile
from serrate._resumable import Position, Resumable


class _Stored(NamedTuple):
    path: Path
    number: int
    size: int
    # Those of its rows that one step takes.
    rows: range


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.glob("*.arrow") if not file.name.startswith((".", "_")))
    if not files:
        raise SerrateError(f"{path}: it holds no .arrow files. Check the path.")
    return files


def _find_batches(paths: Iterable[FilePath]) -> list[_Stored]:
    """Those that have rows."""
    found: list[_Stored] = []
    layout = None
    for path in (file for one in paths for file in _files_of(Path(one))):
        file = MappedFile(path)
        if len(file) > 0 and file.layout != (layout := layout or file.layout):
            raise SerrateError(f"{path}: its features differ from the first file's. Encode both alike.")
        found += [_Stored(path, at, size, range(size)) for at in range(len(file)) if (size := file.rows(at)) > 0]
    return found


def _count_pieces(batches: list[_Stored], ranks: int) -> list[int]:
    """How many pieces of each batch make them go round. The largest is cut first, and of equals the last."""
    pieces = [1] * len(batches)
    largest = [(-float(len(batch.rows)), -at) for at, batch in enumerate(batches)]
    heapq.heapify(largest)
    for _ in range(-len(batches) % ranks):
        at = -largest[0][1]
        path, number, rows = batches[at].path, batches[at].number, len(batches[at].rows)
        is_too_small = pieces[at] == rows
        if is_too_small or (pieces[at] == 1 and not can_cut(MappedFile(path).batch(number))):
            cause = "they have too few rows" if is_too_small else "their rows share their samples"
            raise SerrateError(
                f"{path}: {len(batches)} batches do not go round {ranks} ranks, and cannot be cut, as {cause}."
                f" Set drop_remainder=True, or encode them in {ranks} shards with --shard."
            )
        pieces[at] += 1
        heapq.heapreplace(largest, (-rows / pieces[at], -at))
    return pieces


def _deal(batches: list[_Stored], ranks: int, drop_remainder: bool) -> list[list[_Stored]]:
    """For each step, each rank's batch."""
    if drop_remainder:
        batches = batches[: len(batches) - len(batches) % ranks]
    counts = zip(batches, _count_pieces(batches, ranks), strict=True)
    pieces = [batch._replace(rows=rows) for batch, count in counts for rows in pieces_of(batch.rows, count)]
    return [pieces[first : first + ranks] for first in range(0, len(pieces), ranks)]


class FileDataset(Resumable):
    """Deals the stored batches of files or folders to the ranks in turn, and a rank's to its workers.

    All ranks take `len(self)` steps, and no batch is empty. Where the batches do not go round, a few are cut into
    smaller ones, or under `drop_remainder` the last are left out.
    """

    FORMAT = "serrate-file-dataset"
    # Each resume adds a stage, which deals out the batches that earlier stages left. `steps` counts the last stage's.
    START: ClassVar[Position] = {"files": "", "stages": "[]", "steps": 0}

    def __init__(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        drop_remainder: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        super().__init__(rank, world_size)
        self._drop_remainder = drop_remainder
        self._batching = f"world_size={self._ranks}, drop_remainder={bool(drop_remainder)}"
        self._batches = _find_batches([paths] if isinstance(paths, str | os.PathLike) else paths)
        if drop_remainder and (left := len(self._batches) % self._ranks) > 0:
            warnings.warn(f"drop_remainder leaves out the last {left} of {len(self._batches)} batches.", stacklevel=2)
        self._length = len(_deal(self._batches, self._ranks, drop_remainder))
        # By name, so that the files may move.
        known = [(path.name, number, size, path.stat().st_size) for path, number, size, _ in self._batches]
        self._digest = sha256(json.dumps(known).encode()).hexdigest()[:16]

    def __len__(self) -> int:
        return self._length

    def _pass(self, position: Position, is_of_worker: bool) -> Iterator[Batch[torch.Tensor]]:
        if position["files"] not in ("", self._digest):
            raise SerrateError("the files have changed since the state was saved. Restore them, or start afresh.")
        stages = json.loads(position["stages"])
        if stages:
            stages[-1]["steps"] = position["steps"]
        # A worker's own state holds only its share.
        worker, workers = (0, 1) if is_of_worker else find_worker()
        own = {"ranks": self._ranks, "drops": self._drop_remainder, "worker": worker, "workers": workers, "steps": 0}
        left = self._batches
        for stage in (*stages, own):
            dealt = _deal(left, stage["ranks"], stage["drops"])[stage["worker"] :: stage["workers"]][stage["steps"] :]
            left = [batch for step in dealt for batch in step]
        position.update(files=self._digest, stages=json.dumps([*stages, own]), steps=0)
        return self._read([step[self._rank] for step in dealt], position)

    def _read(self, batches: list[_Stored], position: Position) -> Iterator[Batch[torch.Tensor]]:
        mapped: dict[Path, MappedFile] = {}
        for path, number, size, rows in batches:
            if path not in mapped:
                mapped = {path: MappedFile(path)}
            if number >= len(mapped[path]) or mapped[path].rows(number) != size:
                raise SerrateError(f"{path}: it has changed since the dataset was made. Make the dataset again.")
            batch = rows_of(mapped[path].batch(number), rows).map(torch.from_numpy)
            position["steps"] += 1
            yield batch
