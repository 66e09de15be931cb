"""Turning due times into rows of the ledger, a batch at a time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from hourhand.domain.outcome import Reason, Status
from hourhand.domain.planning import CHAT_WAIT, Missed, Plan, Timing, plan, state_at_rest
from hourhand.domain.run import Trigger
from hourhand.domain.task import State
from hourhand.store import bulk, finish, notices, switches
from hourhand.store import tasks as stored
from hourhand.store.mail import Mail
from hourhand.store.tables import OCCUPYING, runs, tasks
from hourhand.store.transaction import Row, Tx
from hourhand.store.types import Instant, from_micros

BATCH = 1000

_NOW = sa.bindparam("now", type_=Instant)
_DUE = sa.select(
    tasks.c.id,
    tasks.c.owner_id,
    tasks.c.kind,
    tasks.c.chat_id,
    tasks.c.fired,
    tasks.c.timing,
    tasks.c.routing,
    sa.type_coerce(tasks.c.next_run_at, sa.BigInteger),
).where(tasks.c.next_run_at <= _NOW)
_DUE_FIRST = _DUE.order_by(tasks.c.next_run_at, tasks.c.id).limit(BATCH)
_DUE_AMONG = _DUE.where(bulk.among(tasks.c.id))
_UNFINISHED = sa.select(runs.c.id, runs.c.task_id, runs.c.attempt, runs.c.status).where(
    OCCUPYING, bulk.among(runs.c.task_id)
)
_BUSY_CHATS = sa.select(runs.c.chat_id).where(
    bulk.among(runs.c.chat_id), runs.c.finished_at.is_(None), runs.c.not_before.is_(None)
)


def _recording(varying: tuple[str, ...], **values: Any) -> sa.Executable:
    """Insert a run for each given row, which is a task's id and then the `varying` columns."""
    source, (task_id, *cells) = bulk.given(tasks.c.id, *(runs.c[name] for name in varying))
    copied = {name: tasks.c[name] for name in ("owner_id", "workspace_id", "revision", "kind")}
    fixed = {"task_id": tasks.c.id, "trigger": Trigger.SCHEDULE, "created_at": _NOW}
    columns = copied | fixed | values | dict(zip(varying, cells, strict=True))
    selected = [sa.type_coerce(value, runs.c[name].type) for name, value in columns.items()]
    rows = sa.select(*selected).select_from(source.join(tasks, tasks.c.id == task_id))
    return runs.insert().from_select(list(columns), rows).returning(runs.c.task_id, runs.c.id)


_SKIP = _recording(
    ("scheduled_for", "missed_until", "occurrences", "reason"),
    status=Status.SKIPPED,
    finished_at=_NOW,
)
_QUEUE = _recording(
    ("scheduled_for", "give_up_at"),
    status=Status.QUEUED,
    occurrences=1,
    chat_id=tasks.c.chat_id,
    node=tasks.c.node,
)
_REMIND = _recording(
    ("scheduled_for",),
    status=Status.SUCCEEDED,
    occurrences=1,
    started_at=_NOW,
    finished_at=_NOW,
    output=tasks.c.reminder,
)
__, (_id, _next_at, _reminded) = bulk.given(tasks.c.id, tasks.c.next_run_at, tasks.c.fired)
_ADVANCE = (
    tasks.update()
    .where(tasks.c.id == _id)
    .values(
        next_run_at=_next_at,
        fired=tasks.c.fired + _reminded,
        succeeded=tasks.c.succeeded + _reminded,
    )
)


def dispatch(tx: Tx) -> int:
    """Account for the batch of tasks that has been due longest. Gives its size."""
    return _record(tx, _DUE_FIRST, on=True) if switches.scheduling_on(tx) else 0


def account_for(tx: Tx, task_ids: Sequence[int]) -> None:
    """Before due times are moved, so that an edit in the same instant cannot lose one."""
    for ids in bulk.chunks(task_ids):
        _record(tx, _DUE_AMONG, on=switches.scheduling_on(tx), ids=ids)


def _record(tx: Tx, query: sa.Executable, *, on: bool, **values: Any) -> int:
    due = tx.all(query, now=tx.now, **values)
    working = [row.id for row in due if row[2] != "reminder"]
    unfinished = tx.all(_UNFINISHED, ids=working) if working else ()
    # After a sleep, a retry that is still waiting gives way to the occurrence that has come.
    if stale := [run.id for run in unfinished if run.attempt > 1 and run.status == Status.QUEUED]:
        finish.stop(tx, runs.c.id.in_(stale))
        return _record(tx, query, on=on, **values)
    if due:
        _Batch(tx, due, {run.task_id for run in unfinished}, on=on).record()
    return len(due)


class _Batch:
    def __init__(self, tx: Tx, due: Sequence[Row], busy_tasks: set[int], *, on: bool) -> None:
        self.tx, self.due, self.on = tx, due, on
        self.mail = Mail(tx)
        self.plans: dict[tuple[str, str, int], tuple[Timing, Plan]] = {}
        self.missed: list[tuple[Any, ...]] = []
        self.overlapped: list[tuple[Any, ...]] = []
        self.queued: list[tuple[Any, ...]] = []
        self.reminded: list[tuple[Any, ...]] = []
        self.audiences: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        self.advanced: list[tuple[Any, ...]] = []
        self.ended: list[tuple[int, State]] = []
        self.worth_telling: set[int] = set()
        self.busy_tasks = busy_tasks
        self.busy_chats: set[int] = set()
        self.promised_chats: set[int | None] = set()

    def record(self) -> None:
        tx = self.tx
        if chat_ids := [row[3] for row in self.due if row[3]]:
            self.busy_chats = set(tx.scalars(_BUSY_CHATS, ids=chat_ids))
        for row in self.due:
            self._decide(*row)
        self._write()
        for owner_id in {row[1] for row in self.due}:
            tx.announce("runs", owner_id)

    def _decide(
        self,
        task_id: int,
        owner_id: int,
        kind: str,
        chat_id: int | None,
        fired: int,
        stored_timing: str,
        routing: str,
        first: int,
    ) -> None:
        key = (stored_timing, routing, first)
        planned = self.plans.get(key) or self._plan(task_id, *key)
        if planned is None:
            return
        timing, (missed, due, next_at) = planned
        if missed:
            self._skip(self.missed, task_id, timing, missed, Reason.MISSED)
        reminded = int(due is not None and kind == "reminder")
        if reminded:
            self.reminded.append((task_id, due))
            self.audiences[owner_id, routing].append(task_id)
        elif due:
            self._queue(task_id, chat_id, timing, due)
        if (next_at is None or timing.bounds.max_runs) and task_id not in self.busy_tasks:
            one_shot = State.COMPLETED if reminded else State.EXPIRED
            state = state_at_rest(timing, next_at, fired + reminded, one_shot)
            if state is not State.ACTIVE:
                next_at = None
                self.ended.append((task_id, state))
        self.advanced.append((task_id, next_at, reminded))

    def _plan(
        self, task_id: int, stored_timing: str, routing: str, first: int
    ) -> tuple[Timing, Plan] | None:
        try:
            timing = stored.timing_from(stored_timing)
            stored.routing_from(routing)
            planned = timing, plan(timing, task_id, from_micros(first), self.tx.now, on=self.on)
        except Exception as error:  # noqa: BLE001 - one bad task must not stop the rest
            task = stored.get(self.tx, None, task_id)
            with notices.to_owner(self.tx, task.owner_id):
                notices.disable(self.tx, self.mail, task, stored.fault_of(error))
            return None
        if not timing.bounds.jitter:
            self.plans[stored_timing, routing, first] = planned
        return planned

    def _queue(self, task_id: int, chat_id: int | None, timing: Timing, due: datetime) -> None:
        chat_busy = chat_id in self.busy_chats and not timing.once
        if task_id in self.busy_tasks or (chat_busy and not timing.catch_up):
            self._skip(self.overlapped, task_id, timing, Missed(due, due, 1), Reason.OVERLAP)
            return
        # Tasks that are due together in an idle chat take turns, or one would lose every time.
        waits = chat_busy or (chat_id and chat_id in self.promised_chats and not timing.once)
        self.queued.append((task_id, due, self.tx.now + CHAT_WAIT if waits else None))
        self.busy_tasks.add(task_id)
        self.promised_chats.add(chat_id)

    def _skip(
        self,
        rows: list[tuple[Any, ...]],
        task_id: int,
        timing: Timing,
        lost: Missed,
        reason: Reason,
    ) -> None:
        last = lost.last if reason is Reason.MISSED else None
        rows.append((task_id, lost.first, last, lost.times, reason))
        if self.tx.remember(("rare", timing), lambda: timing.is_rare(self.tx.now)):
            self.worth_telling.add(task_id)

    def _write(self) -> None:
        tx = self.tx
        losers = stored.load(tx, self.worth_telling)
        for rows in (self.missed, self.overlapped):
            run_ids = self._insert(_SKIP, rows)
            for task_id, first, last, times, reason in rows:
                if task := losers.get(task_id):
                    lost = Missed(first, last or first, times)
                    notices.lost(tx, self.mail, task, run_ids[task_id], lost, reason)
        if self._insert(_QUEUE, self.queued):
            tx.announce("queued")
        run_ids = self._insert(_REMIND, self.reminded)
        for (owner_id, routing), ids in self.audiences.items():
            self.mail.results(owner_id, stored.routing_from(routing), [run_ids[id] for id in ids])
        tx.execute(_ADVANCE, rows=bulk.encode(self.advanced))
        tx.update_all(tasks, ("state",), self.ended)
        self.mail.post()

    def _insert(self, statement: sa.Executable, rows: bulk.Rows) -> dict[int, int]:
        """The new runs' ids, by task."""
        if not rows:
            return {}
        inserted = self.tx.all(statement, rows=bulk.encode(rows), now=self.tx.now)
        return {task_id: run_id for task_id, run_id in inserted}  # noqa: C416
