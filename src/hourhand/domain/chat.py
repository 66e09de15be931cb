"""Agents, the chats they work in, and what they put to their owner."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from hourhand.domain.action import Equipment
from hourhand.domain.backend import BUILT_IN, Thinking
from hourhand.domain.task import MAIN_AGENT
from hourhand.domain.values import Id, Input, Line, OptionalText, Paging, Record, Slug, Text

YES, NO = "yes", "no"

MessageRole = Literal["user", "assistant", "tool", "notice"]
AskKind = Literal["question", "approval", "proposal"]
AskState = Literal["waiting", "answered", "closed"]


class AgentSpec(Input):
    name: Slug
    backend: Slug = BUILT_IN
    """`builtin`, or a CLI agent: `claude`, `codex`, `gemini`, `opencode` or a saved one."""
    model: Line | None = None
    thinking: Thinking | None = None
    instructions: OptionalText = ""
    stopped: bool = False
    """Its runs and beats are skipped."""
    scheduling: bool = True
    """Whether its chats get the schedule tools."""


class StoredAgent(AgentSpec):
    model_config = Record.model_config | {"extra": "ignore"}

    id: Id
    chat_id: Id | None
    """Its standing chat, once it has had a heartbeat."""
    created_at: datetime

    owner_id: int = Field(exclude=True)
    heartbeat_task_id: int | None = Field(exclude=True)
    skip_settled: bool = Field(exclude=True)


class ChatSpec(Equipment):
    title: Line | None = None
    agent: Slug = MAIN_AGENT
    pinned: bool = False
    archived: bool = False
    unread: bool = False


class Chat(ChatSpec):
    model_config = Record.model_config | {"extra": "ignore"}

    id: Id
    backend: str
    task_id: Id | None
    """The task whose run opened it."""
    standing: bool
    """An agent's standing chat, where its heartbeat beats."""
    busy: bool = False
    created_at: datetime
    updated_at: datetime

    owner_id: int = Field(exclude=True)
    workspace_id: int = Field(exclude=True)


class ChatFilter(Paging):
    agent: Slug | None = None
    pinned: bool | None = None
    archived: bool = False


class NewMessage(Input):
    text: Text


class ChatMessage(Record):
    id: Id
    chat_id: Id
    run_id: Id | None
    role: MessageRole
    text: str
    tool: str | None
    arguments: str | None
    failed: bool
    quiet: bool
    """Part of a beat or run that had nothing to say."""
    queued: bool = False
    created_at: datetime


class Ask(Record):
    """A question for later, an approval that a turn waits on, or a task change to confirm."""

    id: Id
    kind: AskKind
    agent: str | None
    chat_id: Id | None
    run_id: Id | None
    text: str
    state: AskState
    answer: str | None
    created_at: datetime
    answered_at: datetime | None

    payload: str | None = Field(exclude=True)


class AskFilter(Paging):
    agent: Slug | None = None
    chat_id: Id | None = None
    kind: AskKind | None = None
    state: AskState | None = None
