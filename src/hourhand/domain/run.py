"""A row of the ledger: what became of a due time, or of a request to run."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field, computed_field

from hourhand.domain.outcome import Reason, Status, Usage
from hourhand.domain.values import Id, Paging, Record
from hourhand.i18n import _, ngettext

# In the order that they are claimed: in a busy chat, a person goes first.
RunKind = Literal["message", "reminder", "script", "agent"]
DeliveryStatus = Literal["pending", "sent", "failed"]


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    RETRY = "retry"
    TEST = "test"
    URL = "url"
    UPSTREAM = "upstream"
    MESSAGE = "message"


UNPROMPTED = (Trigger.SCHEDULE, Trigger.URL, Trigger.UPSTREAM)
"""Runs that a task's bounds apply to."""


class Delivery(Record):
    id: Id
    run_id: Id | None
    channel: str
    type: str
    status: DeliveryStatus
    attempts: int
    error: str | None
    next_attempt_at: datetime | None
    sent_at: datetime | None


class Run(Record):
    id: Id
    task_id: Id | None
    task_name: str | None = None
    kind: RunKind
    trigger: Trigger
    attempt: int
    occurrences: int
    """How many due times the row accounts for: 0 for a manual run or a retry, n for n missed."""
    scheduled_for: datetime | None
    missed_until: datetime | None
    """The last of the missed due times; `scheduled_for` is the first."""
    late: bool
    revision: int | None
    created_at: datetime
    not_before: datetime | None
    """When a queued retry may start."""
    started_at: datetime | None
    finished_at: datetime | None
    status: Status
    reason: Reason | None
    quiet: bool
    output: str
    error: str | None
    exit_code: int | None
    warnings: tuple[str, ...] = ()
    chat_id: Id | None
    model: str | None
    usage: Usage
    deliveries: tuple[Delivery, ...] = ()

    owner_id: int = Field(exclude=True)
    detail: str | None = Field(None, exclude=True)
    """The particulars of a skip."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def explanation(self) -> str | None:
        """The reason, as a sentence."""
        if self.reason is Reason.MISSED:
            return missed_times(self.occurrences)
        return self.detail or (explain(self.reason) if self.reason else None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def undelivered(self) -> bool:
        return any(delivery.status != "sent" for delivery in self.deliveries)


class RunFilter(Paging):
    task_id: Id | None = None
    kind: Literal["reminder", "script", "agent"] | None = None
    status: Status | None = None
    undelivered: bool = False


class Output(Record):
    """The part of a run's output that came after a cursor."""

    text: str
    cursor: int
    run: Run


def missed_times(count: int) -> str:
    return ngettext(
        "{count} due time passed while Hourhand was off or asleep.",
        "{count} due times passed while Hourhand was off or asleep.",
        count,
    )


def explain(reason: Reason) -> str:
    return {
        Reason.MISSED: _("Hourhand was off or asleep."),
        Reason.OVERLAP: _("The previous run, or the chat, was still busy."),
        Reason.GATE: _("The gate found nothing new."),
        Reason.UPSTREAM: _("An upstream result was missing or too old."),
        Reason.BUDGET: _("A budget is used up."),
        Reason.SETTLED: _("Nothing to check: the agent is settled."),
        Reason.IDLE: _("Nothing to check: nothing is open."),
        Reason.AGENT_STOPPED: _("The agent is stopped."),
        Reason.EXIT_CODE: _("The script ended with an error."),
        Reason.TIMEOUT: _("It ran past its timeout."),
        Reason.GATE_FAILED: _("The gate script failed."),
        Reason.NO_SANDBOX: _("No sandbox is available."),
        Reason.NO_MODEL: _("No model is set up."),
        Reason.MODEL_AUTH: _("The model's provider refused the key."),
        Reason.MODEL_REJECTED: _("The model's provider refused the request."),
        Reason.MODEL_RATE_LIMITED: _("The model's provider is limiting requests."),
        Reason.MODEL_UNAVAILABLE: _("The model could not be reached."),
        Reason.EMPTY_REPLY: _("The model's reply was empty."),
        Reason.CUT_OFF: _("The model's reply was cut off."),
        Reason.RUN_CAP: _("It reached its cap on requests or tokens."),
        Reason.TOOL_REFUSED: _("It needed a tool that was not granted."),
        Reason.REPORTED: _("The agent reported that it could not do the job."),
        Reason.AGENT_MISSING: _("The CLI agent is not installed."),
        Reason.AGENT_SIGNED_OUT: _("The CLI agent is signed out."),
        Reason.AGENT_CRASHED: _("The CLI agent stopped unexpectedly."),
        Reason.SETUP: _("Something that the task needs is missing or not allowed."),
        Reason.INTERNAL: _("Hourhand hit an error of its own."),
        Reason.CANCELLED: _("It was cancelled."),
        Reason.SHUTDOWN: _("The server shut down during the run."),
        Reason.CRASH: _("The server stopped unexpectedly during the run."),
    }[reason]
