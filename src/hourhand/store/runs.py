"""Reading the ledger."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import sqlalchemy as sa

from hourhand.domain.outcome import Status
from hourhand.domain.planning import lateness
from hourhand.domain.run import Delivery, Run, RunFilter, Trigger
from hourhand.domain.values import Page
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.store import bulk, paging
from hourhand.store.tables import UNSENT, UNSUCCESSFUL, chunks, deliveries, runs, tasks
from hourhand.store.transaction import Row, Tx

_NAME = sa.select(tasks.c.name).where(tasks.c.id == runs.c.task_id).scalar_subquery()
_RUNS = sa.select(*(c for c in runs.c if c.name != "request"), _NAME.label("task_name"))
_BY_IDS = _RUNS.where(bulk.among(runs.c.id))
DELIVERY_COLUMNS = [deliveries.c[name] for name in Delivery.model_fields]
_DELIVERIES = (
    sa.select(*DELIVERY_COLUMNS).where(bulk.among(deliveries.c.run_id)).order_by(deliveries.c.id)
)
_CHUNKS = (
    sa.select(chunks.c.id, chunks.c.text)
    .where(chunks.c.run_id == sa.bindparam("run_id"), chunks.c.id > sa.bindparam("after"))
    .order_by(chunks.c.id)
)
_DROP_CHUNKS = chunks.delete().where(bulk.among(chunks.c.run_id))
_STATUS = sa.select(runs.c.status).where(runs.c.id == sa.bindparam("id"))


def is_running(tx: Tx, run_id: int) -> bool:
    return bool(tx.scalar(_STATUS, id=run_id) == Status.RUNNING)


def set_chat(tx: Tx, run_id: int, chat_id: int) -> None:
    tx.update(runs, run_id, chat_id=chat_id)


def get(tx: Tx, owner_id: int, run_id: int) -> Run:
    run = load(tx, [run_id]).get(run_id)
    if run is None or run.owner_id != owner_id:
        raise NotFound(_("There is no such run."))
    return run


def load(tx: Tx, ids: Collection[int]) -> dict[int, Run]:
    return {run.id: run for run in _runs(tx, tx.all(_BY_IDS, ids=list(ids)))}


def listed(tx: Tx, owner_id: int, wanted: RunFilter) -> Page[Run]:
    """A task's runs are those of its owner, so the caller checks whose the task is."""
    scope = runs.c.task_id == wanted.task_id if wanted.task_id else runs.c.owner_id == owner_id
    query = _RUNS.where(
        scope,
        runs.c.kind != "message",
        ~runs.c.hidden,
        *paging.matching(runs, kind=wanted.kind, status=wanted.status),
    )
    if wanted.status not in (None, Status.SUCCEEDED):
        query = query.where(UNSUCCESSFUL)
    if wanted.undelivered:
        unsent = sa.select(deliveries.c.run_id).where(UNSENT, deliveries.c.owner_id == owner_id)
        query = query.where(runs.c.id.in_(unsent))
    return paging.page(tx, query, [runs.c.id], wanted, partial(_runs, tx), _size)


def around(tx: Tx, task_id: int, first: datetime, last: datetime) -> list[Run]:
    """The attempts at the newest occurrence up to `last`, if its row reaches back to `first`."""
    of_task = runs.c.task_id == task_id
    newest = sa.select(sa.func.max(runs.c.scheduled_for)).where(
        of_task, runs.c.scheduled_for <= last
    )
    query = _RUNS.where(
        of_task, runs.c.scheduled_for == tx.scalar(newest), runs.c.scheduled_for <= last
    )
    found = _runs(tx, tx.all(query.order_by(runs.c.attempt)))
    reach = (found[0].missed_until or found[0].scheduled_for) if found else None
    return found if reach and reach >= first else []


def latest(tx: Tx, task_id: int, *conditions: Any) -> Run | None:
    """The task's newest run that matches, tests aside."""
    query = _RUNS.where(runs.c.task_id == task_id, runs.c.trigger != Trigger.TEST, *conditions)
    return next(iter(_runs(tx, tx.all(query.order_by(runs.c.id.desc()).limit(1)))), None)


def latest_result(tx: Tx, task_id: int, *, spoken: bool = False) -> Run | None:
    """Its newest success; with `spoken`, the newest that was not quiet."""
    loud = [~runs.c.quiet] if spoken else []
    return latest(tx, task_id, runs.c.status == Status.SUCCEEDED, *loud)


def unfinished_in(tx: Tx, chat_id: int) -> list[Run]:
    query = _RUNS.where(runs.c.chat_id == chat_id, runs.c.finished_at.is_(None))
    return _runs(tx, tx.all(query.order_by(runs.c.id)))


def add_chunks(tx: Tx, printed: Sequence[tuple[int, int, str]]) -> None:
    """Live output, as (owner's id, run's id, text). It is dropped when the run ends."""
    if not printed:
        return
    ids = [run_id for __, run_id, ___ in printed]
    live = set(
        tx.scalars(sa.select(runs.c.id).where(runs.c.id.in_(ids), runs.c.finished_at.is_(None)))
    )
    tx.insert_all(chunks, ("run_id", "text"), [row[1:] for row in printed if row[1] in live])
    for owner_id, run_id, __ in printed:
        tx.announce("output", owner_id, run_id)


def drop_chunks(tx: Tx, run_ids: Sequence[int]) -> None:
    tx.execute(_DROP_CHUNKS, ids=run_ids)


def chunks_after(tx: Tx, run_id: int, cursor: int) -> tuple[str, int]:
    rows = tx.all(_CHUNKS, run_id=run_id, after=cursor)
    return "".join(row.text for row in rows), rows[-1].id if rows else cursor


def _size(row: Row) -> int:
    return len(row.output) + len(row.error or "")


def _runs(tx: Tx, rows: Sequence[Row]) -> list[Run]:
    sent: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    for delivery in tx.all(_DELIVERIES, ids=[row.id for row in rows]) if rows else ():
        sent[delivery.run_id].append(delivery._asdict())
    return [_run(row._asdict(), sent[row.id]) for row in rows]


def _run(stored: dict[str, Any], sent: list[dict[str, Any]]) -> Run:
    due, started = stored["scheduled_for"], stored["started_at"]
    usage = ("input_tokens", "output_tokens", "cache_read_tokens", "cost")
    stored["usage"] = {name: stored[name] for name in usage}
    stored["late"] = bool(stored["occurrences"] and lateness(due, started))
    stored["warnings"] = json.loads(stored["warnings"]) if stored["warnings"] else ()
    stored["deliveries"] = sent
    if stored["status"] == Status.SKIPPED:
        stored["detail"], stored["error"] = stored["error"], None
    return Run.model_validate(stored)
