"""The server's end of a keeper. `keeper_main.py` is the other, and describes the exchange."""

import asyncio
import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).with_name("keeper_main.py")
HEADER_SIZE = 8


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

    def new_keeper(self) -> "Keeper":
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._socket, [b"k"], [theirs.fileno()])
        return Keeper(ours)

    async def close(self) -> None:
        """Keepers that it has forked carry on."""
        self._socket.close()
        await asyncio.to_thread(self._process.wait)


class Keeper:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._socket.setblocking(False)
        self._reusable = True

    @property
    def usable(self) -> bool:
        # Between runs there is nothing to read, unless the keeper has died.
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return self._reusable and not poll.poll(0)

    async def run(self, request: Mapping[str, Any], streams: Sequence[int]) -> dict[str, Any]:
        """The keeper's report, once the command's whole tree is gone."""
        loop = asyncio.get_running_loop()
        body = json.dumps(request).encode()
        answer = b""
        with suppress(ConnectionError):
            socket.send_fds(self._socket, [len(body).to_bytes(HEADER_SIZE)], streams)
            await loop.sock_sendall(self._socket, body)
        with suppress(ConnectionError):
            while more := await loop.sock_recv(self._socket, 65536):
                answer += more
                if b'"clean"' in answer and answer.endswith(b"\n"):
                    break
        report = {
            key: value for line in answer.splitlines() for key, value in json.loads(line).items()
        }
        self._reusable &= report.get("clean", False)
        if "pid" in report and "clean" not in report:
            # The keeper was killed. The command's process group is all that can still be found.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(report["pid"], signal.SIGKILL)
        return report

    def stop(self) -> None:
        """End the command, if there is one. The keeper reports and then exits."""
        self._reusable = False
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._socket.close()
