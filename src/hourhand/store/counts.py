"""Figures about the whole install, for status, health and metrics."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from hourhand.domain.outcome import Status
from hourhand.domain.task import State
from hourhand.store.tables import UNFINISHED, UNSENT, audit, deliveries, runs, tasks
from hourhand.store.transaction import Row, Tx

FAILURES_IN_A_ROW = 3

_UNFINISHED = runs.c.id.in_(sa.select(runs.c.id).where(UNFINISHED).correlate(None))


def tasks_by_state(tx: Tx, owner_id: int | None = None) -> dict[str, int]:
    mine = [tasks.c.owner_id == owner_id] if owner_id else []
    query = sa.select(tasks.c.state, sa.func.count()).where(*mine).group_by(tasks.c.state)
    return {state: count for state, count in tx.all(query)}  # noqa: C416


def unfinished_runs(tx: Tx, owner_id: int | None = None) -> dict[str, int]:
    """By status."""
    rows = tx.all(
        sa.select(runs.c.owner_id, runs.c.status, sa.func.count())
        .where(_UNFINISHED)
        .group_by(runs.c.owner_id, runs.c.status)
    )
    totals = {"queued": 0, "running": 0}
    for owner, status, count in rows:
        totals[status] += count if owner_id in (None, owner) else 0
    return totals


def queue_depths(tx: Tx) -> dict[tuple[str, str], int]:
    """By kind and status."""
    keys = (runs.c.kind, runs.c.status)
    rows = tx.all(sa.select(*keys, sa.func.count()).where(_UNFINISHED).group_by(*keys))
    return {(kind, status): count for kind, status, count in rows}


def next_due(tx: Tx) -> datetime | None:
    due = tasks.c.next_run_at
    earliest: datetime | None = tx.scalar(sa.select(sa.func.min(due)).where(due.is_not(None)))
    return earliest


def latest_record(tx: Tx) -> datetime | None:
    """What the clock said when the last run or change was written."""
    lasts = (
        sa.select(one.c.created_at).order_by(one.c.id.desc()).limit(1) for one in (runs, audit)
    )
    return max(filter(None, map(tx.scalar, lasts)), default=None)


def database_time(tx: Tx) -> datetime:
    """PostgreSQL's clock."""
    now: datetime = tx.scalar(sa.select(sa.func.clock_timestamp()))
    return now


def undelivered(tx: Tx) -> Sequence[Row]:
    """By owner, channel and status; `error` is one of theirs, if any has been tried."""
    keys = (deliveries.c.owner_id, deliveries.c.channel, deliveries.c.status)
    figures = (sa.func.count().label("messages"), sa.func.max(deliveries.c.error).label("error"))
    return tx.all(sa.select(*keys, *figures).where(UNSENT).group_by(*keys))


def ailing_tasks(tx: Tx) -> Sequence[Row]:
    """Those that are disabled, or active with nothing but failures in their last runs."""
    latest = (
        sa.select(runs.c.status)
        .where(runs.c.task_id == tasks.c.id, runs.c.status.in_((Status.SUCCEEDED, Status.FAILED)))
        .order_by(runs.c.id.desc())
        .limit(1)
    )
    failing = (
        latest.offset(n).scalar_subquery() == Status.FAILED for n in range(FAILURES_IN_A_ROW)
    )
    keeps_failing = sa.and_(
        tasks.c.state == State.ACTIVE, tasks.c.failed >= FAILURES_IN_A_ROW, *failing
    )
    columns = (tasks.c[name] for name in ("id", "owner_id", "name", "state", "state_reason"))
    ailing = (tasks.c.state == State.DISABLED) | keeps_failing
    return tx.all(sa.select(*columns).where(ailing).order_by(tasks.c.id))


def models_in_use(tx: Tx, owner_id: int) -> list[tuple[str, str | None]]:
    """The agent and model of the owner's active agent tasks. No model means the agent's own."""
    if tx.connection.dialect.name == "postgresql":
        model = "CAST(spec AS json) #>> '{action,model}'"
    else:
        model = "json_extract(spec, '$.action.model')"
    mine = (tasks.c.owner_id == owner_id, tasks.c.kind == "agent", tasks.c.state == State.ACTIVE)
    query = sa.select(tasks.c.agent, sa.literal_column(model, sa.Text)).where(*mine).distinct()
    return [(agent, name) for agent, name in tx.all(query)]


def damage(tx: Tx) -> str | None:
    """What is wrong with a SQLite file's pages and indexes. More thorough than a start's check."""
    verdict: str = tx.scalar(sa.text("PRAGMA integrity_check(1)"))
    return None if verdict == "ok" else " ".join(verdict.split())
