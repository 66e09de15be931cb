"""Starting and stopping everything that happens unprompted."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from hourhand.channels.sender import Sender
from hourhand.i18n import _
from hourhand.runners.builtin import Builtin
from hourhand.runners.process import Launcher
from hourhand.scheduler.agent_run import AgentRuns, ToolSource
from hourhand.scheduler.checkpointer import Checkpointer
from hourhand.scheduler.courier import Courier
from hourhand.scheduler.dispatcher import Dispatcher
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.live_tools import LiveTools
from hourhand.scheduler.membership import Membership
from hourhand.scheduler.notifier import Notifier
from hourhand.scheduler.performer import Performer
from hourhand.scheduler.pruner import Pruner
from hourhand.scheduler.scripts import Scripts
from hourhand.scheduler.worker import Worker
from hourhand.store.database import DatabaseDown
from hourhand.store.install import Install
from hourhand.store.relay import relay_events

log = logging.getLogger(__name__)

STALLED_AFTER = 10.0
# Beyond the grace period: time to stop what is left and to record it.
WINDING_UP = 8.0


class Scheduler:
    def __init__(
        self,
        install: Install,
        server_url: str,
        launcher: Launcher,
        builtin: Builtin,
        sender: Sender,
        tools_for: ToolSource,
    ) -> None:
        self._install = install
        self._journal = journal = Journal(install.db)
        self._node = Membership(install)
        self._dispatcher = Dispatcher(install.db)
        self.live_tools = LiveTools(server_url)
        self.notifier = Notifier(install.db.bus, sender, server_url)
        scripts = Scripts(install.folder, launcher)
        agents = AgentRuns(install, journal, launcher, scripts, builtin, tools_for, self.live_tools)
        self._worker = Worker(
            install, journal, self._node, Performer(install, journal, scripts, agents)
        )
        self._courier = Courier(install, journal, self._node, sender)

    def problem(self) -> str | None:
        """Why tasks are not firing, if they are not."""
        if fault := self._dispatcher.fault or self._install.db.write_fault:
            return fault
        if (idle := time.monotonic() - self._dispatcher.last_good_pass) > STALLED_AFTER:
            return _("The dispatcher's last good pass was {count} seconds ago.", count=int(idle))
        return None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        db = self._install.db
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._leave)
            if db.shared:
                stack.enter_context(self._node.running(db.bus))
                stop = threading.Event()
                threading.Thread(target=relay_events, args=(db, stop), daemon=True).start()
                stack.callback(stop.set)
            else:
                stack.enter_context(Checkpointer(db).running(db.bus))
            stack.callback(asyncio.create_task(self.notifier.run()).cancel)
            courier = asyncio.create_task(self._courier.run())
            stack.push_async_callback(_wind_up, courier, 2.0)
            stack.callback(self._courier.close)
            worker, grace = (
                asyncio.create_task(self._worker.run()),
                self._install.settings.grace_seconds,
            )
            stack.push_async_callback(_wind_up, worker, grace + WINDING_UP)
            stack.callback(self._worker.close, grace)
            stack.enter_context(Pruner(self._install).running(db.bus))
            stack.enter_context(self._dispatcher.running(db.bus))
            yield

    async def _leave(self) -> None:
        await self._journal.aclose()
        try:
            await asyncio.to_thread(self._node.leave)
        except DatabaseDown as error:
            log.warning("Unfinished work will be recovered later. %s", error)


async def _wind_up(task: asyncio.Task[None], seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(task, seconds)
