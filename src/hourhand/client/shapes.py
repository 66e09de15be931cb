"""What the server answers with. Ids are strings, and instants are RFC 3339 in UTC."""

from typing import Any, Generic, Literal, TypedDict, TypeVar

T = TypeVar("T")

State = Literal["active", "paused", "disabled", "completed", "failed", "expired"]
Status = Literal["queued", "running", "succeeded", "failed", "skipped", "cancelled", "interrupted"]


class Page(TypedDict, Generic[T]):
    items: list[T]
    next_cursor: str | None


class Budget(TypedDict):
    daily_cost: float | None
    monthly_cost: float | None
    daily_tokens: int | None
    monthly_tokens: int | None


class Glance(TypedDict):
    id: str
    status: Status


class Task(TypedDict):
    id: str
    name: str
    key: str | None
    agent: str
    timezone: str
    schedule: dict[str, Any]
    bounds: dict[str, Any]
    action: dict[str, Any]
    channels: list[str]
    failure_channels: list[str] | None
    notify: bool
    catch_up: bool
    catch_up_within: str | None
    timeout: str | None
    retries: int
    retry_interrupted: bool
    budget: Budget | None
    node: str | None
    role: Literal["ordinary", "heartbeat", "child", "follow_up"]
    parent_id: str | None
    state: State
    state_reason: str | None
    next_run_at: str | None
    revision: int
    succeeded: int
    failed: int
    recent: list[Glance]
    has_trigger: bool
    created_at: str
    updated_at: str
    description: str


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cost: float | None


class Delivery(TypedDict):
    id: str
    run_id: str | None
    channel: str
    type: str
    status: Literal["pending", "sent", "failed"]
    attempts: int
    error: str | None
    next_attempt_at: str | None
    sent_at: str | None


class Run(TypedDict):
    id: str
    task_id: str | None
    task_name: str | None
    kind: Literal["reminder", "script", "agent", "message"]
    trigger: Literal["schedule", "manual", "retry", "test", "url", "upstream", "message"]
    attempt: int
    occurrences: int
    scheduled_for: str | None
    missed_until: str | None
    late: bool
    revision: int | None
    created_at: str
    not_before: str | None
    started_at: str | None
    finished_at: str | None
    status: Status
    reason: str | None
    explanation: str | None
    quiet: bool
    output: str
    error: str | None
    exit_code: int | None
    warnings: list[str]
    chat_id: str | None
    model: str | None
    usage: Usage
    deliveries: list[Delivery]
    undelivered: bool


class Output(TypedDict):
    text: str
    cursor: int
    run: Run


class Forecast(TypedDict):
    description: str
    next: list[str]
    notes: list[str]
    runs_per_month: float
    cost_per_month: float | None


class Why(TypedDict):
    time: str
    due: bool
    answer: str
    runs: list[Run]


class InboxItem(TypedDict):
    id: str
    kind: Literal["reminder", "result", "failure", "incident", "recovery", "notice"]
    title: str
    text: str
    markdown: bool
    task_id: str | None
    run_id: str | None
    read: bool
    done: bool
    count: int
    remind_at: str | None
    created_at: str
    updated_at: str


class Chat(TypedDict):
    id: str
    title: str | None
    agent: str
    backend: str
    pinned: bool
    archived: bool
    unread: bool
    standing: bool
    busy: bool
    task_id: str | None
    model: str | None
    thinking: str | None
    fallbacks: list[str]
    project: str | None
    tools: list[str]
    mcp_servers: list[str]
    secrets: list[str]
    skills: list[str]
    created_at: str
    updated_at: str


class ChatMessage(TypedDict):
    id: str
    chat_id: str
    run_id: str | None
    role: Literal["user", "assistant", "tool", "notice"]
    text: str
    tool: str | None
    arguments: str | None
    failed: bool
    quiet: bool
    queued: bool
    created_at: str


class Ask(TypedDict):
    id: str
    kind: Literal["question", "approval", "proposal"]
    agent: str | None
    chat_id: str | None
    run_id: str | None
    text: str
    state: Literal["waiting", "answered", "closed"]
    answer: str | None
    created_at: str
    answered_at: str | None


class User(TypedDict):
    id: str
    name: str
    role: Literal["admin", "member"]
    workspace: str
    disabled: bool
    has_password: bool
    preferences: dict[str, Any]
    budget: Budget
    timezone: str
    created_at: str


class Overview(TypedDict):
    version: str
    now: str
    user: User
    scheduling: bool
    problem: str | None
    any_active: bool
    unread: int
    undelivered: int
    default_model: str | None
    team: bool
    database: str
    nodes: int
    tasks: dict[str, int]
    runs: dict[str, int]
