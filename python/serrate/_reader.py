"""Reads the `arrow` format: a file by mapping it, and a pipe a batch at a time."""

import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from serrate._batch import Batch
from serrate._error import SerrateError
from serrate._layout import Array, batch_of, read_layout

FilePath = str | os.PathLike[str]

# The file form is these eight bytes, then the stream form, then a footer that ends with the first six.
FILE_START = b"ARROW1\0\0"
FILE_END = b"ARROW1"
MESSAGE_START = b"\xff\xff\xff\xff"
# Without it Linux refuses a private map larger than memory. Python names it only from 3.13.
MAP_NORESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise SerrateError(f"{name}: it was cut short, so batches are missing. Check what wrote it.") from error
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise SerrateError(f"{name}: cannot read it: {error}. Check the path, or write it again.") from error


class _WholeReads:
    """Fails where the input ends early. By itself pyarrow takes an end between two batches for the true one."""

    closed = False

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._unread = b""
        start = bytes(self.read(len(FILE_START)))
        self.is_file_form = start == FILE_START
        if not (self.is_file_form or start.startswith(MESSAGE_START)):
            raise ValueError("it is not Arrow")
        self._unread = b"" if self.is_file_form else start

    def read(self, size: int) -> memoryview:
        buffer = np.empty(size, np.uint8).data
        filled = min(size, len(self._unread))
        buffer[:filled], self._unread = self._unread[:filled], self._unread[filled:]
        while filled < size:
            count = self._stream.readinto(buffer[filled:])  # type: ignore[attr-defined]
            if not count:
                raise EOFError
            filled += count
        return buffer


def read_stream(stream: IO[bytes], name: str) -> Iterator[Batch[Array]]:
    with _reading(name):
        source = _WholeReads(stream)
        records = pa.ipc.open_stream(source)
        layout = read_layout(records.schema, name)
        for record in records:
            yield batch_of(record, layout)
        if source.is_file_form and not stream.read().endswith(FILE_END):
            raise EOFError


class MappedFile:
    """The batches of a file, by number. The map is private: writing to an array never changes the file."""

    def __init__(self, path: FilePath) -> None:
        self._name = os.fspath(path)
        with _reading(self._name), Path(path).open("rb") as file:
            if file.read(len(FILE_START)) != FILE_START:
                raise SerrateError(f"{self._name}: it is not an Arrow file. Write one with --out FILE.arrow.")
            memory = mmap.mmap(file.fileno(), 0, flags=mmap.MAP_PRIVATE | MAP_NORESERVE)
            if memory[-len(FILE_END) :] != FILE_END:
                raise EOFError
            self._records = pa.ipc.open_file(pa.py_buffer(memory))
            self.layout = read_layout(self._records.schema, self._name)

    def __len__(self) -> int:
        return int(self._records.num_record_batches)

    def rows(self, number: int) -> int:
        """0 also for a batch with no labelled row, whose `rows` may still count a sampler's merged negatives."""
        with _reading(self._name):
            record = self._records.get_batch(number)
            is_empty = any(len(record.column(f"labels.{one['name']}")[0]) == 0 for one in self.layout["labels"])
            return 0 if is_empty else int(record.column("rows")[0].as_py())

    def batch(self, number: int) -> Batch[Array]:
        with _reading(self._name):
            return batch_of(self._records.get_batch(number), self.layout)


def read_batches(source: FilePath | IO[bytes]) -> Iterator[Batch[Array]]:
    """The batches of a path, or of a binary stream such as `sys.stdin.buffer`, as views that NumPy holds.

    An array stays valid for as long as it is held. Input that was cut short raises `SerrateError`.
    """
    if not isinstance(source, str | os.PathLike):
        name = getattr(source, "name", None)
        yield from read_stream(source, name if isinstance(name, str) else "the stream")
        return
    path = Path(source)
    with _reading(str(path)), path.open("rb") as file:
        if not (path.is_file() and file.peek().startswith(FILE_START)):
            yield from read_stream(file, str(path))
            return
    mapped = MappedFile(path)
    yield from map(mapped.batch, range(len(mapped)))
