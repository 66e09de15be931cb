"""What each schedule tool does, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from hourhand.domain.account import Actor
from hourhand.domain.briefing import fenced, local_time
from hourhand.domain.chat import Ask, Chat
from hourhand.domain.inbox import InboxFilter
from hourhand.domain.resource import INBOX, ResourceKind
from hourhand.domain.run import Run, RunFilter
from hourhand.domain.task import Task, TaskFilter, TaskSpec
from hourhand.domain.values import Paging, parse
from hourhand.errors import Invalid, NotFound
from hourhand.schedule.zones import load_zone
from hourhand.service.explanations import PreviewRequest
from hourhand.service.proposals import Call, Proposals, Verb
from hourhand.service.service import Service
from hourhand.service.task_summary import summary
from hourhand.tools import arguments, drafts

MOST_LISTED = 50
MOST_QUOTED = 20_000
"""Characters of results in one answer, shared between them."""


@dataclass(frozen=True)
class Desk:
    """One caller's tools. Each method blocks, and answers in text for a model."""

    service: Service
    actor: Actor
    chat: Chat | None = None
    run_id: int | None = None
    """The turn, in one of our own chats."""

    def list_tasks(self, given: arguments.Listing) -> str:
        wanted = {"q": given.search, "state": given.state, "cursor": given.cursor}
        page = self.service.tasks.page(
            self.actor, parse(TaskFilter, wanted | {"limit": MOST_LISTED})
        )
        more = [f"More: cursor={page.next_cursor}"] if page.next_cursor else []
        none = f"No {given.state} task" + (" has that in its name." if given.search else "s.")
        return "\n".join([*map(self._task_line, page.items), *more]) or none

    def show(self, given: arguments.OneTask) -> str:
        task = self._find(given.task)
        return f"{self._task_line(task)}\n{summary(task)}"

    def options(self, given: arguments.Flat) -> str:
        user, ceiling = self.actor.user, self.actor.ceiling
        offered: dict[str, Sequence[str]] = {
            "channels": [INBOX, *self._names("channel")],
            "tools": [tool for tool in user.policy.tools if tool != "host"],
        }
        if ceiling:
            offered |= ceiling.model_dump(include={"mcp_servers", "secrets", "skills"})
            offered["projects"] = [ceiling.project] if ceiling.project else []
        else:
            kinds: tuple[ResourceKind, ...] = ("mcp_server", "secret", "project")
            offered |= {f"{kind}s": self._names(kind) for kind in kinds}
        lines = [f"{what}: {', '.join(names) or 'none'}" for what, names in offered.items()]
        return "\n".join([f"It is {self._time(self.service.install.db.clock())}.", *lines])

    def preview(self, given: arguments.When) -> str:
        asked = parse(PreviewRequest, drafts.timing(given.model_dump(exclude_none=True)))
        seen = self.service.explanations.preview(self.actor, asked)
        times = [self._time(time, asked.timezone) for time in seen.next]
        return "\n".join([seen.description, *times, *seen.notes])

    def create(self, given: arguments.Creation) -> str:
        def propose(proposals: Proposals, call: Call) -> Ask:
            new = parse(TaskSpec, drafts.new_task(call.arguments, self.chat))
            return proposals.create(self.actor, call, new)

        return self._in_two_steps("create", given, propose)

    def update(self, given: arguments.Edit) -> str:
        def propose(proposals: Proposals, call: Call) -> Ask:
            task = self._find(given.task)
            changes = drafts.changes(call.arguments, task, self.chat)
            return proposals.update(self.actor, call, task.id, changes)

        return self._in_two_steps("update", given, propose)

    def delete(self, given: arguments.Deletion) -> str:
        def propose(proposals: Proposals, call: Call) -> Ask:
            return proposals.delete(self.actor, call, self._find(given.task).id, force=given.force)

        return self._in_two_steps("delete", given, propose)

    def _in_two_steps(
        self, verb: Verb, given: arguments.Confirmable, propose: Callable[[Proposals, Call], Ask]
    ) -> str:
        proposals = Proposals(self.service.install)
        call = Call(verb, given.asked(), self.chat, self.run_id)
        if given.confirm and given.preview_id:
            return proposals.confirm(self.actor, call, given.preview_id)
        if given.confirm:
            raise Invalid(
                "Nothing was changed: confirm=true needs the preview_id of a preview that the "
                "person has agreed to. To get a preview, call without confirm."
            )
        ask = propose(proposals, call)
        return (
            "Nothing has changed yet. Show the person this preview and wait for their reply. "
            f"If they agree, call schedule_{verb} with confirm=true, preview_id={ask.id}.\n\n"
            f"{ask.text}"
        )

    def pause(self, given: arguments.OneTask) -> str:
        return self._task_line(self.service.tasks.pause(self.actor, self._find(given.task).id))

    def resume(self, given: arguments.OneTask) -> str:
        return self._task_line(self.service.tasks.resume(self.actor, self._find(given.task).id))

    def run(self, given: arguments.OneTask) -> str:
        return self._run_text(self.service.runs.run_now(self.actor, self._find(given.task).id))

    def runs(self, given: arguments.History) -> str:
        task_id = self._find(given.task).id if given.task else None
        page = self.service.runs.page(self.actor, RunFilter(task_id=task_id, limit=given.limit))
        told = (self._run_text(run, MOST_QUOTED // len(page.items)) for run in page.items)
        return "\n".join(told) or "No runs yet."

    def inbox(self, given: arguments.Flat) -> str:
        page = self.service.inbox.page(self.actor, InboxFilter(done=False, limit=10))
        items = [
            fenced(
                f"item {item.id}, {item.kind}: {item.title}",
                _start_of(item.text, MOST_QUOTED // len(page.items)),
                self._time(item.updated_at),
            )
            for item in page.items
        ]
        return "\n".join(items) or "Nothing is open."

    def snooze(self, given: arguments.Snooze) -> str:
        item = self.service.inbox.snooze(self.actor, given.item, given.until)
        assert item.remind_at
        return f"{item.title} comes back on {self._time(item.remind_at)}."

    def done(self, given: arguments.Item) -> str:
        return f"{self.service.inbox.mark_done(self.actor, given.item).title} is done."

    def _find(self, reference: str | None) -> Task:
        if not reference:
            raise Invalid("Say which, by id or name.", field="task")
        try:
            return self.service.tasks.find(self.actor, reference)
        except NotFound as missing:
            advice = "Give its whole name, or its id as a bare number; schedule_list has both."
            raise NotFound(f"{missing.message} {advice}") from None

    def _names(self, kind: ResourceKind) -> list[str]:
        page = self.service.resources.page(self.actor, kind, Paging(limit=MOST_LISTED))
        return sorted(one.name for one in page.items)

    def _time(self, moment: datetime, zone: str | None = None) -> str:
        return local_time(moment, load_zone(zone or self.actor.user.timezone))

    def _task_line(self, task: Task) -> str:
        next_run = f"next {self._time(task.next_run_at, task.timezone)}" if task.next_run_at else ""
        cells = (task.action.kind, task.description, task.state, task.state_reason, next_run)
        return " | ".join([f"Task {task.id}", task.name, *filter(None, cells)])

    def _run_text(self, run: Run, room: int = MOST_QUOTED) -> str:
        when = self._time(run.started_at or run.scheduled_for or run.created_at)
        undelivered = "not yet delivered" if run.undelivered else None
        cells = (run.task_name, when, run.status, run.explanation, undelivered)
        said = {"output": run.output, "error": run.error}
        quoted = [fenced(source, _start_of(text, room)) for source, text in said.items() if text]
        return "\n".join([" | ".join([f"Run {run.id}", *filter(None, cells)]), *quoted])


def _start_of(text: str, room: int) -> str:
    rest = len(text) - room
    return f"{text[:room]}\n[… {rest:,} more characters]" if rest > 0 else text
