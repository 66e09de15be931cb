"""Ending runs. The outcome, and all that follows from it, is written in one transaction."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from hourhand.domain.inbox import Routing
from hourhand.domain.job import Ending, Request, gate_digest
from hourhand.domain.outcome import Outcome, Reason, Status
from hourhand.domain.planning import Missed, Timing, state_at_rest
from hourhand.domain.retry import FAILURES_TO_DISABLE, counts_towards_disabling, run_retry_at
from hourhand.domain.run import UNPROMPTED, Trigger
from hourhand.domain.task import Role, State, Task
from hourhand.i18n import _
from hourhand.store import bulk, chats, notices, queue, spending, switches
from hourhand.store import runs as history
from hourhand.store import tasks as stored
from hourhand.store.mail import Mail
from hourhand.store.tables import runs, task_links, tasks
from hourhand.store.transaction import Row, Tx

_UNFINISHED = sa.select(
    *(runs.c[name] for name in ("id", "owner_id", "task_id", "chat_id", "kind", "trigger")),
    *(runs.c[name] for name in ("attempt", "scheduled_for", "started_at", "request")),
).where(bulk.among(runs.c.id), runs.c.finished_at.is_(None))
_STARTED_BY = sa.select(task_links.c.task_id).where(
    bulk.among(task_links.c.upstream_id), task_links.c.starts
)
_RUN_COLUMNS = (
    *("status", "reason", "quiet", "exit_code", "started_at", "finished_at"),
    *("warnings", "error", "output", "not_before", "give_up_at"),
)
_TASK_COLUMNS = ("fired", "succeeded", "failed", "failure_streak", "troubled", "gate_digest")


def finish(tx: Tx, endings: Sequence[Ending]) -> None:
    """A run that has ended already, or is gone, is left alone: that refuses a late result."""
    if not endings:
        return
    rows = {row.id: row for row in tx.all(_UNFINISHED, ids=[one.run_id for one in endings])}
    accepted = [(rows[one.run_id], _with_output(tx, one)) for one in endings if one.run_id in rows]
    if accepted:
        tx.update_all(runs, _RUN_COLUMNS, [_run_values(tx, *pair) for pair in accepted])
        history.drop_chunks(tx, list(rows))
        spending.release(tx, [row.id for row in rows.values() if row.kind in ("agent", "message")])
        _Aftermath(tx, stored.load(tx, {row.task_id for row in rows.values() if row.task_id})).of(
            accepted
        )


def stop(tx: Tx, *conditions: Any) -> None:
    """Cancel the unfinished runs that match: queued ones now, running ones through their node."""
    found = tx.all(
        sa.select(runs.c.id, runs.c.status).where(runs.c.finished_at.is_(None), *conditions)
    )
    cancelled = Outcome(Status.CANCELLED, Reason.CANCELLED)
    finish(tx, [Ending(row.id, cancelled) for row in found if row.status == Status.QUEUED])
    if running := [(row.id, True) for row in found if row.status == Status.RUNNING]:
        tx.update_all(runs, ("cancelling",), running)
        tx.announce("stop")


def one_shot_state(tx: Tx, task: Task) -> State:
    """How the last attempt at a one-shot's time went."""
    if task.schedule.kind != "at":
        return State.EXPIRED
    status = tx.scalar(
        sa.select(runs.c.status)
        .where(runs.c.task_id == task.id, runs.c.scheduled_for >= task.schedule.at)
        .where((runs.c.attempt == 1) | (runs.c.status != Status.SKIPPED))
        .order_by(runs.c.scheduled_for.desc(), runs.c.attempt.desc())
        .limit(1)
    )
    if status in (None, Status.SKIPPED):
        return State.EXPIRED
    return State.COMPLETED if status == Status.SUCCEEDED else State.FAILED


def _with_output(tx: Tx, ending: Ending) -> Ending:
    """A run that was stopped keeps what it had printed."""
    outcome = ending.outcome
    stopped = outcome.status in (Status.CANCELLED, Status.INTERRUPTED)
    if outcome.output or not (stopped or outcome.reason is Reason.TIMEOUT):
        return ending
    printed, __ = history.chunks_after(tx, ending.run_id, 0)
    return replace(ending, outcome=replace(outcome, output=printed))


def _run_values(tx: Tx, run: Row, ending: Ending) -> tuple[Any, ...]:
    outcome = ending.outcome
    started_at = ending.started_at or run.started_at
    return (
        run.id,
        *(outcome.status, outcome.reason, outcome.quiet, outcome.exit_code),
        *(started_at, max(tx.now, started_at or tx.now)),
        json.dumps(outcome.warnings) if outcome.warnings else None,
        *(outcome.error, outcome.output, None, None),
    )


class _Aftermath:
    def __init__(self, tx: Tx, loaded: dict[int, Task]) -> None:
        self.tx, self.tasks = tx, loaded
        self.mail = Mail(tx)
        self.results: defaultdict[tuple[int, Routing], list[int]] = defaultdict(list)
        self.changed: list[tuple[Any, ...]] = []
        self.ended: list[tuple[int, State, None]] = []
        self.to_disable: list[tuple[Task, Outcome]] = []
        self.with_results: list[int] = []

    def of(self, accepted: list[tuple[Row, Ending]]) -> None:
        tx = self.tx
        for run, ending in accepted:
            with notices.to_owner(tx, run.owner_id):
                self._one(run, ending)
            tx.announce("runs", run.owner_id)
        tx.update_all(tasks, _TASK_COLUMNS, self.changed)
        tx.update_all(tasks, ("state", "next_run_at"), self.ended)
        for task, outcome in self.to_disable:
            self._disable(task, outcome)
        for (owner_id, routing), run_ids in self.results.items():
            self.mail.results(owner_id, routing, run_ids)
        self._start_dependants()
        self.mail.post()

    def _one(self, run: Row, ending: Ending) -> None:
        task, outcome = self.tasks.get(run.task_id), ending.outcome
        if run.chat_id:
            chats.end_turn(
                self.tx, run.owner_id, run.chat_id, ending, news=run.trigger != Trigger.TEST
            )
        if run.trigger == Trigger.TEST:
            asked = Request.stored(run.request)
            if asked.deliver and _has_result(outcome) and (spec := asked.draft or task):
                self.results[run.owner_id, Routing.of(spec)].append(run.id)
        elif task:
            self._account(task, run, ending)

    def _account(self, task: Task, run: Row, ending: Ending) -> None:
        outcome = ending.outcome
        ok = outcome.status is Status.SUCCEEDED
        retry_at = self._retry(task, run, ending)
        troubled = self._tell(task, run, outcome, retrying=retry_at is not None)
        counted = counts_towards_disabling(task, outcome) and not retry_at
        streak = 0 if ok else task.failure_streak + counted
        if counted and streak >= FAILURES_TO_DISABLE:
            self.to_disable.append((task, outcome))
        fired = task.fired + (run.trigger in UNPROMPTED and outcome.status is not Status.SKIPPED)
        seen = ending.gate_output
        may_end = task.next_run_at is None or task.bounds.max_runs
        if task.state is State.ACTIVE and may_end and not (retry_at or task.unreadable):
            one_shot = one_shot_state(self.tx, task)
            state = state_at_rest(Timing.of(task), task.next_run_at, fired, one_shot)
            if state is not State.ACTIVE:
                self.ended.append((task.id, state, None))
        self.changed.append(
            (
                *(task.id, fired),
                *(task.succeeded + ok, task.failed + outcome.status.wrong, streak, troubled),
                gate_digest(seen) if ok and seen is not None else task.gate_digest,
            )
        )

    def _retry(self, task: Task, run: Row, ending: Ending) -> datetime | None:
        held = task.state in (State.PAUSED, State.DISABLED) and run.scheduled_for is not None
        # A beat's retry would be a skipped beat sent later, and the next beat sees the same things.
        if held or task.role is Role.HEARTBEAT:
            return None
        if at := run_retry_at(task, ending.outcome, run.attempt, self.tx.now):
            # A gate may report each piece of news only once, so the retry gets what it said.
            asked = Request.stored(run.request)
            asked = asked.model_copy(
                update={"gate_output": ending.gate_output or asked.gate_output}
            )
            again = {"scheduled_for": run.scheduled_for, "request": asked.model_dump_json()}
            queue.add_for(
                self.tx, task, Trigger.RETRY, attempt=run.attempt + 1, not_before=at, **again
            )
        return at

    def _tell(self, task: Task, run: Row, outcome: Outcome, *, retrying: bool) -> bool:
        """Gives whether an incident is open afterwards."""
        tx = self.tx
        if task.role is Role.CHILD and not retrying:
            chats.report_child(tx, task, outcome)
        if outcome.status is Status.SUCCEEDED:
            if _has_result(outcome):
                self.with_results.append(task.id)
                if not notices.is_monitor(task):
                    self.results[task.owner_id, Routing.of(task)].append(run.id)
            watching = notices.monitor(self.mail, task, run.id, outcome)
            return notices.recovery(self.mail, task, run.id, Reason) or watching
        if run.attempt > 1 and (not outcome.status.wrong or outcome.reason is Reason.BUDGET):
            notices.retry_lapsed(self.mail, task)
        if outcome.reason in (Reason.GATE, Reason.SETTLED, Reason.IDLE):
            spending.count_avoided(tx, task)
            return notices.recovery(self.mail, task, run.id, [Reason.GATE_FAILED])
        stranded = outcome.reason is Reason.AGENT_STOPPED and task.schedule.kind == "at"
        if outcome.reason and (outcome.reason in (Reason.UPSTREAM, Reason.OVERLAP) or stranded):
            if run.attempt == 1 and (due := run.scheduled_for) and Timing.of(task).is_rare(tx.now):
                notices.lost(tx, self.mail, task, run.id, Missed(due, due, 1), outcome.reason)
        # A budget has a notice of its own, which covers every run that it stops.
        elif outcome.status.wrong and outcome.reason is not Reason.BUDGET:
            notices.failure(self.mail, task, run.id, outcome, retrying=retrying)
            return True
        return task.troubled

    def _disable(self, task: Task, outcome: Outcome) -> None:
        if stored.get(self.tx, None, task.id).state is State.ACTIVE:
            with notices.to_owner(self.tx, task.owner_id):
                reason = _(
                    "It failed {count} times in a row. The last error: {error}",
                    count=FAILURES_TO_DISABLE,
                    error=(outcome.error or "")[:500],
                )
                notices.disable(self.tx, self.mail, task, reason)

    def _start_dependants(self) -> None:
        tx = self.tx
        ids = set(tx.scalars(_STARTED_BY, ids=self.with_results)) if self.with_results else ()
        if ids and switches.scheduling_on(tx):
            for task in stored.load(tx, ids).values():
                if task.state is State.ACTIVE and not Timing.of(task).why_closed(tx.now):
                    queue.request(tx, task, Trigger.UPSTREAM)


def _has_result(outcome: Outcome) -> bool:
    return outcome.status is Status.SUCCEEDED and not outcome.quiet
