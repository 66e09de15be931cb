"""The server's end of a keeper. `keeper_main.py` is the other, and describes the exchange."""

import asyncio
import marshal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).with_name("keeper_main.py")
HEADER_SIZE = 8

Report = dict[str, Any]


class Nursery:
    """The process that keepers are forked from, which is far quicker than starting each one."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, it survives a signal to the server's process group.
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", PROGRAM],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env={},
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def new_keeper(self, on_free: Callable[["Keeper"], None]) -> "Keeper":
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._socket, [b"k"], [theirs.fileno()])
        return Keeper(ours, on_free)

    async def close(self) -> None:
        """It ends once its keepers have."""
        self._socket.close()
        await asyncio.to_thread(self._process.wait)


class Keeper:
    """`on_free` is called when a command has ended, and when the keeper itself has."""

    def __init__(self, connection: socket.socket, on_free: Callable[["Keeper"], None]) -> None:
        self._socket, self._on_free = connection, on_free
        self._loop = asyncio.get_running_loop()
        self._unsent = self._received = b""
        self.report: asyncio.Future[Report] = self._loop.create_future()
        """On the latest command, once its whole tree is gone. Empty if the keeper was killed."""
        self.usable = True
        connection.setblocking(False)
        self._loop.add_reader(connection.fileno(), self._receive)

    def start(self, request: dict[str, Any], streams: Sequence[int]) -> None:
        self.report = self._loop.create_future()
        body = marshal.dumps(request)
        message = len(body).to_bytes(HEADER_SIZE) + body
        try:
            self._unsent = message[socket.send_fds(self._socket, [message], streams) :]
        except OSError:
            self.stop()
            raise
        if self._unsent:
            self._loop.add_writer(self._socket.fileno(), self._send_more)

    def _send_more(self) -> None:
        try:
            self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except OSError:
            self.stop()
            self._unsent = b""
        if not self._unsent:
            self._loop.remove_writer(self._socket.fileno())

    def _receive(self) -> None:
        more = b""
        with suppress(ConnectionError):
            more = self._socket.recv(65536)
        self._received += more
        size, body = self._received[:HEADER_SIZE], self._received[HEADER_SIZE:]
        if more and len(body) < max(int.from_bytes(size), 1):
            return
        report: Report = marshal.loads(body) if more else {}
        self._received = b""
        self.usable &= report.get("clean", False)
        if not self.report.done():
            self.report.set_result(report)
        self._on_free(self)

    def stop(self) -> None:
        """End the command, if there is one. The keeper reports and then exits."""
        self.usable = False
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._loop.remove_reader(self._socket.fileno())
        self._loop.remove_writer(self._socket.fileno())
        self._socket.close()
