"""A heartbeat's run: look at what is open, then skip the beat or word it."""

from dataclasses import dataclass
from html import escape

from hourhand.domain.briefing import local_time
from hourhand.domain.check import check
from hourhand.domain.job import Occasion
from hourhand.domain.outcome import Outcome, Reason, Status, Usage, skipped
from hourhand.domain.run import Run, Trigger
from hourhand.domain.settling import Declaration, Look, Wake
from hourhand.domain.task import Task
from hourhand.domain.turn import Step
from hourhand.domain.watch import Watch
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.runners.home import Home
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import load_zone
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.live import Live
from hourhand.scheduler.preparation import Preparation
from hourhand.scheduler.witness import Recorder
from hourhand.store import heartbeats
from hourhand.store.database import Database
from hourhand.store.install import Install

RESULT_CHARACTERS = 200


@dataclass(frozen=True)
class Beat:
    message: str
    watch: Watch | None
    """None for a test, which neither makes nor ends a declaration."""
    warning: str | None
    declaration: Declaration | None
    """What takes the place of the last one, which ends when this beat is sent."""


class BeatRecorder(Recorder):
    def __init__(
        self,
        db: Database,
        journal: Journal,
        live: Live,
        prepared: Preparation,
        said: str,
        beat: Beat,
    ) -> None:
        super().__init__(db, journal, live, prepared, said)
        self._beat = beat

    async def reserve(self, model: str, estimate: Usage) -> None:
        """A beat is sent only once it is within budget; until then the old declaration stands."""
        first = not self.began
        await super().reserve(model, estimate)
        if first and self._beat.watch:
            agent, declaration = self._prepared.occasion.agent, self._beat.declaration
            await self._journal.submit(lambda tx: heartbeats.declare(tx, agent, declaration))

    def step(self, step: Step) -> None:
        if self._beat.watch:
            self._beat.watch.called(step)
        super().step(step)


def consider(install: Install, occasion: Occasion, *, gate_woke: bool) -> Beat | Outcome:
    """An outcome is a skip. This reads files, so it needs a thread."""
    job, agent = occasion.job, occasion.agent
    task, chat = job.task, occasion.chat
    if not (task and chat and chat.standing and agent.heartbeat_task_id == task.id):
        raise Invalid(_("A heartbeat runs only in its agent's standing chat."))
    zone, gated = load_zone(task.timezone), bool(task.prompt and task.prompt.gate)
    with install.db.read() as tx:
        now, ledger = tx.now, heartbeats.ledger(tx, agent)
    look = Look(now, ledger, Home(install.folder.home(agent.owner_id, agent.name), zone))
    testing = job.trigger is Trigger.TEST
    if ledger.queued_messages and not testing:
        return skipped(Reason.OVERLAP, _("Messages were waiting in the chat."))
    skip = None if testing or gate_woke else _skip(look, task, agent.skip_settled, gated=gated)
    if skip:
        return skip
    with install.db.read() as tx:
        last = heartbeats.last_beat(tx, task.id)
    text = check(agent.name, look, zone).text
    ended = look.declared and look.wake not in (None, Wake.UNDECLARED)
    why = f"\n\nYou are woken because {look.wake}." if ended else ""
    needless = look.settled and not (testing or gate_woke)
    return Beat(
        f"{_tag(look, task, last)}\n{text}{why}",
        None if testing else Watch(look, text),
        _("This beat could have been skipped: the agent was settled.") if needless else None,
        look.declare(by_gate=True) if gated else None,
    )


def _skip(look: Look, task: Task, skip_settled: bool, *, gated: bool) -> Outcome | None:
    if look.settled and skip_settled:
        if not (look.declared and look.declared.next):
            return skipped(Reason.SETTLED)
        until = format_local(look.declared.next, load_zone(task.timezone))
        line = _("Nothing to check: the agent is settled until {time}.", time=until)
        return skipped(Reason.SETTLED, line)
    if gated and (look.wake is None or look.idle):
        return skipped(Reason.GATE)
    return skipped(Reason.IDLE) if look.idle else None


def _tag(look: Look, task: Task, last: Run | None) -> str:
    zone = load_zone(task.timezone)
    sent = last and (last.started_at or last.finished_at)
    attributes = {
        "time": local_time(look.now, zone),
        "every": getattr(task.schedule, "every", task.description),
        "last": local_time(sent, zone) if sent else "never",
        "last_result": " ".join(_result(last)[:RESULT_CHARACTERS].split()),
    }
    written = " ".join(f'{name}="{escape(value)}"' for name, value in attributes.items())
    return f"<heartbeat {written}/>"


def _result(last: Run | None) -> str:
    if not last:
        return "none"
    if last.status is not Status.SUCCEEDED:
        return f"{last.status}: {last.error or last.reason}"
    return "HEARTBEAT_OK" if last.quiet else last.output
