"""An agent as its owner sees it, its heartbeat's settings, and the check of what is open."""

from datetime import datetime

from pydantic import Field

from hourhand.domain.chat import AgentSpec
from hourhand.domain.task import State
from hourhand.domain.values import Id, Input, Line, LongLine, OptionalText, Record
from hourhand.schedule.fields import ActiveHours, Interval


class HeartbeatSettings(Input):
    enabled: bool = False
    every: Interval = "30m"
    active_hours: ActiveHours | None = None
    """By default all day."""
    skip_settled: bool = True
    """Skip beats, with no model call, while the agent's declaration holds."""


class Heartbeat(Record):
    enabled: bool
    every: str | None
    """None if its task has been given a schedule that is not an interval."""
    active_hours: str | None
    skip_settled: bool
    task_id: Id | None
    """The task that beats. Its tools, model, gate, budget and channels are edited there."""
    next_run_at: datetime | None
    state_reason: str | None
    """Why the system turned it off."""


class NewAgent(AgentSpec):
    heartbeat: HeartbeatSettings = HeartbeatSettings()


class Agent(AgentSpec):
    model_config = Record.model_config | {"extra": "ignore"}

    id: Id
    home: str
    """Its folder, on the server."""
    chat_id: Id | None
    """Its standing chat, once it has had a heartbeat."""
    heartbeat: Heartbeat
    created_at: datetime


class Checklist(Input):
    text: OptionalText
    """The whole of HEARTBEAT.md."""


class Settling(Input):
    next: Line | None = None
    """When to be woken at the latest, such as 15:10, 2h or tomorrow 9am."""
    note: LongLine | None = None
    """Shown with the next beat."""


class Declared(Record):
    at: datetime
    next: datetime | None = None
    note: str | None = None


class OpenTask(Record):
    id: Id
    name: str
    state: State
    failing: bool = Field(validation_alias="troubled")
    state_reason: str | None
    next_run_at: datetime | None

    @property
    def healthy(self) -> bool:
        return not self.failing and self.state is not State.DISABLED


class OpenAsk(Record):
    id: Id
    text: str
    created_at: datetime


class Matter(Record):
    path: str
    state: str = ""
    next_step: str = ""
    waiting_for: str = ""
    promises: str = ""


class Memory(Record):
    path: str
    until: datetime


class Check(Record):
    """All that is open for an agent."""

    agent: str
    time: datetime
    children: list[OpenTask]
    child_results: int
    """Those that the agent has yet to be shown."""
    asks: list[OpenAsk]
    queued_messages: int
    tasks: list[OpenTask]
    """Those in trouble first, then the soonest."""
    checklist: list[str]
    matters: list[Matter]
    expired_memories: list[Memory]
    problems: list[str]
    changed_files: list[str]
    """Since the last declaration."""
    left_out: dict[str, int]
    """How many more there are, for each list that was cut."""
    declaration: Declared | None
    settled: bool
    """Whether the declaration still holds."""
    text: str = ""
    """All this as the agent reads it."""
