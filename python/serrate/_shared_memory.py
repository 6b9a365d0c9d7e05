"""The files in memory that the addon assembles batches in. lib/cli/serve/shared-buffers.ts lends them."""

import mmap
import os
import weakref
from typing import Any

import numpy as np

from serrate._connection import PROCESS_ENDED, Bytes
from serrate._error import SerrateError

# Offsets of the flags at a file's end. The file is reused once READER and RECEIVER are cleared, and never after
# IS_FORKED is set. The reader got the batch from Serrate, and the receiver from a DataLoader's worker.
IS_FORKED, READER, RECEIVER = -8, -7, -6
# Each takes two descriptors, of which a process often has only 1,024. Batches beyond these are copied.
MOST_LEASES = 64


class MemoryFile:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        weakref.finalize(self, os.close, descriptor).atexit = False  # type: ignore[misc]
        self.memory = mmap.mmap(descriptor, 0)

    @classmethod
    def of_process(cls, pid: int, lent: dict[str, Any]) -> "MemoryFile":
        try:
            file = cls(os.open(f"/proc/{pid}/fd/{lent['descriptor']}", os.O_RDWR))
        except OSError as error:
            cure = "Check that the Serrate process is running, and the limit of open files."
            raise SerrateError(f"cannot map a batch: {error.strerror}. {cure}") from error
        if os.fstat(file.descriptor).st_ino != lent["inode"]:
            raise SerrateError(PROCESS_ENDED)
        return file


class Lease:
    """This process's use of a file, which ends with the last array over it."""

    def __init__(self, file: MemoryFile, flag: int, whole: Bytes) -> None:
        self.file = file
        self.address: int = whole.__array_interface__["data"][0]
        self.can_pass_on = flag == READER
        self._flag = flag
        self._whole = weakref.ref(whole, self._end)

    def _end(self, _: object) -> None:
        self.file.memory[self._flag] = 0
        leases.discard(self)


leases: set[Lease] = set()


def lease(file: MemoryFile, flag: int) -> Bytes:
    """The file's bytes. Every array over them keeps them from being written again."""
    whole = np.frombuffer(file.memory, np.uint8)
    leases.add(Lease(file, flag, whole))
    return whole


def has_too_many() -> bool:
    return len(leases) > MOST_LEASES


def _mark_forked() -> None:
    for own in list(leases):
        own.file.memory[IS_FORKED] = 1


os.register_at_fork(before=_mark_forked)
