"""Deliveries on their way. Each channel of each owner is a lane of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from hourhand.domain.message import Receipt
from hourhand.domain.retry import delivery_retry_at
from hourhand.domain.run import Delivery
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.store import bulk, nodes, notices
from hourhand.store.mail import Mail, Notice
from hourhand.store.runs import DELIVERY_COLUMNS
from hourhand.store.tables import PENDING, UNSENT, deliveries, runs, tasks
from hourhand.store.transaction import Row, Tx
from hourhand.store.types import Instant

ATTEMPTS_BEFORE_REPORT = 4


class Lane(NamedTuple):
    owner_id: int
    channel: str


@dataclass(frozen=True, slots=True)
class Attempt:
    id: int
    earlier_attempts: int
    receipt: Receipt


_NOW = sa.bindparam("now", type_=Instant)
_IN_LANE = (
    PENDING,
    deliveries.c.owner_id == sa.bindparam("owner"),
    deliveries.c.channel == sa.bindparam("lane"),
)
_LANES = (
    sa.select(
        deliveries.c.owner_id, deliveries.c.channel, sa.func.min(deliveries.c.next_attempt_at)
    )
    .where(PENDING, deliveries.c.next_attempt_at.is_not(None))
    .group_by(deliveries.c.owner_id, deliveries.c.channel)
)
_due = (
    sa.select(deliveries.c.id)
    .where(*_IN_LANE, deliveries.c.next_attempt_at <= _NOW)
    .order_by(deliveries.c.next_attempt_at, deliveries.c.id)
    .limit(sa.bindparam("most"))
)
_TAKE = (
    deliveries.update()
    .where(deliveries.c.id.in_(_due.correlate(None)))
    .values(next_attempt_at=None, node_id=sa.bindparam("by"))
    .returning(deliveries.c.id)
)
_PARCELS = (
    sa.select(
        *(
            deliveries.c[name]
            for name in ("id", "type", "attempts", "parts_sent", "task_id", "run_id")
        ),
        sa.func.coalesce(deliveries.c.title, tasks.c.name, "Hourhand").label("title"),
        sa.case((deliveries.c.title.is_(None), runs.c.started_at)).label("result_started_at"),
        sa.func.coalesce(deliveries.c.text, runs.c.output, "").label("text"),
        (deliveries.c.text.is_(None) & (runs.c.kind == "agent")).label("markdown"),
        *(tasks.c.name.label("task_name"), tasks.c.key, runs.c.kind),
        *(runs.c[name] for name in ("status", "reason", "trigger", "scheduled_for", "finished_at")),
    )
    .outerjoin(runs, runs.c.id == deliveries.c.run_id)
    .outerjoin(tasks, tasks.c.id == deliveries.c.task_id)
    .where(bulk.among(deliveries.c.id))
    .order_by(deliveries.c.id)
)
_STILL_HELD = sa.select(deliveries.c.id).where(
    bulk.among(deliveries.c.id), deliveries.c.node_id == sa.bindparam("by")
)
_RECORDED = ("status", "attempts", "parts_sent", "next_attempt_at", "sent_at", "error", "node_id")


def lanes(tx: Tx) -> dict[Lane, datetime]:
    """When each lane next has something to send."""
    return {Lane(owner_id, channel): at for owner_id, channel, at in tx.all(_LANES)}


def take(tx: Tx, lane: Lane, node_id: int, most: int) -> Sequence[Row]:
    ids = tx.scalars(
        _TAKE, owner=lane.owner_id, lane=lane.channel, now=tx.now, most=most, by=node_id
    )
    return tx.all(_PARCELS, ids=ids) if ids else ()


def hold(tx: Tx, lane: Lane, until: datetime) -> None:
    waiting = deliveries.update().where(*_IN_LANE, deliveries.c.next_attempt_at < until)
    tx.execute(waiting.values(next_attempt_at=until), owner=lane.owner_id, lane=lane.channel)


def hurry(tx: Tx, lane: Lane) -> None:
    """The channel works again, or has been changed: what is backing off need wait no longer."""
    waiting = deliveries.update().where(*_IN_LANE, deliveries.c.next_attempt_at > tx.now)
    tx.execute(waiting.values(next_attempt_at=tx.now), owner=lane.owner_id, lane=lane.channel)
    tx.announce("deliveries", lane.owner_id)


def record(tx: Tx, lane: Lane, node_id: int, attempts: Sequence[Attempt]) -> None:
    if not attempts:
        return
    held = set(tx.scalars(_STILL_HELD, ids=[attempt.id for attempt in attempts], by=node_id))
    rows = [_recorded(tx, attempt) for attempt in attempts if attempt.id in held]
    tx.update_all(deliveries, _RECORDED, rows)
    tx.announce("runs", lane.owner_id)
    _report(tx, lane, attempts)
    if asked := max(attempt.receipt.retry_after or 0 for attempt in attempts):
        hold(tx, lane, delivery_retry_at(1, asked, tx.now) or tx.now)


def _recorded(tx: Tx, attempt: Attempt) -> tuple[Any, ...]:
    receipt, attempts = attempt.receipt, attempt.earlier_attempts + 1
    if receipt.sent:
        return (attempt.id, "sent", attempts, receipt.parts_sent, None, tx.now, None, None)
    at = None if receipt.permanent else delivery_retry_at(attempts, receipt.retry_after, tx.now)
    status = "pending" if at else "failed"
    return (attempt.id, status, attempts, receipt.parts_sent, at, None, receipt.error, None)


def _report(tx: Tx, lane: Lane, attempts: Sequence[Attempt]) -> None:
    """A dead channel is reported in the inbox alone, since that is what still works."""
    mail, cause = Mail(tx), f"channel:{lane.channel}"
    dead = [
        one.receipt
        for one in attempts
        if not one.receipt.sent
        and (one.receipt.permanent or one.earlier_attempts + 1 >= ATTEMPTS_BEFORE_REPORT)
    ]
    with notices.to_owner(tx, lane.owner_id):
        if dead:
            title = _("Messages are not reaching {channel}", channel=lane.channel)
            mail.incident(cause, Notice(lane.owner_id, "failure", title, dead[-1].error or ""))
        elif any(one.receipt.sent for one in attempts) and mail.clear(
            mail.open_incidents(lane.owner_id, [cause])
        ):
            title = _("{name} recovered", name=lane.channel)
            mail.notice(Notice(lane.owner_id, "recovery", title, _("Messages are arriving again.")))
            hurry(tx, lane)
    mail.post()


def reclaim(tx: Tx, *, of: tuple[Lane, int] | None = None) -> None:
    """Put back sends whose outcome is unknown: those of lost nodes, or `of` a lane and node."""
    taken = deliveries.update().where(PENDING, deliveries.c.node_id.is_not(None))
    if of:
        lane, node_id = of
        mine = (deliveries.c.owner_id == lane.owner_id, deliveries.c.channel == lane.channel)
        taken = taken.where(*mine, deliveries.c.node_id == node_id)
    else:
        taken = taken.where(nodes.is_gone(deliveries.c.node_id))
    if tx.execute(taken.values(node_id=None, next_attempt_at=tx.now)).rowcount:
        tx.announce("deliveries")


def get(tx: Tx, owner_id: int, delivery_id: int) -> Delivery:
    mine = (deliveries.c.id == delivery_id, deliveries.c.owner_id == owner_id)
    if row := tx.first(sa.select(*DELIVERY_COLUMNS).where(*mine)):
        return Delivery.model_validate(row._asdict())
    raise NotFound(_("There is no such delivery."))


def resend(tx: Tx, owner_id: int, delivery: Delivery) -> Delivery:
    """One that had arrived is sent anew, with a new id, so that the receiver does not drop it."""
    tx.announce("deliveries", owner_id)
    tx.announce("runs", owner_id, delivery.run_id)
    this = deliveries.c.id == delivery.id
    if delivery.status == "sent":
        copied = (
            "owner_id",
            "workspace_id",
            "task_id",
            "run_id",
            "channel",
            "type",
            "title",
            "text",
        )
        row = tx.first(sa.select(*(deliveries.c[name] for name in copied)).where(this))
        assert row
        return get(tx, owner_id, tx.insert(deliveries, next_attempt_at=tx.now, **row._asdict()))
    idle = deliveries.update().where(this, deliveries.c.node_id.is_(None))
    tx.execute(idle.values(status="pending", next_attempt_at=tx.now))
    return get(tx, owner_id, delivery.id)


def count_unsent(tx: Tx, owner_id: int | None = None) -> int:
    mine = [deliveries.c.owner_id == owner_id] if owner_id else []
    return tx.count(deliveries, UNSENT, *mine)
