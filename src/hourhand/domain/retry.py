"""When a failed run or delivery is tried again."""

from datetime import datetime, timedelta

from hourhand.domain.outcome import Outcome, Reason, Status
from hourhand.domain.task import Task

RUN_WAITS = (30, 60, 300)
DELIVERY_WAITS = (3, 10, 30, 60, 120, 300, 900, 1800, 3600, 7200, 14_400, 28_800, 86_400)
LONGEST_WAIT = 86_400
FAILURES_TO_DISABLE = 10


def run_retry_at(task: Task, outcome: Outcome, attempt: int, now: datetime) -> datetime | None:
    if attempt > _retries_allowed(task, outcome):
        return None
    wait = 0 if outcome.status is Status.INTERRUPTED else RUN_WAITS[min(attempt, 3) - 1]
    at = _after(now, wait, outcome.retry_after)
    return at if task.next_run_at is None or at < task.next_run_at else None


def _retries_allowed(task: Task, outcome: Outcome) -> int:
    if outcome.status is Status.INTERRUPTED:
        return len(RUN_WAITS) if task.retry_interrupted else 0
    if outcome.status is not Status.FAILED or outcome.reason is Reason.BUDGET:
        return 0
    if outcome.reason and outcome.reason.passing and not outcome.acted:
        return max(len(RUN_WAITS), task.retries)
    return task.retries


def delivery_retry_at(attempts: int, retry_after: float | None, now: datetime) -> datetime | None:
    if attempts > len(DELIVERY_WAITS):
        return None
    return _after(now, DELIVERY_WAITS[attempts - 1], retry_after)


def _after(now: datetime, wait: float, asked: float | None) -> datetime:
    return now + timedelta(seconds=min(max(wait, asked or 0), LONGEST_WAIT))


def counts_towards_disabling(task: Task, outcome: Outcome) -> bool:
    """A failing script is doing its job; a provider's or a gate's trouble is not the agent's."""
    return (
        task.action.kind == "agent"
        and outcome.status is Status.FAILED
        and outcome.reason not in (Reason.GATE_FAILED, Reason.BUDGET)
        and not (outcome.reason and outcome.reason.passing)
    )
