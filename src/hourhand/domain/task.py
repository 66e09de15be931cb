"""The one task model, for REST, forms, tools, files and the CLI."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal

from pydantic import Field, computed_field

from hourhand.domain.action import Action, Kind, Prompt
from hourhand.domain.budget import Budget
from hourhand.domain.outcome import Status
from hourhand.domain.values import Id, Input, Line, OptionalText, Paging, Record, Several, Slug
from hourhand.schedule.describe import describe
from hourhand.schedule.duration import Duration
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.zones import ZoneName

MAIN_AGENT = "main"
MAX_BATCH = 10_000
NO_BOUNDS = Bounds()
DEFAULT_TIMEOUTS = {"agent": timedelta(minutes=30), "script": timedelta(minutes=5)}


class State(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    DISABLED = "disabled"
    COMPLETED = "completed"
    FAILED = "failed"
    EXPIRED = "expired"


CURRENT = (State.ACTIVE, State.PAUSED, State.DISABLED)
FINISHED = (State.COMPLETED, State.FAILED, State.EXPIRED)


class Role(StrEnum):
    """Why a task exists."""

    ORDINARY = "ordinary"
    HEARTBEAT = "heartbeat"
    CHILD = "child"
    FOLLOW_UP = "follow_up"


class TaskSpec(Input):
    name: Line
    key: Line | None = None
    """Creating with a key that is in use returns the existing task."""
    agent: Slug = MAIN_AGENT
    timezone: ZoneName | None = None
    """An IANA zone, or `local` to follow the machine. By default its creator's."""
    schedule: Schedule
    bounds: Bounds = NO_BOUNDS
    action: Action
    channels: Several[Slug] | None = None
    """By default its owner's, and the inbox for a reminder or script. Empty means only recorded."""
    failure_channels: Several[Slug] | None = None
    notify: bool = True
    """Raise a system notification on success. Failures always notify."""
    catch_up: bool | None = None
    """Run the newest missed occurrence however late. The default depends on the schedule."""
    catch_up_within: Duration | None = None
    timeout: Duration | None = None
    retries: int = Field(0, ge=0, le=10)
    """Further attempts after any failure. Passing model errors are retried regardless."""
    retry_interrupted: bool = False
    budget: Budget | None = None
    node: Slug | None = None
    """Run only on a node with this label."""

    @property
    def prompt(self) -> Prompt | None:
        return self.action if isinstance(self.action, Prompt) else None


class NewTask(TaskSpec):
    paused: bool = False


class Batch(Input):
    tasks: list[NewTask] = Field(min_length=1, max_length=MAX_BATCH)


class Glance(Record):
    """One mark in a task's strip of recent outcomes."""

    id: Id
    status: Status


class Task(TaskSpec):
    """A saved task. Its spec's defaults are filled in."""

    model_config = Record.model_config | {"extra": "ignore"}

    id: Id
    timezone: str
    channels: tuple[str, ...]
    catch_up: bool
    role: Role = Role.ORDINARY
    parent_id: Id | None = None
    state: State
    state_reason: str | None = None
    next_run_at: datetime | None = None
    revision: int = 1
    succeeded: int = 0
    failed: int = 0
    recent: tuple[Glance, ...] = ()
    """Newest first."""
    has_trigger: bool = False
    created_at: datetime
    updated_at: datetime

    owner_id: int = Field(exclude=True)
    workspace_id: int = Field(exclude=True)
    payer_id: int | None = Field(None, exclude=True)
    """The task whose budget a child task spends from."""
    depth: int = Field(0, exclude=True)
    fired: int = Field(0, exclude=True)
    """Scheduled runs so far, towards `bounds.max_runs`."""
    failure_streak: int = Field(0, exclude=True)
    troubled: bool = Field(False, exclude=True)
    """An incident is open, so the next success has a recovery to announce."""
    gate_digest: str | None = Field(None, exclude=True)
    unreadable: str | None = Field(None, exclude=True)
    """Why the stored spec cannot be read; the spec's fields are then stand-ins."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def description(self) -> str:
        return describe(self.schedule, self.bounds, self.timezone)


StateFilter = Literal[
    "current", "active", "paused", "disabled", "finished", "completed", "failed", "expired"
]


class TaskFilter(Paging):
    agent: Slug | None = None
    kind: Kind | None = None
    state: StateFilter | None = None
    q: OptionalText | None = None
    """Part of the name, in any case."""
