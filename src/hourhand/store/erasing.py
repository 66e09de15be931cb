"""Removing tasks. A long history goes a batch at a time, so that nothing waits on it."""

from collections.abc import Sequence

import sqlalchemy as sa

from hourhand.store import bulk
from hourhand.store.tables import (
    UNFINISHED,
    UNSENT,
    chunks,
    deleted_tasks,
    deliveries,
    inbox,
    reservations,
    runs,
    task_links,
    tasks,
)
from hourhand.store.transaction import Tx

_LEFT_BEHIND = (
    sa.select(runs.c.id, runs.c.owner_id)
    .where(runs.c.task_id.in_(sa.select(deleted_tasks.c.task_id)))
    .limit(bulk.CHUNK)
)


def delete_tasks(tx: Tx, owner_id: int, ids: Sequence[int]) -> None:
    """Nothing of theirs runs or is sent after this. The chats that their runs opened stay."""
    for some in bulk.chunks(ids):
        unfinished = sa.select(runs.c.id).where(UNFINISHED, runs.c.task_id.in_(some))
        for table in (chunks, reservations):
            tx.execute(table.delete().where(table.c.run_id.in_(unfinished)))
        for table, *live in (
            (runs, runs.c.id.in_(unfinished.correlate(None))),
            (deliveries, UNSENT, deliveries.c.owner_id == owner_id),
            (inbox, inbox.c.remind_at.is_not(None)),
            (inbox, inbox.c.text.is_not(None)),
            (task_links,),
        ):
            tx.execute(table.delete().where(table.c.task_id.in_(some), *live))
        tx.execute(tasks.delete().where(tasks.c.id.in_(some)))
        tx.connection.execute(deleted_tasks.insert(), [{"task_id": one} for one in some])
    if erase_history(tx):
        tx.announce("deleted")
    tx.announce("stop")
    for topic in ("tasks", "runs", "inbox"):
        tx.announce(topic, owner_id)


def unerased(tx: Tx) -> bool:
    return tx.first(sa.select(deleted_tasks).limit(1)) is not None


def erase_history(tx: Tx) -> bool:
    """One batch of deleted tasks' runs. Gives whether there may be more."""
    rows = tx.all(_LEFT_BEHIND)
    delete_runs(tx, [row.id for row in rows])
    if len(rows) == bulk.CHUNK:
        return True
    tx.execute(deleted_tasks.delete())
    for owner_id in {row.owner_id for row in rows}:
        tx.announce("runs", owner_id)
        tx.announce("inbox", owner_id)
    return False


def delete_runs(tx: Tx, ids: Sequence[int]) -> None:
    """Finished ones, with their messages."""
    for table in (inbox, deliveries):
        tx.execute(table.delete().where(table.c.run_id.in_(ids)))
    tx.execute(runs.delete().where(runs.c.id.in_(ids)))
