"""Pausing, resuming and rescheduling tasks, without losing or repeating a due time."""

from datetime import datetime

import sqlalchemy as sa

from hourhand.domain.planning import Timing, state_at_rest
from hourhand.domain.run import Trigger
from hourhand.domain.task import State, Task
from hourhand.store import dispatch, finish, notices, queue, tasks
from hourhand.store.mail import Mail
from hourhand.store.tables import QUEUED, runs
from hourhand.store.tables import tasks as table
from hourhand.store.transaction import Tx


def up_to_date(tx: Tx, task: Task) -> Task:
    """The task once whatever is due has been accounted for. Call before moving its due time."""
    if task.next_run_at is None or task.next_run_at > tx.now:
        return task
    dispatch.account_for(tx, task.id)
    return tasks.get(tx, None, task.id)


def pause(tx: Tx, task: Task) -> None:
    if (task := up_to_date(tx, task)).state in (State.ACTIVE, State.DISABLED):
        tasks.change(tx, task, state=State.PAUSED, state_reason=None, next_run_at=None)
        drop_retry(tx, task)


def disable(tx: Tx, task: Task, reason: str) -> None:
    if (task := up_to_date(tx, task)).state in (State.ACTIVE, State.PAUSED):
        mail = Mail(tx)
        notices.disable(tx, mail, task, reason)
        mail.post()
        drop_retry(tx, task)


def drop_retry(tx: Tx, task: Task) -> None:
    finish.stop(tx, runs.c.task_id == task.id, runs.c.trigger == Trigger.RETRY, QUEUED)


def activate(tx: Tx, task: Task) -> State:
    """Make it due at its first time from now, or finished if it has none left."""
    timing = Timing.of(task)
    next_at = timing.timetable(task.id).next_after(max(tx.now, _accounted_until(tx, task)))
    state = state_at_rest(timing, next_at, task.fired, finish.one_shot_state(tx, task))
    if state is not State.ACTIVE:
        next_at = None
        if queue.occupying(tx, task.id):
            state = State.ACTIVE
    tasks.change(tx, task, state=state, state_reason=None, next_run_at=next_at)
    return state


def follow_the_machine(tx: Tx) -> None:
    """After the machine's zone has changed. What is due already keeps its time."""
    local = (table.c.next_run_at > tx.now, table.c.timing.contains('"timezone":"local"'))
    for task in tasks.load(tx, tx.scalars(sa.select(table.c.id).where(*local))).values():
        if not task.unreadable:
            activate(tx, task)


def _accounted_until(tx: Tx, task: Task) -> datetime:
    """Later than now only if the clock has been set back."""
    last = tx.first(
        sa.select(runs.c.scheduled_for, runs.c.missed_until)
        .where(runs.c.task_id == task.id, runs.c.scheduled_for.is_not(None))
        .order_by(runs.c.scheduled_for.desc())
        .limit(1)
    )
    return (last.missed_until or last.scheduled_for) if last else tx.now
