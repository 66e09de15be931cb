"""Claims queued runs into free slots, sees them through, and records how they ended."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

from hourhand.domain.events import Event
from hourhand.domain.job import Ending, Job
from hourhand.domain.outcome import Outcome, Reason, Status, failed
from hourhand.domain.run import RunKind
from hourhand.i18n import _, speaking
from hourhand.scheduler.chore import PAUSE_AFTER_FAULT, Signal
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.live import Live
from hourhand.scheduler.membership import Membership
from hourhand.store import finish, nodes, queue, runs
from hourhand.store.install import Install
from hourhand.store.recovery import CRASHED
from hourhand.store.transaction import Tx

log = logging.getLogger(__name__)

OUTPUT_EVERY = 0.1
# A commit costs more than a short script, so a result waits this long for others to share it.
LINGER = 0.02
REMINDER_CAPACITY = 100
CANCELLED = Outcome(Status.CANCELLED, Reason.CANCELLED)
SHUT_DOWN = Outcome(Status.INTERRUPTED, Reason.SHUTDOWN)


class Worker:
    def __init__(
        self,
        install: Install,
        journal: Journal,
        node: Membership,
        perform: Callable[[Live], Awaitable[Ending]],
    ) -> None:
        self._db, self._journal, self._node, self._perform = install.db, journal, node, perform
        settings = install.settings
        # Typed messages have slots of their own, so that nobody waits behind scheduled work.
        self._capacity: dict[RunKind, int] = {
            "reminder": REMINDER_CAPACITY,
            "script": settings.script_capacity,
            "agent": settings.agent_capacity,
            "message": settings.agent_capacity,
        }
        self._live: dict[int, Live] = {}
        self._endings: list[Ending] = []
        self._signal = Signal("queued", "stop", "settings")
        self._recheck = False
        self._closing = False
        self._output_timer: asyncio.TimerHandle | None = None
        self._linger: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        """Until `close` has been called and every run has been recorded."""
        with self._db.bus.listening(self._hear):
            while True:
                try:
                    await self._exchange()
                except Exception:
                    log.exception("The worker's pass failed")
                    await asyncio.sleep(PAUSE_AFTER_FAULT)
                    self._recheck = True
                    self._signal.ring()
                if self._closing and not (self._live or self._endings):
                    return
                await self._signal.wait()

    def close(self, grace: float) -> None:
        """Claim no more, and interrupt whatever is still running after `grace` seconds."""
        self._closing = True
        asyncio.get_running_loop().call_later(grace, self._interrupt_all)
        self._signal.ring()

    def _interrupt_all(self) -> None:
        for live in self._live.values():
            live.stop(SHUT_DOWN)

    def _hear(self, event: Event) -> None:
        self._recheck |= event.topic == "stop"
        self._signal.hear(event)

    async def _exchange(self) -> None:
        """Hand in what has ended and take on more, in one commit."""
        if self._linger:
            self._linger.cancel()
        endings, self._endings, self._linger = self._endings, [], None
        recheck, self._recheck = self._recheck, False
        node_id, known = self._node.node_id, list(self._live)
        working: dict[RunKind, Counter[int]] = {kind: Counter() for kind in self._capacity}
        for live in self._live.values():
            working[live.job.kind][live.job.owner.id] += 1
        submit = self._journal.submit
        recorded = submit(partial(finish.finish, endings=endings))
        held = submit(partial(queue.held_by, node_id=node_id)) if recheck else None
        claimed = submit(partial(self._claim, node_id, working))
        await self._ensure_recorded(recorded, endings)
        if held:
            self._reconcile(known, await held)
        for job in await claimed:
            self._start(job)

    def _claim(self, node_id: int, working: dict[RunKind, Counter[int]], tx: Tx) -> list[Job]:
        if self._closing or (self._db.shared and not nodes.is_member(tx, node_id)):
            return []
        return queue.claim(tx, node_id, self._node.labels, self._capacity, working)

    async def _ensure_recorded(self, recorded: Awaitable[None], endings: list[Ending]) -> None:
        """One result that cannot be written must not cost the others theirs."""
        try:
            await recorded
        except Exception as error:
            log.exception("Results could not be recorded")
            if len(endings) == 1:
                await self._record([Ending(endings[0].run_id, _internal(error))])
                return
            for ending in endings:
                await self._ensure_recorded(self._record([ending]), [ending])

    def _record(self, endings: list[Ending]) -> Awaitable[None]:
        return self._journal.submit(partial(finish.finish, endings=endings))

    def _reconcile(self, known: list[int], held: dict[int, bool]) -> None:
        """Stop what was cancelled, deleted or taken from us; give up what we hold unawares."""
        for run_id in known:
            if (live := self._live.get(run_id)) and held.get(run_id, True):
                live.stop(CANCELLED)
        if strays := held.keys() - known:
            self._endings += [Ending(run_id, CRASHED) for run_id in strays]
            self._signal.ring()

    def _start(self, job: Job) -> None:
        live = self._live[job.run_id] = Live(job, self._save_output_soon)
        with speaking(job.owner.language):
            live.task = asyncio.create_task(self._work(live))
        live.task.add_done_callback(partial(self._ended, live))

    async def _work(self, live: Live) -> Ending:
        live.started_at = self._db.clock()
        try:
            return await self._perform(live)
        except Exception as error:
            log.exception("Run %s hit an internal error", live.job.run_id)
            return Ending(live.job.run_id, _internal(error))

    def _ended(self, live: Live, task: asyncio.Task[Ending]) -> None:
        run_id = live.job.run_id
        ending = Ending(run_id, live.stopped or SHUT_DOWN) if task.cancelled() else task.result()
        if not ending.outcome.output:
            self._save_output([live])
        del self._live[run_id]
        self._endings.append(live.masked(ending))
        if len(self._endings) >= len(self._live):
            self._signal.ring()
        elif not self._linger:
            self._linger = asyncio.get_running_loop().call_later(LINGER, self._signal.ring)

    def _save_output_soon(self) -> None:
        def save() -> None:
            self._output_timer = None
            self._save_output(list(self._live.values()))

        if not self._output_timer:
            self._output_timer = asyncio.get_running_loop().call_later(OUTPUT_EVERY, save)

    def _save_output(self, lives: list[Live]) -> None:
        printed = [(live.job.owner.id, live.job.run_id, live.take_output()) for live in lives]
        if printed := [piece for piece in printed if piece[2]]:
            self._journal.submit(partial(runs.add_chunks, printed=printed))


def _internal(error: Exception) -> Outcome:
    cause = _("{kind}. The server's log has the details.", kind=type(error).__name__)
    return failed(Reason.INTERNAL, cause)
