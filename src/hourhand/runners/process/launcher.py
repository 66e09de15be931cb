"""The one way to start a program."""

import asyncio
import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from hourhand.domain.outcome import Reason
from hourhand.i18n import _
from hourhand.runners.process import confinement
from hourhand.runners.process.command import CannotStart, Command, Exit, base_environment
from hourhand.runners.process.keeper import Keeper, Nursery

Sink = Callable[[bytes], None]

IDLE_SECONDS = 30.0
STALE_SECONDS = 24 * 3600
PIPE_READ = 65536
LARGEST_PIPE = 1024 * 1024


class Launcher:
    """Runs commands under keepers, which are started on demand and reused while work lasts."""

    def __init__(self, data_folder: Path, hidden: Iterable[Path] = ()) -> None:
        self.hidden = [data_folder, *hidden]
        """What confined commands cannot see. More paths may be added at any time."""
        self._scratch = data_folder.resolve() / "running"
        self._idle: dict[Keeper, asyncio.TimerHandle] = {}
        self._busy: dict[Keeper, asyncio.Task[dict[str, Any]]] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self._nursery: Nursery | None = None
        self._closed = False

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._clear_stale_scripts)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._closed = True
        for keeper in list(self._idle):
            self._retire(keeper)
        for keeper in self._busy:
            keeper.stop()
        while pending := [*self._busy.values(), *self._closing]:
            await asyncio.wait(pending)

    async def run(
        self, command: Command, stdout: Sink, stderr: Sink | None, stdin: int | None = None
    ) -> Exit:
        """Run a command to its end, passing on its output. Input is empty, or the given file.

        With no `stderr`, errors are mixed into `stdout` in the order written. When this returns or
        is cancelled, the command's processes are gone. Raises CannotStart.
        """
        try:
            request = await self._request(command)
            with ExitStack() as pipes:
                output = pipes.enter_context(_pipe_to(stdout))
                streams = [output, pipes.enter_context(_pipe_to(stderr)) if stderr else output]
                report = await self._keep(request, streams if stdin is None else [*streams, stdin])
        except OSError as error:
            raise _cannot_start(error) from error
        if "error" in report:
            raise _cannot_start(report["error"])
        return Exit(report.get("code"), report.get("exceeded"))

    async def _request(self, command: Command) -> dict[str, Any]:
        if any("\0" in name + value for name, value in command.env.items()):
            raise _cannot_start(_("An environment variable holds a NUL character."))
        path = f"{self._scratch}/{secrets.token_hex(6)}"
        if command.script is not None:
            command = replace(command, argv=[*command.argv, path])
        request = {
            "argv": list(command.argv),
            "env": {**base_environment(), **command.env},
            "folder": os.path.abspath(command.folder),
            "path": path,
            "script": command.script,
            "options": None,
            "limits": None,
        }
        if command.confinement != "none":
            command = replace(command, readable=[*command.readable, Path(path)])
            request |= await asyncio.to_thread(self._confine, command)
        return request

    def _confine(self, command: Command) -> dict[str, Any]:
        if command.confinement == "sandbox":
            if problem := confinement.sandbox_problem():
                raise CannotStart(Reason.NO_SANDBOX, problem)
            return {
                "argv": [confinement.bubblewrap(), *confinement.SANDBOX_PREFIX, *command.argv],
                "env": {},
                "options": confinement.sandbox_options(command, self.hidden),
                "limits": confinement.SANDBOX_LIMITS,
            }
        if not confinement.can_hide():
            return {}
        return {
            "argv": [confinement.bubblewrap(), *command.argv],
            "env": {},
            "options": confinement.host_options(command, self.hidden, self._scratch),
        }

    async def _keep(self, request: dict[str, Any], streams: list[int]) -> dict[str, Any]:
        keeper = self._take()
        running = self._busy[keeper] = asyncio.create_task(keeper.run(request, streams))
        running.add_done_callback(lambda _done: self._release(keeper))
        try:
            return await asyncio.shield(running)
        finally:
            if not running.done():
                keeper.stop()
                await outlast(running)

    def _take(self) -> Keeper:
        if self._closed:
            raise CannotStart(Reason.SHUTDOWN, _("Hourhand is shutting down."))
        while self._idle:
            keeper, timer = self._idle.popitem()
            timer.cancel()
            if keeper.usable:
                return keeper
            self._retire(keeper)
        if not (self._nursery and self._nursery.alive):
            self._close_nursery()
            self._nursery = Nursery()
        return self._nursery.new_keeper()

    def _release(self, keeper: Keeper) -> None:
        del self._busy[keeper]
        if keeper.usable and not self._closed:
            loop = asyncio.get_running_loop()
            self._idle[keeper] = loop.call_later(IDLE_SECONDS, self._retire, keeper)
        else:
            self._retire(keeper)

    def _retire(self, keeper: Keeper) -> None:
        if timer := self._idle.pop(keeper, None):
            timer.cancel()
        keeper.close()
        if not self._idle and not self._busy:
            self._close_nursery()

    def _close_nursery(self) -> None:
        if self._nursery:
            closing = asyncio.create_task(self._nursery.close())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
        self._nursery = None

    def _clear_stale_scripts(self) -> None:
        """A power cut leaves scripts behind. Recent ones may belong to another node."""
        for path in self._scratch.glob("*"):
            with suppress(FileNotFoundError):
                if path.is_file() and path.stat().st_mtime < time.time() - STALE_SECONDS:
                    path.unlink()


async def outlast(task: asyncio.Task[Any]) -> None:
    """Wait for a task to end. A cancellation meanwhile takes effect only after that."""
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled


def _cannot_start(cause: object) -> CannotStart:
    return CannotStart(Reason.SETUP, _("The program could not be started: {cause}", cause=cause))


@contextmanager
def _pipe_to(sink: Sink) -> Iterator[int]:
    """The writing end of a pipe. It is read a piece at a time, so the loop stays responsive."""

    def pass_on(size: int) -> None:
        with suppress(BlockingIOError):
            sink(os.read(readable, size))

    loop = asyncio.get_running_loop()
    readable, writable = os.pipe()
    os.set_blocking(readable, False)
    loop.add_reader(readable, pass_on, PIPE_READ)
    try:
        yield writable
    finally:
        loop.remove_reader(readable)
        try:
            # No wait for the end of the pipe, which a process outside the tree could hold open.
            pass_on(LARGEST_PIPE)
        finally:
            os.close(readable)
            os.close(writable)
