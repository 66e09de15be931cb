"""An account's tasks as a file sees them: by key."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from hourhand.domain.account import User
from hourhand.domain.planning import Timing
from hourhand.domain.resource import INBOX
from hourhand.domain.task import FINISHED, MAX_BATCH, Role, State, Task, TaskSpec
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.importers import task_file, yaml_writer
from hourhand.importers.draft import digest
from hourhand.store import chats, transfer
from hourhand.store.transaction import Tx
from hourhand.store.transfer import Saved

AT_REST = (State.PAUSED, State.DISABLED)


def _mark(task: Task) -> str:
    """Survives a rename, and matches no task of another install, as an id alone would."""
    return digest(task.id, task.created_at.timestamp())[:10]


def key_of(task: Task) -> str:
    """Its own, or one that leads back to it."""
    if task.key:
        return task.key
    words = "-".join(re.findall(r"\w+", task.name.lower()))[:40]
    return f"{words or 'task'}-{_mark(task)}"


class Roster:
    def __init__(self, tx: Tx, user: User) -> None:
        self._tx, self._user = tx, user
        self.saved = transfer.saved(tx, user.id)
        self._keys = {one.task.id: key_of(one.task) for one in self.saved}
        self._keyed = {one.task.key: one for one in self.saved if one.task.key}
        self._marked = {_mark(one.task): one for one in self.saved if not one.task.key}

    def find(self, key: str) -> Saved | None:
        return self._keyed.get(key) or self._marked.get(key.rpartition("-")[2])

    def upstream_keys(self, spec: TaskSpec) -> list[str]:
        return [self._keys[id] for id in spec.prompt.upstream] if spec.prompt else []

    def chat_title(self, chat_id: int) -> str:
        chat = self._tx.remember(
            ("chat title", chat_id), lambda: chats.find(self._tx, self._user.id, chat_id)
        )
        return (chat and chat.title) or f"#{chat_id}"

    def chat_titled(self, title: str, task: Task | None) -> int:
        """The task's own chat if the title fits it, or else the one pinned chat that has it."""
        own = task.prompt.chat_id if task and task.prompt else None
        if own and self.chat_title(own) == title:
            return own
        pinned: list[int] = self._tx.remember(
            "pinned chats", lambda: transfer.pinned_chats(self._tx, self._user.id)
        )
        found = [chat_id for chat_id in pinned if self.chat_title(chat_id) == title]
        if len(found) != 1:
            message = _("Exactly one pinned chat must have the title {title}.", title=title)
            raise Invalid(message, field="action.chat")
        return found[0]

    def why_not_in_files(self, task: Task) -> str | None:
        """What `export` leaves out, `--prune` leaves alone."""
        if task.role is not Role.ORDINARY:
            return "heartbeats and tasks that agents made for themselves"
        if task.unreadable:
            return "tasks that cannot be loaded"
        if task.state in FINISHED:
            return "finished tasks"
        ends = task.schedule.kind == "at" or (task.bounds.end and task.schedule.kind != "manual")
        if ends and not Timing.of(task).timetable(task.id).next_after(self._tx.now):
            return "tasks with no times left"
        return None

    def fields(
        self, key: str, spec: TaskSpec, upstream: Sequence[str], paused: bool
    ) -> dict[str, Any]:
        chat_id = spec.prompt.chat_id if spec.prompt else None
        title = self.chat_title(chat_id) if chat_id else None
        fields = task_file.fields_of(key, spec, upstream, title, paused)
        usual = () if spec.prompt else (INBOX,)
        if spec.channels == usual and not self._user.preferences.channels:
            del fields["channels"]
        return fields

    def fields_as_saved(self, one: Saved) -> dict[str, Any]:
        key, upstream = self._keys[one.task.id], self.upstream_keys(one.spec)
        return self.fields(key, one.spec, upstream, one.task.state in AT_REST)

    def export(self) -> str:
        entries, omitted = [], Counter[str]()
        for one in self.saved:
            if reason := self.why_not_in_files(one.task):
                omitted[reason] += 1
            else:
                entries.append(yaml_writer.dump([self.fields_as_saved(one)]))
        remarks = [f"# Not in this file: {reason} ({n}).\n" for reason, n in omitted.items()]
        if len(entries) > MAX_BATCH:
            remarks.append(f"# Split this file to apply it: one can hold {MAX_BATCH:,} tasks.\n")
        return "".join([*remarks, "tasks:\n" if entries else "tasks: []\n", *entries])
