"""Changes that an agent asks for. Each is previewed, then applied as previewed, at most once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from hourhand.domain.account import Actor, Interface
from hourhand.domain.action import Equipment
from hourhand.domain.chat import NO, YES, Ask, Chat
from hourhand.domain.task import Task, TaskSpec
from hourhand.errors import Conflict, Invalid, NotFound
from hourhand.i18n import _, speaking
from hourhand.schedule.preview import preview
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import load_zone
from hourhand.service import editing
from hourhand.service.part import Part
from hourhand.service.task_summary import differences, summary
from hourhand.service.tasks import Tasks, Vetted
from hourhand.service.vetting import Vetting
from hourhand.store import asks, chats, runs, tasks
from hourhand.store.transaction import Tx

TIMES_SHOWN = 3
MOST_WAITING = 20

Verb = Literal["create", "update", "delete"]


class Call(NamedTuple):
    """A tool call. An outside MCP client's has no chat and no run."""

    verb: Verb
    arguments: dict[str, Any]
    chat: Chat | None
    run_id: int | None


class Change(BaseModel, frozen=True):
    spec: TaskSpec | None = None
    """With its times resolved. None for a deletion."""
    task_id: int | None = None
    revision: int | None = None
    dependants: frozenset[int] = frozenset()

    @property
    def subject(self) -> int | str | None:
        return self.task_id or (self.spec.name.casefold() if self.spec else None)


class Proposal(BaseModel, frozen=True):
    """An ask's payload."""

    verb: Verb
    arguments: dict[str, Any]
    change: Change
    interface: Interface
    ceiling: Equipment | None
    last_turn: int
    """The chat's newest turn so far, queued ones included. Only a later one is a reply."""

    @classmethod
    def of(cls, ask: Ask) -> "Proposal":
        return cls.model_validate_json(ask.payload or "")


class Proposals(Part):
    def create(self, actor: Actor, call: Call, new: TaskSpec) -> Ask:
        with self._reading(actor, "write") as tx, speaking(actor.user.language):
            spec = Vetting(self._catalogue(tx, actor), actor).vet(new)[0].spec
            text = f"{_('Create the task “{name}”?', name=spec.name)}\n{_in_words(tx, spec)}"
        return self._put(actor, call, Change(spec=spec), text)

    def update(self, actor: Actor, call: Call, task_id: int, changes: Mapping[str, Any]) -> Ask:
        with self._reading(actor, "write") as tx, speaking(actor.user.language):
            task, editor = tasks.get(tx, actor.id, task_id), Tasks(self.install)
            edited = editor.edited(tx, task, changes)
            spec = Vetting(self._catalogue(tx, actor), actor).vet(edited, task)[0].spec
            saved = task.model_copy(update={"catch_up": spec.catch_up})
            if not (changed := differences(saved, spec)):
                raise Invalid("That would change nothing. Give the arguments that should change.")
            lines = [
                _("Change the task “{name}”?", name=task.name),
                _("What changes: {fields}", fields=", ".join(changed)),
                *([_("New name: {name}", name=spec.name)] if "name" in changed else []),
                _in_words(tx, spec, task),
            ]
        change = Change(spec=spec, task_id=task.id, revision=task.revision)
        return self._put(actor, call, change, "\n".join(lines))

    def delete(self, actor: Actor, call: Call, task_id: int, *, force: bool) -> Ask:
        with self._reading(actor, "write") as tx, speaking(actor.user.language):
            task, dependants = tasks.get(tx, actor.id, task_id), tasks.dependants(tx, [task_id])
            lines = [
                _("Delete the task “{name}” and its history?", name=task.name),
                task.description,
            ]
            if names := ", ".join(one.name for one in dependants):
                if not force:
                    raise Conflict(f"These tasks use its result: {names}. Add force=true to go on.")
                lines.append(_("These tasks will lose its result: {names}.", names=names))
        ids = frozenset(one.id for one in dependants)
        change = Change(task_id=task.id, revision=task.revision, dependants=ids)
        return self._put(actor, call, change, "\n".join(lines))

    def _put(self, actor: Actor, call: Call, change: Change, text: str) -> Ask:
        """A new preview of the same task replaces the one before it."""
        chat_id = call.chat.id if call.chat else None
        with self._writing(actor) as tx:
            for age, ask in enumerate(asks.waiting_proposals(tx, actor.id, chat_id), start=1):
                if age >= MOST_WAITING or Proposal.of(ask).change.subject == change.subject:
                    asks.settle(tx, actor.id, ask, "closed")
            turns = runs.unfinished_in(tx, chat_id) if chat_id else []
            proposal = Proposal(
                verb=call.verb,
                arguments=call.arguments,
                change=change,
                interface=actor.interface,
                ceiling=actor.ceiling,
                last_turn=max([call.run_id or 0, *(turn.id for turn in turns)]),
            )
            where = {"agent": call.chat and call.chat.agent, "chat_id": chat_id}
            payload = proposal.model_dump_json()
            return asks.add(
                tx, actor.user, "proposal", text, run_id=call.run_id, payload=payload, **where
            )

    def confirm(self, actor: Actor, call: Call, ask_id: int) -> str:
        """The agent's word that the person agreed. Gives what was done."""
        with self._writing(actor) as tx:
            ask = asks.find(tx, actor.id, ask_id)
            chat_id = call.chat.id if call.chat else None
            if not (ask and ask.kind == "proposal" and ask.chat_id == chat_id):
                raise NotFound("There is no such preview here. Call without confirm to get one.")
            _check_confirmable(ask, call)
            done = self._apply(tx, actor, Proposal.of(ask))
            asks.settle(tx, actor.id, ask, "answered", YES)
        self.tidy_after(ask)
        return done

    def decide(self, tx: Tx, person: Actor, ask: Ask, answer: str) -> None:
        """The person's own yes or no, which the chat and its agent then hear of."""
        if answer == YES:
            news = self._apply(tx, person, Proposal.of(ask))
        else:
            news = _("Declined: {question}", question=ask.text.partition("\n")[0])
        if ask.chat_id:
            chats.say(tx, person.id, ask.chat_id, None, "notice", news, unseen=True)

    def tidy_after(self, applied: Ask) -> None:
        """Once it has been committed."""
        change = Proposal.of(applied).change
        if change.task_id and not change.spec:
            Tasks(self.install).remove_folders([change.task_id])

    def _apply(self, tx: Tx, confirmer: Actor, proposal: Proposal) -> str:
        """With the rights of the agent that asked, whoever confirms."""
        actor = replace(confirmer, interface=proposal.interface, ceiling=proposal.ceiling)
        change, editor = proposal.change, Tasks(self.install)
        if not change.task_id:
            assert change.spec
            vetting = Vetting(self._catalogue(tx, actor), actor)
            task = editor.insert(tx, actor, [Vetted(*vetting.vet(change.spec), False)])[0].task
            return _("Created “{name}” as task {id}.", name=task.name, id=task.id)
        task = tasks.get(tx, actor.id, change.task_id)
        if task.revision != change.revision:
            raise Conflict(_("The task has changed since this preview. Ask for a new one."))
        if change.spec:
            return _("Changed “{name}”.", name=editor.replace(tx, actor, task, change.spec).name)
        shown = {one.id for one in tasks.dependants(tx, [task.id])} <= change.dependants
        editing.delete(tx, actor, [task], force=shown)
        return _("Deleted “{name}”.", name=task.name)


def _check_confirmable(ask: Ask, call: Call) -> None:
    proposal = Proposal.of(ask)
    if ask.answer == YES:
        raise Conflict("That preview has been applied already. There is nothing more to do.")
    if ask.answer == NO:
        raise Conflict("The person declined that preview. Nothing was changed.")
    if ask.state != "waiting":
        raise Conflict("That preview is stale or was replaced. Call without confirm for a new one.")
    if call.verb != proposal.verb:
        raise Conflict(f"That preview is for schedule_{proposal.verb}. Nothing was changed.")
    if any(value != proposal.arguments.get(name, False) for name, value in call.arguments.items()):
        raise Conflict(
            "Nothing was changed: these arguments differ from the preview's. Confirm with "
            "preview_id alone, or call without confirm for a new preview."
        )
    if call.run_id and call.run_id <= proposal.last_turn:
        raise Conflict(
            "Nothing was changed: the person has not replied since the preview. "
            "Show it to them, and end your turn."
        )


def _in_words(tx: Tx, spec: TaskSpec, saved: Task | None = None) -> str:
    """An edit that leaves the schedule alone may be to a task with no times left."""
    zone_name = spec.timezone or ""
    timing = (spec.schedule, spec.bounds, zone_name)
    if saved and timing == (saved.schedule, saved.bounds, saved.timezone):
        return f"{saved.description}\n{summary(spec)}"
    seen, zone = preview(*timing, tx.now, TIMES_SHOWN), load_zone(zone_name)
    lines = [seen.description]
    if times := ", ".join(format_local(time, zone) for time in seen.next):
        lines.append(_("Next: {times}", times=times))
    if spec.prompt and seen.runs_per_month > 1:
        lines.append(_("About {count} runs a month.", count=f"{seen.runs_per_month:,.0f}"))
    return "\n".join([*lines, *seen.notes, summary(spec)])
