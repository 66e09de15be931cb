"""Following a beat as it runs, to tell its own changes from those that it has not seen."""

import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from hourhand.domain.check import shown
from hourhand.domain.job import Occasion
from hourhand.domain.settling import FileMark, Look, ask_mark, task_mark
from hourhand.domain.task import Task
from hourhand.domain.turn import Step

# These never touch a file, whichever they mention.
_OWN_TOOLS = re.compile("heartbeat_check|heartbeat_settle|follow_up|delegate|ask_owner")
_REMOVAL = re.compile(r"\b(?:rm|rmdir|mv|move|rename|unlink|delete|remove|forget)\b", re.IGNORECASE)


class Watch:
    """A changed file counts as seen if one of the agent's calls named it after that change."""

    def __init__(self, look: Look, check: str) -> None:
        self._calls: list[tuple[int, str]] = []
        self.showed(look, check)

    def showed(self, look: Look, check: str) -> None:
        self._look, self._lines = look, set(check.splitlines())
        self._marks = dict(look.ledger.marks)
        self._calls.clear()

    def made_task(self, task: Task) -> None:
        self._marks.update([task_mark(task.id, task.revision, task.state, task.troubled)])

    def made_ask(self, ask_id: int) -> None:
        self._marks.update([ask_mark(ask_id)])

    def called(self, step: Step) -> None:
        if step.tool and not step.failed and not _OWN_TOOLS.search(step.tool):
            # The machine's clock, not Hourhand's, since that is what stamps files.
            self._calls.append((time.time_ns(), f"{step.tool} {self._paths_in(step)}"))

    def unseen(self, look: Look) -> list[str]:
        """What has changed since the last check, other than through the agent."""
        before, now = self._look.home.marks, look.home.marks
        files = {path for path, __ in before.items() ^ now.items()}
        foreign = [path for path in files if not self._named(path, now.get(path))]
        ledger = {name for name, __ in self._marks.items() ^ look.ledger.marks.items()}
        passed = [memory.path for memory in look.expired if memory.until > self._look.now]
        return sorted({*map(shown, foreign), *ledger, *passed})

    def new_lines(self, check: str) -> list[str]:
        return [line for line in check.splitlines() if line and line not in self._lines]

    def _named(self, path: str, mark: FileMark | None) -> bool:
        """A file that is gone has no time of change, so the call must be one that removes."""
        calls = [
            text
            for ended, text in self._calls
            if path in text and (ended >= mark[0] if mark else _REMOVAL.search(text))
        ]
        return any(re.search(rf"(?<![\w./-]){re.escape(path)}", text) for text in calls)

    def _paths_in(self, step: Step) -> str:
        """The call's arguments, with paths spelt from the home."""
        text = step.arguments or ""
        with suppress(ValueError, RecursionError):
            given = json.loads(text)
            if isinstance(given, dict):
                if step.tool in ("remember", "forget"):
                    return f"memory/{str(given.get('name')).strip().removesuffix('.md')}.md"
                # What a call writes may mention other files.
                text = str(given.get("path") or given.get("file_path") or "") or " ".join(
                    map(str, given.values())
                )
        home = re.escape(str(self._look.home.root))
        return re.sub(rf"(?<![\w./-])(?:{home}|~|\.)/", "", text)


@dataclass(frozen=True)
class BeatOccasion(Occasion):
    watch: Watch
