"""A run on its way through a worker."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from pydantic import BaseModel

from hourhand.domain.account import User
from hourhand.domain.action import Equipment
from hourhand.domain.chat import Chat, StoredAgent
from hourhand.domain.outcome import Outcome
from hourhand.domain.run import RunKind, Trigger
from hourhand.domain.task import DEFAULT_TIMEOUTS, Role, Task, TaskSpec


class Request(BaseModel, frozen=True):
    """What came with a run that somebody asked for."""

    text: str | None = None
    """A typed message, or the body sent to a trigger URL."""
    draft: TaskSpec | None = None
    """For a test: the spec to run in place of a saved one."""
    deliver: bool = True
    gate_output: str | None = None
    """For a retry: what woke the attempt before it."""

    @classmethod
    def stored(cls, text: str | None) -> "Request":
        return cls.model_validate_json(text) if text else _nothing()


def gate_digest(output: str) -> str:
    return hashlib.sha256(output.strip().encode()).hexdigest()


@lru_cache(maxsize=1)
def _nothing() -> Request:
    return Request()


@dataclass(frozen=True, slots=True)
class Job:
    run_id: int
    kind: RunKind
    trigger: Trigger
    scheduled_for: datetime | None
    chat_id: int | None
    owner: User
    task: Task | None
    """None for a typed message, and for a test of an unsaved task."""
    request: Request

    @property
    def spec(self) -> TaskSpec | None:
        return self.request.draft or self.task

    @property
    def role(self) -> Role:
        return self.task.role if self.task else Role.ORDINARY

    @property
    def unattended(self) -> bool:
        return self.kind != "message"

    @property
    def timeout(self) -> timedelta:
        chosen = self.spec.timeout if self.spec else None
        usual = DEFAULT_TIMEOUTS["script" if self.kind == "script" else "agent"]
        return min(chosen or usual, self.owner.policy.max_timeout)


@dataclass(frozen=True, slots=True)
class Ending:
    run_id: int
    outcome: Outcome
    started_at: datetime | None = None
    gate_output: str | None = None
    """What woke the agent. It counts as seen only if the run succeeded."""
    context: str | None = None
    """What the chat's next turn starts from."""


@dataclass(frozen=True)
class Occasion:
    """What decides which of Hourhand's own tools a turn gets."""

    job: Job
    agent: StoredAgent
    chat: Chat | None
    """None when the run opens a new one."""
    equipment: Equipment

    @property
    def backend(self) -> str:
        return (self.chat or self.agent).backend
