"""Everything in the database that waits for a time of day."""

from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from hourhand.domain.job import Ending
from hourhand.domain.outcome import Reason, skipped
from hourhand.store import finish
from hourhand.store.tables import RUNNING, inbox, runs, settings, tasks
from hourhand.store.transaction import Tx


class Timers(NamedTuple):
    """The earliest of each."""

    occurrence: datetime | None
    """None too while scheduling is off."""
    retry: datetime | None
    wait_for_chat: datetime | None
    inbox_return: datetime | None


def _earliest(column: sa.Column[Any], *more: Any) -> Any:
    return sa.select(sa.func.min(column)).where(column.is_not(None), *more).scalar_subquery()


_OFF = sa.exists().where(settings.c.name == "scheduling", settings.c.value == "off")
_TIMERS = sa.select(
    sa.case((~_OFF, _earliest(tasks.c.next_run_at))),
    _earliest(runs.c.not_before),
    _earliest(runs.c.give_up_at),
    _earliest(inbox.c.remind_at),
)


def read(tx: Tx) -> Timers:
    return Timers(*tx.all(_TIMERS)[0])


def release_retries(tx: Tx) -> None:
    tx.execute(runs.update().where(runs.c.not_before <= tx.now).values(not_before=None))
    tx.announce("queued")


def end_waits(tx: Tx) -> None:
    """An occurrence whose pinned chat is still busy at the end of its wait is skipped."""
    other = runs.alias("other")
    busy = sa.exists().where(RUNNING, other.c.chat_id == runs.c.chat_id)
    over = runs.c.give_up_at <= tx.now
    late = tx.scalars(sa.select(runs.c.id).where(over, busy))
    finish.finish(tx, [Ending(run_id, skipped(Reason.OVERLAP)) for run_id in late])
    tx.execute(runs.update().where(over).values(give_up_at=None))
