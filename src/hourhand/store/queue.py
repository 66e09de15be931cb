"""Runs that wait for a worker, and the claiming of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.job import Job, Request
from hourhand.domain.outcome import Reason, Status
from hourhand.domain.run import RunKind, Trigger
from hourhand.domain.task import Task
from hourhand.store import accounts, bulk, chats, switches
from hourhand.store import tasks as stored
from hourhand.store.tables import (
    OCCUPYING,
    QUEUED,
    RUNNING,
    UNSUCCESSFUL,
    runs,
    task_links,
    tasks,
    users,
)
from hourhand.store.transaction import Row, Tx
from hourhand.store.types import Instant

KINDS: tuple[RunKind, ...] = get_args(RunKind)
ASKED_FOR = (Trigger.MANUAL, Trigger.TEST, Trigger.MESSAGE)

_NOW = sa.bindparam("now", type_=Instant)
_other = runs.alias("other")
_WAITING = sa.select(
    users.c.id,
    *(
        sa.exists().where(QUEUED, runs.c.kind == kind, runs.c.owner_id == users.c.id)
        for kind in KINDS
    ),
).where(~users.c.disabled)
_STARTABLE = (
    sa.select(
        *(runs.c[name] for name in ("id", "kind", "trigger", "scheduled_for", "request")),
        *(runs.c[name] for name in ("owner_id", "task_id", "chat_id")),
    )
    .where(
        QUEUED,
        runs.c.kind == sa.bindparam("kind"),
        runs.c.owner_id == sa.bindparam("owner_id"),
        runs.c.not_before.is_(None),
        runs.c.node.is_(None) | bulk.among(runs.c.node, "labels"),
        sa.bindparam("on", type_=sa.Boolean) | runs.c.trigger.in_(ASKED_FOR),
        ~sa.exists().where(RUNNING, _other.c.chat_id == runs.c.chat_id),
        ~sa.exists().where(
            _other.c.task_id == runs.c.task_id,
            _other.c.finished_at.is_(None),
            _other.c.started_at.is_not(None),
        ),
        # After downtime a whole chain catches up at once, and must still go in order.
        ~sa.exists().where(
            task_links.c.task_id == runs.c.task_id,
            _other.c.task_id == task_links.c.upstream_id,
            _other.c.finished_at.is_(None),
            _other.c.created_at <= runs.c.created_at,
            _other.c.trigger == Trigger.SCHEDULE,
            _other.c.node.is_(None) | _other.c.started_at.is_not(None),
        ),
    )
    .order_by(runs.c.id)
    .limit(sa.bindparam("most"))
)
_revision = sa.select(tasks.c.revision).where(tasks.c.id == runs.c.task_id).scalar_subquery()
_START = (
    runs.update()
    .where(bulk.among(runs.c.id))
    .values(status=Status.RUNNING, started_at=_NOW, node_id=sa.bindparam("by"), revision=_revision)
    .values(give_up_at=None)
)
_OCCUPYING = sa.select(runs.c.id, runs.c.status, runs.c.not_before).where(
    OCCUPYING, runs.c.task_id == sa.bindparam("task_id")
)


def add(tx: Tx, owner: User, kind: RunKind, trigger: Trigger, **values: Any) -> int:
    values.setdefault("status", Status.QUEUED)
    owned = {"owner_id": owner.id, "workspace_id": owner.workspace_id}
    run_id = tx.insert(runs, kind=kind, trigger=trigger, **owned, **values)
    tx.announce("queued")
    tx.announce("runs", owner.id, run_id)
    return run_id


def add_for(tx: Tx, task: Task, trigger: Trigger, **values: Any) -> int:
    place = tx.first(sa.select(tasks.c.chat_id, tasks.c.node).where(tasks.c.id == task.id))
    assert place
    values = place._asdict() | {"task_id": task.id, "revision": task.revision} | values
    return add(tx, accounts.user(tx, task.owner_id), task.action.kind, trigger, **values)


def request(tx: Tx, task: Task, trigger: Trigger, body: str | None = None) -> int:
    """Run a task outside its schedule. While it is busy that is a recorded skip."""
    busy = occupying(tx, task.id)
    if busy and busy.not_before and trigger is Trigger.MANUAL:
        tx.update(runs, busy.id, not_before=None)
        tx.announce("queued")
        return int(busy.id)
    if busy:
        skip = {"status": Status.SKIPPED, "reason": Reason.OVERLAP, "finished_at": tx.now}
        return add_for(tx, task, trigger, chat_id=None, **skip)
    return add_for(
        tx, task, trigger, request=Request(text=body).model_dump_json() if body else None
    )


def occupying(tx: Tx, task_id: int) -> Row | None:
    """The task's queued or running run, tests aside."""
    return tx.first(_OCCUPYING, task_id=task_id)


def requested_since(tx: Tx, task_id: int, trigger: Trigger, since: datetime, most: int) -> int:
    latest = (
        sa.select(runs.c.trigger, runs.c.created_at)
        .where(runs.c.task_id == task_id)
        .order_by(runs.c.id.desc())
        .limit(most + 100)
        .subquery()
    )
    return tx.count(latest, latest.c.trigger == trigger, latest.c.created_at > since)


def count_queued(tx: Tx, owner_id: int, trigger: Trigger) -> int:
    return tx.count(
        runs, QUEUED, UNSUCCESSFUL, runs.c.owner_id == owner_id, runs.c.trigger == trigger
    )


def claim(
    tx: Tx,
    node_id: int,
    labels: Sequence[str],
    capacity: Mapping[RunKind, int],
    working: Mapping[RunKind, Counter[int]],
) -> list[Job]:
    """Start as many runs as there are free slots. `working` counts this node's, by owner."""
    waiting = tx.all(_WAITING)
    chosen: list[Row] = []
    taken: set[tuple[str, int]] = set()
    for position, kind in enumerate(KINDS, start=1):
        free = capacity[kind] - working[kind].total()
        owners = [row[0] for row in waiting if row[position]] if free > 0 else []
        lines = {owner: _startable(tx, kind, owner, labels, free, taken) for owner in owners}
        keep_one = len(waiting) > 1 and capacity[kind] > 1
        chosen += _share(lines, working[kind].copy(), free, keep_one=keep_one)
    if not chosen:
        return []
    tx.execute(_START, ids=[row.id for row in chosen], now=tx.now, by=node_id)
    loaded = stored.load(tx, [row.task_id for row in chosen if row.task_id])
    for row in chosen:
        tx.announce("runs", row.owner_id)
        if row.kind == "message":
            chats.bring_forward(tx, row.owner_id, row.chat_id, row.id)
    return [_job(tx, row, loaded.get(row.task_id)) for row in chosen]


def _startable(
    tx: Tx, kind: RunKind, owner: int, labels: Sequence[str], most: int, taken: set[tuple[str, int]]
) -> list[Row]:
    """One owner's next runs, no two of one task or chat."""
    on = tx.remember("scheduling", lambda: switches.scheduling_on(tx))
    rows = tx.all(_STARTABLE, kind=kind, owner_id=owner, labels=labels, on=on, most=most)
    line = []
    for row in rows:
        needs = {need for need in (("task", row.task_id), ("chat", row.chat_id)) if need[1]}
        if not needs & taken:
            line.append(row)
            taken |= needs
    return line


def _share(
    lines: dict[int, list[Row]], working: Counter[int], free: int, *, keep_one: bool
) -> list[Row]:
    """Each slot goes to whoever has fewest. With `keep_one`, the last only to someone with none."""
    chosen: list[Row] = []
    while len(chosen) < free and (owners := [owner for owner, line in lines.items() if line]):
        owner = min(owners, key=lambda owner: (working[owner], lines[owner][0].id))
        if keep_one and len(chosen) == free - 1 and working[owner]:
            break
        chosen.append(lines[owner].pop(0))
        working[owner] += 1
    return chosen


def _job(tx: Tx, row: Row, task: Task | None) -> Job:
    owner, asked = accounts.user(tx, row.owner_id), Request.stored(row.request)
    return Job(
        row.id, row.kind, Trigger(row.trigger), row.scheduled_for, row.chat_id, owner, task, asked
    )


def held_by(tx: Tx, node_id: int) -> dict[int, bool]:
    """The node's running runs, and whether each has been asked to stop."""
    held = sa.select(runs.c.id, runs.c.cancelling).where(RUNNING, runs.c.node_id == node_id)
    return {row.id: row.cancelling for row in tx.all(held)}
