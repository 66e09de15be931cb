"""Pausing, resuming and rescheduling tasks, without losing or repeating a due time."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from hourhand.domain.planning import Timing, state_at_rest
from hourhand.domain.run import Trigger
from hourhand.domain.task import State, Task
from hourhand.i18n import _
from hourhand.store import bulk, dispatch, finish, notices, queue, tasks
from hourhand.store.mail import Mail
from hourhand.store.tables import OCCUPYING, QUEUED, runs
from hourhand.store.tables import tasks as table
from hourhand.store.transaction import Tx

_STANDING = ("state", "state_reason", "next_run_at")
_last_time = (
    sa.select(sa.func.coalesce(runs.c.missed_until, runs.c.scheduled_for))
    .where(runs.c.task_id == table.c.id, runs.c.scheduled_for.is_not(None))
    .order_by(runs.c.scheduled_for.desc())
    .limit(1)
)
_LAST_TIMES = sa.select(table.c.id, _last_time.scalar_subquery()).where(bulk.among(table.c.id))


def up_to_date(tx: Tx, some: Sequence[Task]) -> list[Task]:
    """The tasks once whatever is due has been accounted for. Call before moving due times."""
    due = [task.id for task in some if task.next_run_at and task.next_run_at <= tx.now]
    dispatch.account_for(tx, due)
    reloaded = tasks.load(tx, due)
    return [reloaded.get(task.id, task) for task in some]


def pause(tx: Tx, some: Sequence[Task], reason: str | None = None) -> None:
    going = [task for task in up_to_date(tx, some) if task.state in (State.ACTIVE, State.DISABLED)]
    tasks.change_all(tx, _STANDING, [(task, State.PAUSED, reason, None) for task in going])
    drop_retries(tx, going)


def disable(tx: Tx, some: Sequence[Task], reason: str) -> None:
    going = [task for task in up_to_date(tx, some) if task.state in (State.ACTIVE, State.PAUSED)]
    mail = Mail(tx)
    for task in going:
        notices.disable(tx, mail, task, reason)
    mail.post()
    drop_retries(tx, going)


def drop_retries(tx: Tx, some: Sequence[Task]) -> None:
    for ids in bulk.chunks([task.id for task in some]):
        finish.stop(tx, runs.c.task_id.in_(ids), runs.c.trigger == Trigger.RETRY, QUEUED, OCCUPYING)


def activate(tx: Tx, some: Sequence[Task]) -> list[State]:
    """Make each due at its first time from now, or finished if it has none left."""
    last_times = {
        task_id: at
        for ids in bulk.chunks([task.id for task in some])
        for task_id, at in tx.all(_LAST_TIMES, ids=ids)
    }
    # The last time is later than now only if the clock has been set back.
    plans = [_from(tx, task, max(tx.now, last_times[task.id] or tx.now)) for task in some]
    rows = [
        (task, state, _lapsed(task, state), at)
        for task, (state, at) in zip(some, plans, strict=True)
    ]
    tasks.change_all(tx, _STANDING, rows)
    return [state for state, __ in plans]


def _lapsed(task: Task, state: State) -> str | None:
    resting = task.state in (State.PAUSED, State.DISABLED)
    return (
        _("Its last time passed while it was paused.")
        if resting and state is State.EXPIRED
        else None
    )


def _from(tx: Tx, task: Task, after: datetime) -> tuple[State, datetime | None]:
    timing = Timing.of(task)
    next_at = timing.timetable(task.id).next_after(after)
    one_shot = State.EXPIRED if next_at else finish.one_shot_state(tx, task)
    if (state := state_at_rest(timing, next_at, task.fired, one_shot)) is State.ACTIVE:
        return state, next_at
    return State.ACTIVE if queue.occupying(tx, task.id) else state, None


def follow_the_machine(tx: Tx) -> None:
    """After the machine's zone has changed. What is due already keeps its time."""
    local = (table.c.next_run_at > tx.now, table.c.timing.contains('"timezone":"local"'))
    found = tasks.load(tx, tx.scalars(sa.select(table.c.id).where(*local))).values()
    activate(tx, [task for task in found if not task.unreadable])
