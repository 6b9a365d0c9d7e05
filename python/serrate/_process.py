"""The Serrate process, which one Python process starts and its forks and spawned workers share."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from serrate._arguments import Arguments
from serrate._connection import PROCESS_ENDED, Connection, EndedError, Reply
from serrate._error import SerrateError

# That of lib/cli/serve/main.ts.
PROTOCOL = 2


class Address(NamedTuple):
    """`key` admits a client, and `proof` shows it that no other program has taken the name since."""

    name: str
    key: str
    proof: str


class Client:
    """This process's connections to a Serrate process. Safe from many threads."""

    def __init__(self, address: Address, start: Callable[[], None] = lambda: None) -> None:
        self.address = address
        self._name = secrets.token_hex(8)
        self._idle: list[Connection] = []
        # What this process holds there lasts as long as this connection, and so does the process that it starts.
        self._anchor = self._greet()
        start()
        self.pid: int = self._admitted(self._anchor)
        self.can_map = Path(f"/proc/{self.pid}/fd/0").exists()

    @property
    def is_open(self) -> bool:
        return self._anchor.is_idle()

    def connect(self) -> Connection:
        connection = self._greet()
        self._admitted(connection)
        return connection

    def call(self, name: str, **arguments: Any) -> Reply:
        return self._call(name, Arguments(**arguments))

    def call_with_files(self, name: str, on_progress: Callable[[Any], object] | None = None, **arguments: Any) -> Any:
        """For a call that may open files, which sees this process's environment."""
        return self._call(name, Arguments(**arguments), dict(os.environ), on_progress).result

    def drop(self, number: int) -> None:
        """It has no reply, so the garbage collector may send it in the midst of any call."""
        with suppress(EndedError, OSError):
            self._anchor.send_json(f'{{"call":"drop","args":{{"id":{number}}}}}')

    def _call(
        self,
        name: str,
        arguments: Arguments,
        environment: dict[str, str] | None = None,
        on_progress: Callable[[Any], object] | None = None,
    ) -> Reply:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self.connect()
        connection.send(name, arguments, environment)
        reply = connection.receive(on_progress)
        self._idle.append(connection)
        return reply

    def _greet(self) -> Connection:
        connection = Connection(self.address.name)
        with suppress(EndedError):
            connection.write(self.address.key.encode())
            connection.send_json(f'{{"protocol":{PROTOCOL},"client":"{self._name}"}}')
        return connection

    def _admitted(self, connection: Connection) -> int:
        greeting = connection.receive().result
        if greeting["proof"] != self.address.proof:
            raise EndedError(PROCESS_ENDED)
        return int(greeting["pid"])


_lock = threading.RLock()
_clients: dict[Address, Client] = {}
_addresses: dict[tuple[str, ...], Address] = {}
# Popen warns of a running process that nothing refers to.
_started: list["subprocess.Popen[bytes]"] = []


def _forget_clients() -> None:
    global _lock
    _lock = threading.RLock()
    _clients.clear()


os.register_at_fork(after_in_child=_forget_clients)


def client_at(address: Address) -> Client:
    with _lock:
        if address not in _clients or not _clients[address].is_open:
            _clients[address] = Client(address)
        return _clients[address]


def _start(command: list[str]) -> Client:
    # Linux has names that are no files, and that nothing can leave behind.
    folder = "\0" if sys.platform == "linux" else f"{tempfile.gettempdir()}/"
    address = Address(f"{folder}serrate-{secrets.token_hex(8)}", secrets.token_hex(16), secrets.token_hex(16))
    environment = {**os.environ, "SERRATE_KEYS": f"{address.key} {address.proof}"}

    def start() -> None:
        # In a session of its own, it is spared a Ctrl-C that is meant for one call.
        try:
            _started.append(
                subprocess.Popen(
                    [*command, "serve"],
                    stdin=listener.fileno(),
                    stdout=subprocess.DEVNULL,
                    env=environment,
                    start_new_session=True,
                )
            )
        except OSError as error:
            raise SerrateError(f"cannot run {command[0]}: {error.strerror}. Put it on PATH, or set command.") from error
        listener.close()

    _started[:] = [process for process in _started if process.poll() is None]
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address.name)
        listener.listen()
        try:
            return Client(address, start)
        except EndedError:
            cure = "See its message on standard error. It needs Node.js 20.19 or later, and this release of Serrate."
            raise SerrateError(f"{' '.join(command)} ended as it started. {cure}") from None


def client_of(command: list[str]) -> Client:
    """Starts the process, unless this one or its parent has one that is running."""
    with _lock:
        if (address := _addresses.get(tuple(command))) is not None:
            with suppress(EndedError):
                return client_at(address)
        client = _start(command)
        _addresses[tuple(command)] = client.address
        _clients[client.address] = client
        return client
