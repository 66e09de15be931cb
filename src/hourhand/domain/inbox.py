"""What the owner is told."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field

from hourhand.domain.action import Reminder, Repeat
from hourhand.domain.task import TaskSpec
from hourhand.domain.values import Id, Paging, Record

ALERT_EVERY = timedelta(hours=1)

ItemKind = Literal["reminder", "result", "failure", "incident", "recovery", "notice"]


class InboxItem(Record):
    id: Id
    kind: ItemKind
    title: str
    text: str
    markdown: bool
    task_id: Id | None
    run_id: Id | None
    read: bool
    done: bool
    count: int
    """How often its cause has come up."""
    remind_at: datetime | None
    """When a snoozed or repeating item comes back."""
    created_at: datetime
    updated_at: datetime

    repeats: int = Field(exclude=True)


class InboxFilter(Paging):
    unread: bool = False
    done: bool | None = None


class Routing(BaseModel, frozen=True):
    """Where a task's results go."""

    channels: tuple[str, ...] = ()
    notify: bool = True
    repeat: Repeat | None = None

    @classmethod
    def of(cls, task: TaskSpec) -> "Routing":
        repeat = task.action.repeat if isinstance(task.action, Reminder) else None
        return cls(channels=task.channels or (), notify=task.notify, repeat=repeat)
