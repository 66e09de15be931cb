"""Figures about the whole install, for status, health and metrics."""

import sqlalchemy as sa

from hourhand.store.tables import UNFINISHED, runs, tasks
from hourhand.store.transaction import Tx


def tasks_by_state(tx: Tx, owner_id: int | None = None) -> dict[str, int]:
    mine = [tasks.c.owner_id == owner_id] if owner_id else []
    query = sa.select(tasks.c.state, sa.func.count()).where(*mine).group_by(tasks.c.state)
    return {state: count for state, count in tx.all(query)}  # noqa: C416


def unfinished_runs(tx: Tx, owner_id: int | None = None) -> dict[str, int]:
    """By status."""
    rows = tx.all(
        sa.select(runs.c.owner_id, runs.c.status, sa.func.count())
        .where(runs.c.id.in_(sa.select(runs.c.id).where(UNFINISHED).correlate(None)))
        .group_by(runs.c.owner_id, runs.c.status)
    )
    totals = {"queued": 0, "running": 0}
    for owner, status, count in rows:
        totals[status] += count if owner_id in (None, owner) else 0
    return totals
