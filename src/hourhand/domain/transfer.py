"""Bringing jobs in from other schedulers, and applying a file of tasks."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from hourhand.domain.values import Id, Input, Record
from hourhand.schedule.zones import ZoneName

Origin = Literal["openclaw", "hermes", "crontab"]
Verdict = Literal["carried", "changed", "left_out", "existing"]
Effect = Literal["create", "update", "delete", "unchanged"]


class ImportRequest(Input):
    """The contents of files. The server opens none itself."""

    text: str = Field(repr=False)
    timezone: ZoneName | None = None
    """The zone of jobs that name none. By default yours."""
    dry_run: bool = False
    state: str | None = Field(None, repr=False)
    """OpenClaw: the text of jobs-state.json."""
    scripts: dict[str, str] = Field({}, repr=False)
    """Hermes: the text of each script, under the path that its job gives."""
    system: bool | None = None
    """crontab: whether lines have a user column. By default the file's contents decide."""


class ImportedJob(Record):
    key: str
    name: str
    verdict: Verdict
    notes: tuple[str, ...] = ()
    """What changed, or why it was left out."""
    task_id: Id | None = None
    schedule: str | None = None
    timezone: str | None = None
    next_run_at: datetime | None = None
    """Its first time if it were resumed now, before any jitter."""


class ImportReport(Record):
    dry_run: bool
    counts: dict[Verdict, int]
    notes: tuple[str, ...]
    """What holds for the whole file."""
    items: list[ImportedJob]


class ApplyRequest(Input):
    text: str = Field(repr=False)
    """A task file, in YAML."""
    dry_run: bool = False
    prune: bool = False
    """Delete the unfinished tasks that have a key and are not in the file."""


class AppliedTask(Record):
    key: str
    name: str
    effect: Effect
    task_id: Id | None = None
    paused: bool = False
    diff: str | None = None
    """In a dry run, a unified diff of the task's YAML."""


class ApplyReport(Record):
    dry_run: bool
    counts: dict[Effect, int]
    items: list[AppliedTask]
