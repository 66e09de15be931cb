"""A CLI agent's process, as a JSON-RPC connection with bounded memory."""

import asyncio
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from acp.connection import Connection, MethodHandler

from hourhand.domain.outcome import Reason
from hourhand.i18n import _
from hourhand.runners.cli_agent.faults import Fault, flooded
from hourhand.runners.process import CannotStart, Capture, Command, Exit, Launcher, outlast

MAX_MESSAGE = 16 * 1024 * 1024
MAX_TRAFFIC = 256 * 1024 * 1024
MAX_STRAY_LINES = 10_000
MAX_DIAGNOSTICS = 4000
EXIT_SECONDS = 2.0


class Link:
    """The transport. The library's own would buffer a line of any length."""

    def __init__(self, stdin: socket.socket) -> None:
        self.fault: Fault | None = None
        self.diagnostics = Capture(MAX_DIAGNOSTICS)
        self._stdin = stdin
        self._sending = asyncio.Lock()
        self._messages: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._partial = bytearray()
        self._traffic = 0
        self._stray_lines = 0

    async def send(self, message: dict[str, Any]) -> None:
        async with self._sending:
            # A broken pipe is reported by the exit that follows it.
            with suppress(ConnectionError):
                line = json.dumps(message).encode() + b"\n"
                await asyncio.get_running_loop().sock_sendall(self._stdin, line)

    async def receive(self) -> dict[str, Any] | None:
        return await self._messages.get()

    async def close(self) -> None:
        with suppress(OSError):
            self._stdin.shutdown(socket.SHUT_WR)

    def fail(self, fault: Fault) -> None:
        """End the conversation. The first fault is the one reported."""
        if not self.fault:
            self.fault = fault
            self._messages.put_nowait(None)

    def feed(self, data: bytes) -> None:
        if self.fault:
            return
        self._traffic += len(data)
        self._partial += data
        if b"\n" in data:
            *lines, self._partial = self._partial.split(b"\n")
            for line in lines:
                self._take(line)
        if (
            len(self._partial) > MAX_MESSAGE
            or self._traffic > MAX_TRAFFIC
            or self._stray_lines > MAX_STRAY_LINES
        ):
            self.fail(flooded())

    def ended(self, process: asyncio.Task[Exit]) -> None:
        if process.cancelled():
            return
        try:
            ending = process.result().describe()
        except CannotStart as error:
            self.fail(Fault(error.reason, error.message))
        else:
            stopped = _("The agent stopped before it had answered.")
            message = f"{stopped} {ending}\n{self.diagnostics.finish()}".rstrip()
            self.fail(Fault(Reason.AGENT_CRASHED, message))

    def _take(self, line: bytearray) -> None:
        with suppress(ValueError, RecursionError):
            if line.startswith(b"{") and "jsonrpc" in (message := json.loads(line)):
                self._messages.put_nowait(message)
                return
        # Wrappers and shell profiles print banners.
        self._stray_lines += 1
        self.diagnostics.feed(bytes(line) + b"\n")


@asynccontextmanager
async def connect(
    launcher: Launcher, command: Command, handler: MethodHandler
) -> AsyncIterator[tuple[Connection, Link]]:
    """Raises the link's Fault if the agent goes away. Afterwards its processes are gone."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        link = Link(ours)
        process = asyncio.create_task(
            launcher.run(command, link.feed, link.diagnostics.feed, theirs.fileno())
        )
        process.add_done_callback(link.ended)
        # Wakes a send that the agent will now never read.
        process.add_done_callback(lambda _done: theirs.close())
        try:
            async with Connection(handler, link) as connection:
                yield connection, link
            # Its input has ended, which is its cue to save the session and exit.
            await asyncio.wait([process], timeout=EXIT_SECONDS)
        except ConnectionError as error:
            raise link.fault or error from None
        finally:
            process.cancel()
            await outlast(process)
