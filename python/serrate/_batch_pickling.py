"""A DataLoader's worker passes a batch on by its file, and so copies nothing and takes no room in /dev/shm."""

from multiprocessing.reduction import DupFd, ForkingPickler
from typing import Any, NamedTuple

import numpy as np
import torch

from serrate._batch import Batch, Move
from serrate._shared_memory import RECEIVER, Lease, MemoryFile, has_too_many, lease, leases


class _Place(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    offset_bytes: int


def _lies_in(tensor: Any, own: Lease) -> bool:
    is_plain = type(tensor) is torch.Tensor and tensor.is_cpu and tensor.layout == torch.strided
    return (
        is_plain
        and tensor.is_contiguous()
        and not tensor.requires_grad
        and 0 <= tensor.data_ptr() - own.address < len(own.file.memory)
    )


def _rebuild(descriptor: Any, placed: Batch[Any]) -> Batch[Any]:
    whole = lease(MemoryFile(descriptor.detach()), RECEIVER)

    def open_place(place: Any) -> Any:
        if not isinstance(place, _Place):
            return place
        array: Any = np.ndarray(place.shape, place.dtype, whole, place.offset_bytes)
        return torch.from_numpy(array.copy() if has_too_many() else array)

    return _with_arrays(placed, placed.map(Move(open_place)))


def _with_arrays(batch: Batch[Any], mapped: Batch[Any]) -> Batch[Any]:
    """Keeps the attributes that a user gave the batch."""
    vars(mapped).update({**vars(batch), **vars(mapped)})
    return mapped


def _from_attributes(attributes: dict[str, Any]) -> Batch[Any]:
    batch: Batch[Any] = object.__new__(Batch)
    vars(batch).update(attributes)
    return batch


def _reduce(batch: Batch[Any]) -> tuple[Any, ...]:
    sample = batch.sparse.values if batch.sparse.keys else batch.dense.values
    own = next((one for one in list(leases) if one.can_pass_on and _lies_in(sample, one)), None)
    if own is None:
        return _from_attributes, (vars(batch),)

    def place_of(tensor: Any) -> Any:
        if not _lies_in(tensor, own):
            return tensor
        return _Place(tensor.numpy().dtype, tuple(tensor.shape), tensor.data_ptr() - own.address)

    own.can_pass_on = False
    own.file.memory[RECEIVER] = 1
    return _rebuild, (DupFd(own.file.descriptor), _with_arrays(batch, batch.map(Move(place_of))))


def register_reducer() -> None:
    ForkingPickler.register(Batch, _reduce)
