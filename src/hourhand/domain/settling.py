"""Whether a beat can be skipped. A declaration is never interpreted, only outlived by a change."""

import hashlib
import marshal
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from hourhand.domain.heartbeat import Declared, Matter, Memory, OpenAsk, OpenTask

LONGEST_DECLARATION = timedelta(hours=6)

FileMark = tuple[int, int, int]
"""When a file last changed, in nanoseconds, then its size and inode."""
FOLDER: FileMark = (0, 0, 0)


def task_mark(task_id: int, revision: int, state: str, troubled: bool) -> tuple[str, str]:
    """Not its next time, which moves with every run."""
    return f"task {task_id}", f"{revision} {state} {troubled}"


def ask_mark(ask_id: int) -> tuple[str, str]:
    return f"ask {ask_id}", "waiting"


class Contents(NamedTuple):
    checklist: list[str]
    matters: list[Matter]
    memories: list[Memory]
    """Those with an `until`."""
    problems: list[str]


class HomeLook(Protocol):
    root: Path
    marks: dict[str, FileMark]
    whole: bool

    @property
    def contents(self) -> Contents: ...


class Declaration(Declared):
    digest: str
    """Of the home, tasks and asks as they were."""
    newest_change: int
    """Of any file then, to tell later which have changed."""
    memory_passes: datetime | None
    by_gate: bool = False
    """Not the agent's: it notes what a gated beat was shown, for a quiet gate to stand on."""


@dataclass(frozen=True)
class Ledger:
    """The database's side of what is open."""

    declaration: Declaration | None
    had_last_word: bool
    """Nothing has been said in the standing chat since a beat that succeeded."""
    child_results: int
    queued_messages: int
    children: list[OpenTask]
    asks: list[OpenAsk]
    tasks: list[OpenTask]
    """Only the first few, those in trouble first."""
    task_count: int
    marks: Mapping[str, str]
    """How each open task and ask stands."""

    @property
    def calm(self) -> bool:
        return self.had_last_word and not (self.child_results or self.queued_messages)


class Wake(StrEnum):
    """Why a declaration no longer holds, as the agent is told."""

    UNDECLARED = "you have not settled since the last beat"
    MESSAGE = "something has been said in this chat"
    NEXT = "the time that you named has come"
    MEMORY = "a memory's date has passed"
    TIME = "6 hours have passed"
    CHANGE = "your home, tasks or asks have changed"


@dataclass(frozen=True)
class Look:
    """Everything about an agent at one moment."""

    now: datetime
    ledger: Ledger
    home: HomeLook

    @cached_property
    def digest(self) -> str:
        state = (sorted(self.home.marks.items()), sorted(self.ledger.marks.items()))
        # Version 2 writes equal values as equal bytes; later ones refer back to shared objects.
        return hashlib.sha256(marshal.dumps(state, 2)).hexdigest()

    @property
    def expired(self) -> list[Memory]:
        return [memory for memory in self.home.contents.memories if memory.until <= self.now]

    @cached_property
    def wake(self) -> Wake | None:
        """None while the declaration holds."""
        declared, now = self.ledger.declaration, self.now
        if not declared:
            return Wake.UNDECLARED
        endings = {
            Wake.MESSAGE: not self.ledger.calm,
            Wake.NEXT: self._next_has_come,
            Wake.MEMORY: declared.memory_passes and declared.memory_passes <= now,
            Wake.CHANGE: not self.home.whole or declared.digest != self.digest,
            # A clock that was set back must not stretch it.
            Wake.TIME: abs(now - declared.at) >= LONGEST_DECLARATION,
        }
        return next((wake for wake, ended in endings.items() if ended), None)

    @property
    def declared(self) -> Declaration | None:
        """The agent's own declaration, whether or not it still holds."""
        declaration = self.ledger.declaration
        return declaration if declaration and not declaration.by_gate else None

    @property
    def settled(self) -> bool:
        return bool(self.declared) and self.wake is None

    @property
    def idle(self) -> bool:
        """Nothing is open but healthy scheduled tasks, and nobody has spoken."""
        ledger = self.ledger
        if not ledger.calm or ledger.children or ledger.asks or self._next_has_come:
            return False
        checklist, matters, __, problems = self.home.contents
        healthy = all(task.healthy for task in ledger.tasks)
        return healthy and not (checklist or matters or problems or self.expired)

    @property
    def _next_has_come(self) -> bool:
        declared = self.ledger.declaration
        return bool(declared and declared.next and declared.next <= self.now)

    def declare(
        self, next: datetime | None = None, note: str | None = None, *, by_gate: bool = False
    ) -> Declaration:
        coming = [one.until for one in self.home.contents.memories if one.until > self.now]
        return Declaration(
            at=self.now,
            next=next,
            note=note,
            digest=self.digest,
            newest_change=max(self.home.marks.values(), default=FOLDER)[0],
            memory_passes=min(coming, default=None),
            by_gate=by_gate,
        )
