"""The one way to start a program."""

import asyncio
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from hourhand.domain.outcome import Reason
from hourhand.i18n import _
from hourhand.runners.process import confinement
from hourhand.runners.process.command import CannotStart, Command, Exit, base_environment
from hourhand.runners.process.keeper import Keeper, Nursery, Report
from hourhand.runners.process.pipes import Pipes, Sink

IDLE_SECONDS = 30.0
STALE_SECONDS = 24 * 3600


class Launcher:
    """Runs commands under keepers, which are started on demand and reused while work lasts."""

    def __init__(self, data_folder: Path, hidden: Iterable[Path] = ()) -> None:
        self.hidden = [data_folder, *hidden]
        """What confined commands cannot see. More paths may be added at any time."""
        self._scratch = data_folder.resolve() / "running"
        self._idle: dict[Keeper, asyncio.TimerHandle] = {}
        self._busy: set[Keeper] = set()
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
        while self._busy:
            await asyncio.wait([keeper.report for keeper in self._busy])
        await asyncio.gather(*self._closing)

    async def run(
        self, command: Command, stdout: Sink, stderr: Sink | None, stdin: int | None = None
    ) -> Exit:
        """Run a command to its end, passing on its output. Input is empty, or the given file.

        With no `stderr`, errors are mixed into `stdout` in the order written. When this returns or
        is cancelled, the command's processes are gone. Raises CannotStart.
        """
        try:
            request = await self._request(command)
            with Pipes([stdout, stderr] if stderr else [stdout], eager=stdin is not None) as ends:
                streams = [ends[0], ends[-1]]
                report = await self._keep(request, streams if stdin is None else [stdin, *streams])
        except OSError as error:
            raise _cannot_start(error) from error
        if "error" in report:
            raise _cannot_start(report["error"])
        return Exit(report.get("code"), report.get("exceeded"))

    async def _request(self, command: Command) -> dict[str, Any]:
        if any("\0" in name + value for name, value in command.env.items()):
            raise _cannot_start(_("An environment variable holds a NUL character."))
        path = f"{self._scratch}/{secrets.token_hex(6)}"
        argv = [*command.argv] if command.script is None else [*command.argv, path]
        request = {
            "argv": argv,
            "env": {**base_environment(), **command.env},
            "folder": os.path.abspath(command.folder),
            "path": path,
            "script": command.script,
            "options": None,
            "limits": None,
        }
        if command.confinement != "none":
            command = replace(command, argv=argv, readable=[*command.readable, Path(path)])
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

    async def _keep(self, request: dict[str, Any], streams: list[int]) -> Report:
        keeper = self._take()
        self._busy.add(keeper)
        keeper.start(request, streams)
        report = keeper.report
        try:
            return await asyncio.shield(report)
        finally:
            if not report.done():
                keeper.stop()
                await outlast(report)

    def _take(self) -> Keeper:
        if self._closed:
            raise CannotStart(Reason.SHUTDOWN, _("Hourhand is shutting down."))
        if self._idle:
            keeper, timer = self._idle.popitem()
            timer.cancel()
            return keeper
        if not (self._nursery and self._nursery.alive):
            self._close_nursery()
            self._nursery = Nursery()
        return self._nursery.new_keeper(self._release)

    def _release(self, keeper: Keeper) -> None:
        self._busy.discard(keeper)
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


async def outlast(task: asyncio.Future[Any]) -> None:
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
