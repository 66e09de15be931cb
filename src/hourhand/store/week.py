"""Where a task's newest runs fall in time."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from hourhand.domain.outcome import Status
from hourhand.store.tables import runs
from hourhand.store.transaction import Tx
from hourhand.store.types import from_micros, to_micros

MOST_RUNS = 600
HOUR = 3600 * 10**6

_at = sa.type_coerce(sa.func.coalesce(runs.c.scheduled_for, runs.c.created_at), sa.BigInteger)
_newest = (
    sa.select(runs.c.id, runs.c.status, _at.label("at"))
    .where(runs.c.task_id == sa.bindparam("task_id"), ~runs.c.hidden)
    .order_by(runs.c.id.desc())
    .limit(MOST_RUNS)
    .subquery()
)
_BY_HOUR = (
    sa.select(
        _newest.c.status, sa.func.min(_newest.c.at), sa.func.max(_newest.c.id), sa.func.count()
    )
    .where(_newest.c.at >= sa.bindparam("since"))
    .group_by(_newest.c.at // sa.literal_column(str(HOUR), sa.BigInteger), _newest.c.status)
)


class Ran(NamedTuple):
    """The runs of one status within one hour."""

    status: Status
    at: datetime
    run_id: int
    """The newest of them."""
    runs: int


def ran_since(tx: Tx, task_id: int, since: datetime) -> list[Ran]:
    """From the task's newest MOST_RUNS, so that the cost has a bound however often it fires."""
    rows = tx.all(_BY_HOUR, task_id=task_id, since=to_micros(since))
    return [Ran(Status(status), from_micros(at), run_id, n) for status, at, run_id, n in rows]
