import heapq
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch.utils.data import IterableDataset

from serrate._batch import Batch
from serrate._cutting import can_cut, piece_of
from serrate._error import SerrateError
from serrate._ranks import find_rank, find_worker
from serrate._reader import FilePath, MappedFile


class _Stored(NamedTuple):
    path: Path
    number: int
    rows: int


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
        found += [_Stored(path, number, rows) for number in range(len(file)) if (rows := file.rows(number)) > 0]
    return found


def _count_pieces(batches: list[_Stored], ranks: int) -> list[int]:
    """How many pieces of each batch make them go round. The largest is cut first, and of equals the last."""
    pieces = [1] * len(batches)
    largest = [(-float(batch.rows), -at) for at, batch in enumerate(batches)]
    heapq.heapify(largest)
    for _ in range(-len(batches) % ranks):
        at = -largest[0][1]
        path, number, rows = batches[at]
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


class FileDataset(IterableDataset[Batch[torch.Tensor]]):
    """Deals the stored batches of files or folders to the ranks in turn, and a rank's to its workers.

    All ranks take `len(self)` steps, and no batch is empty. Where the batches do not go round, a few are cut into
    smaller ones, or under `drop_remainder` the last are left out.
    """

    def __init__(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        drop_remainder: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        rank, ranks = find_rank(rank, world_size)
        batches = _find_batches([paths] if isinstance(paths, str | os.PathLike) else paths)
        if drop_remainder and (left := len(batches) % ranks) > 0:
            warnings.warn(f"drop_remainder leaves out the last {left} of {len(batches)} batches.", stacklevel=2)
            del batches[-left:]
        counts = zip(batches, _count_pieces(batches, ranks), strict=True)
        self._steps = [(batch, piece, pieces) for batch, pieces in counts for piece in range(pieces)][rank::ranks]

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Batch[torch.Tensor]]:
        worker, workers = find_worker()
        mapped: dict[Path, MappedFile] = {}
        for (path, number, rows), piece, pieces in self._steps[worker::workers]:
            if path not in mapped:
                mapped = {path: MappedFile(path)}
            if number >= len(mapped[path]) or mapped[path].rows(number) != rows:
                raise SerrateError(f"{path}: it has changed since the dataset was made. Make the dataset again.")
            yield piece_of(mapped[path].batch(number), piece, pieces).map(torch.from_numpy)
