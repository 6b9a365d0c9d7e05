"""Where this process stands among the ranks, and among its DataLoader's workers."""

import os

import torch.distributed
from torch.utils.data import get_worker_info

from serrate._error import SerrateError


def find_rank(rank: int | None, world_size: int | None) -> tuple[int, int]:
    """The given pair, or else the process group's, or else torchrun's variables, or else one rank alone."""
    if rank is None and world_size is None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return torch.distributed.get_rank(), torch.distributed.get_world_size()
        rank, world_size = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
    if rank is None or world_size is None or not 0 <= rank < world_size:
        raise SerrateError(f"rank is {rank} and world_size is {world_size}. Give both, with rank from 0 and smaller.")
    return rank, world_size


def find_worker() -> tuple[int, int]:
    """This worker's number, and the count of workers."""
    worker = get_worker_info()
    return (0, 1) if worker is None else (worker.id, worker.num_workers)
