"""What ran and what is coming, for a page of tasks, over the seven days around today."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import NamedTuple

from hourhand.domain.account import Actor
from hourhand.domain.planning import Timing
from hourhand.domain.task import Task, TaskFilter
from hourhand.schedule.zones import load_zone
from hourhand.service.part import Part
from hourhand.store import tasks, week

DAYS_BEFORE, DAYS = 3, 7
CLOSEST = timedelta(minutes=59)


class Lane(NamedTuple):
    task: Task
    ran: list[week.Ran]
    coming: list[datetime]
    """At most one an hour."""
    cut_at: datetime | None
    """It ran before this too, more often than is shown."""


class Week(NamedTuple):
    midnights: list[datetime]
    """Where each day starts, and where the last one ends."""
    lanes: list[Lane]
    next_cursor: str | None


class Weeks(Part):
    def around_today(self, actor: Actor, wanted: TaskFilter) -> Week:
        zone = load_zone(actor.user.timezone)
        with self._reading(actor) as tx:
            first = tx.now.astimezone(zone).date() - timedelta(DAYS_BEFORE)
            days = [datetime.combine(first + timedelta(n), time(), zone) for n in range(DAYS + 1)]
            page = tasks.listed(tx, actor.id, wanted)
            ran = [week.ran_since(tx, task.id, days[0]) for task in page.items]
        lanes = [
            Lane(task, past, list(_coming(task, days[-1])), _cut_at(past))
            for task, past in zip(page.items, ran, strict=True)
        ]
        return Week(days, lanes, page.next_cursor)


def _cut_at(ran: list[week.Ran]) -> datetime | None:
    return min(one.at for one in ran) if sum(one.runs for one in ran) == week.MOST_RUNS else None


def _coming(task: Task, end: datetime) -> Iterator[datetime]:
    if not (first := task.next_run_at):
        return
    timetable, most = Timing.of(task).timetable(task.id), task.bounds.max_runs
    at: datetime | None = first
    while at and at < end:
        if most and task.fired + timetable.span(first, at).count > most:
            return
        yield at
        at = timetable.next_after(at + CLOSEST)
