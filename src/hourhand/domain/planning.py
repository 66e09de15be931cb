"""Which of a task's due times run, which were missed, and when it is next due."""

from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from hourhand.domain.task import NO_BOUNDS, State, Task
from hourhand.i18n import _
from hourhand.schedule.duration import Duration, format_duration
from hourhand.schedule.instants import to_instant
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.zones import load_zone

GRACE = timedelta(minutes=5)
LATE = timedelta(minutes=1)
CHAT_WAIT = timedelta(minutes=5)
DAY = timedelta(days=1)


class Timing(BaseModel, frozen=True):
    """All that planning needs. Tasks that share one are planned once."""

    schedule: Schedule
    bounds: Bounds = NO_BOUNDS
    timezone: str
    catch_up: bool = False
    catch_up_within: Duration | None = None

    @classmethod
    def of(cls, task: Task) -> "Timing":
        return cls.model_construct(**{name: getattr(task, name) for name in cls.model_fields})

    @property
    def once(self) -> bool:
        return self.schedule.kind == "at"

    def timetable(self, task_id: int) -> Timetable:
        return Timetable(self.schedule, self.bounds, load_zone(self.timezone), task_id)

    def why_closed(self, now: datetime) -> str | None:
        """Why the bounds let no trigger URL or upstream start the task now."""
        return self.timetable(0).why_out_of_bounds(to_instant(now))

    def is_rare(self, now: datetime) -> bool:
        """Daily or less often, so that losing one occurrence is worth telling."""
        gap = self.timetable(0).shortest_gap(now)
        return self.once if gap is None else gap >= DAY

    def runs_when_late_by(self, lateness: timedelta) -> bool:
        within = self.catch_up_within
        return lateness < GRACE or (self.catch_up and (within is None or lateness <= within))


class Missed(NamedTuple):
    first: datetime
    last: datetime
    times: int


class Plan(NamedTuple):
    missed: Missed | None
    due: datetime | None
    next_at: datetime | None


def plan(timing: Timing, task_id: int, first: datetime, now: datetime, *, on: bool = True) -> Plan:
    """Account for every occurrence from `first` to `now`. With scheduling off, all are missed."""
    timetable = timing.timetable(task_id)
    count, before_newest, newest = 1, first, first
    next_at = timetable.next_after(first)
    if next_at is not None and next_at <= now:
        later = timetable.span(next_at, now)
        count, before_newest, newest = 1 + later.count, later.before_last or first, later.last
        next_at = timetable.next_after(newest)
    if not (on and timing.runs_when_late_by(now - newest)):
        return Plan(Missed(first, newest, count), None, next_at)
    return Plan(Missed(first, before_newest, count - 1) if count > 1 else None, newest, next_at)


def lateness(due: datetime | None, started: datetime | None) -> timedelta | None:
    """In whole minutes, if it is enough to mention."""
    return (started - due) // LATE * LATE or None if due and started and started > due else None


def titled(name: str, late_by: timedelta | None) -> str:
    """A result's title. The text of a late one stays as it is, so this is what says so."""
    return _("{name} ({time} late)", name=name, time=format_duration(late_by)) if late_by else name


def state_at_rest(
    timing: Timing, next_at: datetime | None, fired: int, one_shot: State = State.EXPIRED
) -> State:
    """The state of an active task with no run in progress. `one_shot` is how its only run went."""
    if timing.bounds.max_runs is not None and fired >= timing.bounds.max_runs and not timing.once:
        return State.COMPLETED
    if next_at is not None or timing.schedule.kind == "manual":
        return State.ACTIVE
    return one_shot if timing.once else State.EXPIRED
