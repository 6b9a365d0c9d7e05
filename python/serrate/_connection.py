"""Calls to the Serrate process, one at a time. lib/cli/serve/ is the other end."""

import json
import os
import socket
import struct
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from serrate._arguments import Arguments, in_snake_case
from serrate._error import FIELDS, SerrateError, SerrateWarning

Bytes = NDArray[np.uint8]

LENGTH = struct.Struct("<I")
PROCESS_ENDED = "the Serrate process has ended. Load or fit the encoder again."


class Reply(NamedTuple):
    result: Any
    bodies: list[Bytes]


class EndedError(SerrateError):
    """The process has gone."""


_sockets: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


def _close_inherited() -> None:
    """The process sees the end of a connection only once every copy of its socket is closed."""
    for inherited in list(_sockets):
        inherited.close()


os.register_at_fork(after_in_child=_close_inherited)


def _error_of(fields: dict[str, Any]) -> SerrateError:
    is_of_options = fields["message"].startswith("options.")
    error = SerrateError(in_snake_case(fields["message"]) if is_of_options else fields["message"])
    for name in FIELDS:
        setattr(error, name, fields.get(name))
    return error


class Connection:
    """Any failure, Ctrl-C included, closes it, which stops the call."""

    def __init__(self, address: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(None)
        _sockets.add(self._socket)
        self.close = weakref.finalize(self, self._socket.close)
        self.close.atexit = False  # type: ignore[misc]
        try:
            self._socket.connect(address)
        except OSError as error:
            raise EndedError(PROCESS_ENDED) from error

    @property
    def closed(self) -> bool:
        return self._socket.fileno() < 0

    def is_idle(self) -> bool:
        """Whether it is open at both ends, with nothing to read."""
        try:
            self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def write(self, data: Any) -> None:
        """With `closed`, this makes it a file that pyarrow writes to."""
        try:
            self._socket.sendall(data)
        except ConnectionError as error:
            raise EndedError from error

    def send_json(self, text: str) -> None:
        encoded = text.encode()
        self.write(LENGTH.pack(len(encoded)) + encoded)

    def send(self, call: str, arguments: Arguments, environment: dict[str, str] | None = None) -> None:
        rest = json.dumps({"call": call, "patches": arguments.patches, "environment": environment})
        try:
            # Where the process has stopped reading, its reply says why.
            with suppress(EndedError):
                self.send_json(f'{{"args":{arguments.json},{rest[1:]}')
                arguments.write_frames(self)
        except BaseException:
            self.close()
            raise

    def receive(self, on_progress: Callable[[dict[str, int]], object] | None = None) -> Reply:
        try:
            while True:
                message = json.loads(self._read(bytearray(LENGTH.unpack(self._read(bytearray(LENGTH.size)))[0])))
                if "result" in message:
                    bodies = [self._read(np.empty(size, np.uint8)) for size in message["bodyBytes"]]
                    return Reply(message["result"], bodies)
                if "error" in message:
                    raise _error_of(message["error"])
                if "warning" in message:
                    warnings.warn(message["warning"], SerrateWarning, stacklevel=2)
                elif on_progress is not None:
                    on_progress(message["progress"])
        except BaseException:
            self.close()
            raise

    def _read(self, buffer: Any) -> Any:
        unfilled = memoryview(buffer)
        while unfilled:
            try:
                count = self._socket.recv_into(unfilled)
            except ConnectionError:
                count = 0
            if count == 0:
                raise EndedError(
                    "the Serrate process has ended, perhaps for lack of memory. See standard error,"
                    " and load or fit the encoder again."
                )
            unfilled = unfilled[count:]
        return buffer
