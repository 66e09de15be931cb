"""Checking a task against policy and its creator's rights, and filling in its defaults."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from hourhand.domain.account import Actor
from hourhand.domain.action import Action, Equipment, Prompt, Reminder, Script
from hourhand.domain.backend import CliAgent
from hourhand.domain.budget import unpriced
from hourhand.domain.chat import Chat
from hourhand.domain.planning import Timing
from hourhand.domain.resource import INBOX
from hourhand.domain.task import Role, Task, TaskSpec
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.runners.prices import has_price
from hourhand.runners.process import sandbox_problem
from hourhand.schedule.duration import format_duration
from hourhand.schedule.resolve import resolve
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.zones import load_zone
from hourhand.service.rights import check_ceiling, check_equipment, chosen_agent, within
from hourhand.store import chats, tasks
from hourhand.store.catalogue import Catalogue, NoModel
from hourhand.store.tasks import Prepared


class Timed(NamedTuple):
    timing: Timing
    json: str
    next_at: datetime | None
    """Without jitter, which depends on the task's id."""
    gap: timedelta | None


class Vetting:
    """For one request. What the tasks of a batch have in common is checked once."""

    def __init__(self, catalogue: Catalogue, actor: Actor, role: Role = Role.ORDINARY) -> None:
        self._role = role
        self._catalogue, self._tx, self._actor, self._user = (
            catalogue,
            catalogue.tx,
            actor,
            actor.user,
        )
        self._timings: dict[tuple[Any, ...], Timed] = {}
        self._channels: dict[tuple[Any, ...], tuple[str, ...]] = {}

    def vet(self, spec: TaskSpec, saved: Task | None = None) -> tuple[Prepared, Timed]:
        """For an edit, `saved` is the task so far; what it already had is not refused anew."""
        timed = self._timed(spec, saved)
        timing, kind = timed.timing, spec.action.kind
        if not saved or (timing.schedule, timing.bounds) != (saved.schedule, saved.bounds):
            self._check_interval(timed.gap, kind, "schedule")
        longest = self._user.policy.max_timeout
        if (
            spec.timeout
            and spec.timeout > longest
            and not (saved and saved.timeout == spec.timeout)
        ):
            message = _("Policy allows at most {time}.", time=format_duration(longest))
            raise Invalid(message, field="timeout")
        filled: dict[str, Any] = {
            "timezone": timing.timezone,
            "schedule": timing.schedule,
            "bounds": timing.bounds,
            "channels": self._checked_channels(spec),
        }
        backend = chosen_agent(self._tx, self._actor, spec.agent).backend
        node = spec.node
        if isinstance(spec.action, Prompt):
            chat = self._chat(spec.action, saved)
            filled["agent"] = chat.agent if chat else spec.agent
            project = (chat and chat.project) or spec.action.project
            node = node or self._catalogue.node(chat.backend if chat else backend, project)
            self._check_priced(spec, spec.action, chat)
        if not saved or spec.action != saved.action or spec.agent != saved.agent:
            with within("action"):
                filled["action"] = self.checked_action(spec, saved)
        return Prepared(spec.model_copy(update=filled), timed.json, node), timed

    def _timed(self, spec: TaskSpec, saved: Task | None) -> Timed:
        previous = (saved.schedule, saved.bounds) if saved else None
        key = (
            spec.schedule,
            spec.bounds,
            spec.timezone,
            spec.catch_up,
            spec.catch_up_within,
            previous,
        )
        if timed := self._timings.get(key):
            return timed
        name, now = spec.timezone or self._user.timezone, self._tx.now
        zone = load_zone(name)
        schedule, bounds = resolve(spec.schedule, spec.bounds, zone, now, previous)
        timetable = Timetable(schedule, bounds, zone)
        catch_up = spec.catch_up
        if catch_up is None:
            catch_up = bool(spec.catch_up_within) or timetable.catches_up_by_default(now)
        timing = Timing(
            schedule=schedule,
            bounds=bounds,
            timezone=name,
            catch_up=catch_up,
            catch_up_within=spec.catch_up_within,
        )
        stored = timing.model_dump_json(exclude_none=True)
        timed = Timed(timing, stored, timetable.next_after(now), timetable.shortest_gap(now))
        self._timings[key] = timed
        return timed

    def _check_interval(self, gap: timedelta | None, kind: str, field: str) -> None:
        policy = self._user.policy
        least = policy.min_admin_interval if self._user.admin else policy.min_member_interval
        if kind == "agent" or not self._actor.in_person:
            least = policy.min_agent_interval
        if gap is not None and gap < least:
            message = _(
                "Policy allows this kind of task at most every {least}, and this is every {gap}. "
                "An admin can change that with `hourhand policy`.",
                least=format_duration(least),
                gap=format_duration(gap),
            )
            raise Invalid(message, field=field)

    def _checked_channels(self, spec: TaskSpec) -> tuple[str, ...]:
        key = (spec.channels, spec.failure_channels, spec.action.kind)
        if (channels := self._channels.get(key)) is None:
            channels = spec.channels
            if channels is None:
                inbox = () if spec.action.kind == "agent" else (INBOX,)
                channels = tuple(dict.fromkeys(inbox + self._user.preferences.channels))
            self._catalogue.check_channels(channels, "channels")
            self._catalogue.check_channels(spec.failure_channels or (), "failure_channels")
            self._channels[key] = channels
        return channels

    def checked_action(self, spec: TaskSpec, saved: Task | None) -> Action:
        action = spec.action
        if isinstance(action, Reminder):
            if action.repeat:
                self._check_interval(action.repeat.every, "reminder", "repeat.every")
            return action
        if isinstance(action, Script):
            self._catalogue.secrets(action.secrets)
            check_ceiling(self._actor, Equipment(secrets=action.secrets))
            return action.model_copy(update={"sandbox": self._sandboxed(action.sandbox)})
        agent, chat = chosen_agent(self._tx, self._actor, spec.agent), self._chat(action, saved)
        if chat:
            check_ceiling(self._actor, Equipment(project=chat.project))
        backend = chat.backend if chat else agent.backend
        check_equipment(
            self._catalogue, self._actor, chat.agent if chat else agent.name, backend, action
        )
        self._check_upstream(action, saved)
        if not action.gate:
            return action
        gate = action.gate.model_copy(update={"sandbox": self._sandboxed(action.gate.sandbox)})
        return action.model_copy(update={"gate": gate})

    def _sandboxed(self, asked: bool) -> bool:
        sandboxed = asked or not (self._actor.administers and self._actor.in_person)
        if sandboxed and (problem := sandbox_problem()):
            raise Invalid(problem, field="sandbox")
        return sandboxed

    def _chat(self, prompt: Prompt, saved: Task | None) -> Chat | None:
        kept = saved and saved.prompt and saved.prompt.chat_id == prompt.chat_id
        if saved and saved.role is Role.HEARTBEAT and not kept:
            self._check_standing(prompt.chat_id, saved.agent)
        if not prompt.chat_id:
            return None
        chat = chats.find(self._tx, self._user.id, prompt.chat_id)
        if not kept and not (chat and chat.pinned and not chat.archived):
            raise Invalid(
                _("Choose a chat that is pinned and not archived."), field="action.chat_id"
            )
        if chat and (saved.role if saved else self._role) is Role.ORDINARY:
            for field in ("model", "thinking", "project"):
                if getattr(prompt, field) not in (None, getattr(chat, field)):
                    message = _("A task in a pinned chat uses the chat's. Change it on the chat.")
                    raise Invalid(message, field=f"action.{field}")
        return chat

    def _check_standing(self, chat_id: int | None, agent: str) -> None:
        """Anywhere else, every beat would fail."""
        if not chat_id or chat_id != chosen_agent(self._tx, self._actor, agent).chat_id:
            message = _("A heartbeat runs only in its agent's standing chat.")
            raise Invalid(message, field="action.chat_id")

    def _check_upstream(self, prompt: Prompt, saved: Task | None) -> None:
        found = tasks.load(self._tx, prompt.upstream)
        for task_id in prompt.upstream:
            if not (task := found.get(task_id)) or task.owner_id != self._user.id:
                raise Invalid(_("There is no task with the id {id}.", id=task_id), field="upstream")
            if task.action.kind == "reminder":
                raise Invalid(
                    _("{name} is a reminder, and has no result.", name=task.name), field="upstream"
                )
        seen: set[int] = set()
        frontier = set(prompt.upstream)
        while saved and frontier:
            if saved.id in frontier:
                raise Invalid(_("That would make the task its own upstream."), field="upstream")
            seen |= frontier
            frontier = tasks.upstream_ids(self._tx, frontier) - seen

    def _check_priced(self, spec: TaskSpec, prompt: Prompt, chat: Chat | None) -> None:
        if not (spec.budget and spec.budget.money_only):
            return
        agent = chosen_agent(self._tx, self._actor, chat.agent if chat else spec.agent)
        using = prompt.model_copy(update={"model": prompt.model or (chat and chat.model)})
        try:
            with within("action"):
                backend = self._catalogue.backend(
                    agent, chat.backend if chat else agent.backend, using
                )
        except NoModel:
            return
        if isinstance(backend, CliAgent):
            raise Invalid(unpriced(backend.name), field="budget")
        for model in backend:
            if not has_price(model):
                raise Invalid(unpriced(model.label), field="budget")
