"""What a schedule will do, and what became of any one time."""

from datetime import datetime, timedelta

from pydantic import AwareDatetime, Field

from hourhand.domain.account import Actor
from hourhand.domain.outcome import Reason, Status
from hourhand.domain.planning import Timing
from hourhand.domain.run import Run
from hourhand.domain.task import NO_BOUNDS, State, Task
from hourhand.domain.values import Id, Input, Record
from hourhand.i18n import _, sentences
from hourhand.schedule.preview import Preview, preview
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.typed import parse_time
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import ZoneName, load_zone
from hourhand.service.part import Part
from hourhand.store import runs, spending, switches, tasks
from hourhand.store.transaction import Tx

TICK = timedelta(microseconds=1)


class PreviewRequest(Input):
    schedule: Schedule
    bounds: Bounds = NO_BOUNDS
    timezone: ZoneName | None = None
    after: AwareDatetime | None = None
    """Stands for now, and is exclusive."""
    count: int = Field(6, ge=1, le=1000)
    task_id: Id | None = None
    """A saved task, whose history gives the expected cost."""


class Forecast(Preview):
    cost_per_month: float | None = None


class Why(Record):
    time: datetime
    due: bool
    """Whether the time is, or was, an occurrence."""
    answer: str
    runs: list[Run] = Field(default_factory=list)


class Explanations(Part):
    def preview(self, actor: Actor, asked: PreviewRequest) -> Forecast:
        with self._reading(actor) as tx:
            now, usual = asked.after or tx.now, None
            if asked.task_id:
                usual = spending.usual_cost(tx, tasks.get(tx, actor.id, asked.task_id).id)
        zone = asked.timezone or actor.user.timezone
        seen = preview(asked.schedule, asked.bounds, zone, now, asked.count, asked.task_id or 0)
        cost = None if usual is None else usual * seen.runs_per_month
        return Forecast(**dict(seen), cost_per_month=cost)

    def why(self, actor: Actor, task_id: int, typed: str | None) -> Why:
        """A time typed to the minute stands for that minute. With none, the latest due time."""
        with self._reading(actor) as tx:
            task = tasks.get(tx, actor.id, task_id)
            if not typed:
                found = runs.around(tx, task.id, datetime.min.replace(tzinfo=tx.now.tzinfo), tx.now)
                if not found:
                    return Why(
                        time=tx.now,
                        due=False,
                        answer=sentences(_("No due time has been recorded yet."), _next(task)),
                    )
                return _recorded(
                    task, found[0].missed_until or found[0].scheduled_for or tx.now, found
                )
            first = parse_time(typed, tx.now, load_zone(task.timezone), past=True)
            whole_minute = not (first.second or first.microsecond)
            last = (
                first + timedelta(minutes=1 if whole_minute else 0, seconds=not whole_minute) - TICK
            )
            return _explain(tx, task, first, last)


def _explain(tx: Tx, task: Task, first: datetime, last: datetime) -> Why:
    timetable = Timing.of(task).timetable(task.id)
    upcoming = timetable.next_after(first - TICK)
    occurrence = upcoming if upcoming and upcoming <= last else None
    found = runs.around(tx, task.id, first, occurrence or last) or runs.around(
        tx, task.id, first, last
    )
    # A row of missed times spans the moments between them too.
    start = found[0].scheduled_for if found else None
    if start and (occurrence or start >= first):
        return _recorded(task, max(start, occurrence or start), found)
    if not occurrence:
        return Why(time=first, due=False, answer=sentences(timetable.why_not(first), _next(task)))
    return Why(time=occurrence, due=occurrence > tx.now, answer=_unrecorded(tx, task, occurrence))


def _recorded(task: Task, time: datetime, attempts: list[Run]) -> Why:
    run = attempts[-1]
    values = {"time": _local(task, time), "id": run.id}
    answer = {
        Status.QUEUED: _("It was due at {time}, and run {id} is waiting to start.", **values),
        Status.RUNNING: _("It was due at {time}, and run {id} is in progress.", **values),
        Status.SUCCEEDED: _("It was due at {time}, and run {id} succeeded.", **values),
        Status.FAILED: _("It was due at {time}, and run {id} failed.", **values),
        Status.SKIPPED: _("It was due at {time}, and was skipped (run {id}).", **values),
        Status.CANCELLED: _("It was due at {time}, and run {id} was cancelled.", **values),
        Status.INTERRUPTED: _("It was due at {time}, and run {id} was interrupted.", **values),
    }[run.status]
    more = [
        run.explanation if run.reason is not Reason.CANCELLED else None,
        _("It started late.") if run.late else None,
        _("It had nothing to report, so nothing was sent.") if run.quiet else None,
        _("Its message has not been delivered.") if run.undelivered else None,
    ]
    return Why(time=time, due=True, answer=sentences(answer, *more), runs=attempts)


def _unrecorded(tx: Tx, task: Task, time: datetime) -> str:
    if time <= task.created_at:
        return _("The task did not exist yet at {time}.", time=_local(task, time))
    pending = task.next_run_at is not None and task.next_run_at <= time
    if pending and not switches.scheduling_on(tx):
        return _("Scheduling is off. The time counts as missed unless it is turned on by then.")
    if pending:
        return _("It is due at {time}.", time=_local(task, time))
    if time > tx.now:
        return sentences(_("It is on the schedule, but will not run."), _next(task))
    return _(
        "It is on the schedule as it is now, but nothing was due then: the task was paused, "
        "disabled or finished, or had another schedule, or that history has been pruned."
    )


def _next(task: Task) -> str:
    if task.next_run_at:
        return _("It is next due at {time}.", time=_local(task, task.next_run_at))
    if task.state is State.PAUSED:
        return _("The task is paused.")
    if task.state is State.DISABLED:
        return _("The task is disabled: {reason}", reason=task.state_reason)
    return task.state_reason or _("It has no more due times.")


def _local(task: Task, time: datetime) -> str:
    return format_local(time, load_zone(task.timezone))
