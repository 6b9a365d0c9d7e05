import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import torch
from torch.utils.data import IterableDataset

from serrate._batch import Batch, Features
from serrate._error import SerrateError
from serrate._layout import Array
from serrate._ranks import find_rank, find_worker
from serrate._reader import FilePath, MappedFile

Group = TypeVar("Group", bound=Features[Array])


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.glob("*.arrow") if not file.name.startswith((".", "_")))
    if not files:
        raise SerrateError(f"{path}: it holds no .arrow files. Check the path.")
    return files


def _with_zero_counts(group: Group) -> Group:
    return replace(group, rows=0, sparse=replace(group.sparse, stride=0, length_per_key=[0] * len(group.sparse.keys)))


def _emptied(batch: Batch[Array]) -> Batch[Array]:
    empty = _with_zero_counts(batch.map(lambda array: array[:0]))
    items = None if empty.items is None else _with_zero_counts(empty.items)
    return replace(empty, items=items, kept=None if batch.kept is None else batch.kept.slice(0, 0))


class FileDataset(IterableDataset[Batch[torch.Tensor]]):
    """Deals the stored batches of files or folders to the ranks in turn, and a rank's to its workers.

    All ranks take `len(self)` steps. Where the batches do not go round, the last step is a batch of no rows on the
    ranks left without one, or under `drop_remainder` is left out on all.
    """

    def __init__(
        self,
        paths: FilePath | Iterable[FilePath],
        *,
        drop_remainder: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        self._rank, self._world_size = find_rank(rank, world_size)
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        self._places: list[tuple[Path, int]] = []
        layout = None
        for path in (file for one in given for file in _files_of(Path(one))):
            file = MappedFile(path)
            if len(file) > 0 and file.layout != (layout := layout or file.layout):
                raise SerrateError(f"{path}: its features differ from the first file's. Encode both alike.")
            self._places += [(path, number) for number in range(len(file))]
        self._steps, left = divmod(len(self._places), self._world_size)
        if left > 0 and drop_remainder:
            warnings.warn(f"drop_remainder leaves out the last {left} of {len(self._places)} batches.", stacklevel=2)
        elif left > 0:
            self._steps += 1

    def __len__(self) -> int:
        return self._steps

    def __iter__(self) -> Iterator[Batch[torch.Tensor]]:
        worker, workers = find_worker()
        mapped: dict[Path, MappedFile] = {}
        for step in range(worker, self._steps, workers):
            place = step * self._world_size + self._rank
            path, number = self._places[min(place, len(self._places) - 1)]
            if path not in mapped:
                mapped = {path: MappedFile(path)}
            batch = mapped[path].batch(number)
            yield (batch if place < len(self._places) else _emptied(batch)).map(torch.from_numpy)
