"""Forgetting old history, a little at a time so that nothing waits on it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from hourhand.domain.outcome import Status
from hourhand.domain.run import Trigger
from hourhand.store import chats as stored_chats
from hourhand.store import erasing
from hourhand.store.tables import asks, chats, deliveries, inbox, runs, tokens
from hourhand.store.transaction import Tx

KEPT_PER_TASK = 20
BATCH = 500


class Sweep(NamedTuple):
    doomed: list[int]
    resume_after: int | None
    """None once the sweep has reached runs that are too young."""


def find_old_runs(tx: Tx, before: datetime, after_id: int) -> Sweep:
    """Each task keeps its last runs and its last success; anything undelivered or snoozed stays."""
    later = runs.alias("later")
    newer = sa.select(later.c.id).where(later.c.task_id == runs.c.task_id, later.c.id > runs.c.id)
    newer_success = newer.where(later.c.status == Status.SUCCEEDED, later.c.trigger != Trigger.TEST)
    superseded = newer.limit(1).offset(KEPT_PER_TASK - 1).scalar_subquery().is_not(None) & (
        (runs.c.status != Status.SUCCEEDED) | newer_success.exists()
    )
    undelivered = sa.exists().where(deliveries.c.run_id == runs.c.id, deliveries.c.status != "sent")
    snoozed = sa.exists().where(inbox.c.run_id == runs.c.id, inbox.c.remind_at.is_not(None))
    prunable = (
        (runs.c.finished_at < before)
        & (runs.c.task_id.is_(None) | superseded)
        & ~undelivered
        & ~snoozed
    )
    rows = tx.all(
        sa.select(runs.c.id, runs.c.created_at, prunable.label("prunable"))
        .where(runs.c.id > after_id)
        .order_by(runs.c.id)
        .limit(BATCH)
    )
    more = len(rows) == BATCH and any(row.created_at < before for row in rows)
    return Sweep([row.id for row in rows if row.prunable], rows[-1].id if more else None)


def delete_runs(tx: Tx, ids: Sequence[int]) -> list[int]:
    """Also the chats that they opened, unless pinned or talked in since. Gives those chats."""
    other = runs.alias("other")
    opened = sa.select(runs.c.chat_id).where(runs.c.id.in_(ids))
    untouched = tx.scalars(
        sa.select(chats.c.id).where(
            chats.c.id.in_(opened),
            chats.c.task_id.is_not(None),
            ~chats.c.pinned,
            ~chats.c.talked_in,
            ~sa.exists().where(other.c.chat_id == chats.c.id, other.c.id.not_in(ids)),
        )
    )
    erasing.delete_runs(tx, ids)
    stored_chats.delete(tx, untouched)
    return untouched


def delete_leftovers(tx: Tx, before: datetime) -> None:
    """What belongs to no run."""
    old_notices = (
        inbox.c.run_id.is_(None),
        inbox.c.updated_at < before,
        inbox.c.remind_at.is_(None),
    )
    tx.execute(inbox.delete().where(*old_notices))
    tx.execute(
        deliveries.delete().where(deliveries.c.run_id.is_(None), deliveries.c.sent_at < before)
    )
    done_with = (asks.c.state != "waiting") | (asks.c.kind == "proposal")
    tx.execute(asks.delete().where(asks.c.created_at < before, done_with))
    tx.execute(tokens.delete().where(tokens.c.expires_at < tx.now))
