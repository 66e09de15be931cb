"""Agents, their heartbeats' settings, their checklists and the check."""

from collections.abc import Mapping
from datetime import tzinfo
from pathlib import Path
from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.backend import BUILT_IN
from hourhand.domain.chat import AgentSpec, StoredAgent
from hourhand.domain.check import check
from hourhand.domain.heartbeat import Agent, Check, Checklist, NewAgent, Settling
from hourhand.domain.home import CHECKLIST
from hourhand.domain.settling import Look
from hourhand.domain.task import CURRENT, MAIN_AGENT, Role
from hourhand.domain.values import Page, Paging, merged, parse
from hourhand.errors import Conflict, Invalid
from hourhand.i18n import _, ngettext
from hourhand.runners import home
from hourhand.schedule.typed import parse_time
from hourhand.schedule.zones import load_zone
from hourhand.service import editing
from hourhand.service.heartbeats import Heartbeats
from hourhand.service.part import Part
from hourhand.service.rights import within
from hourhand.service.tasks import Tasks
from hourhand.store import agents, audit, heartbeats, tasks
from hourhand.store.transaction import Tx


class Agents(Part):
    def get(self, actor: Actor, name: str) -> Agent:
        with self._reading(actor) as tx:
            agent = self._shown(tx, _named(tx, actor, name))
        return _housed(agent)

    def page(self, actor: Actor, wanted: Paging) -> Page[Agent]:
        with self._reading(actor) as tx:
            found = agents.listed(tx, actor.id, wanted)
            shown = [self._shown(tx, agent) for agent in found.items]
        return Page(items=[_housed(agent) for agent in shown], next_cursor=found.next_cursor)

    def create(self, actor: Actor, new: NewAgent) -> Agent:
        spec = AgentSpec(**new.model_dump(exclude={"heartbeat"}))
        with self._writing(actor) as tx:
            if agents.find(tx, actor.id, spec.name):
                message = _("There is already an agent named {name}.", name=spec.name)
                raise Conflict(message, field="name")
            self._check_backend(tx, actor, spec)
            agent = agents.add(tx, actor.user, spec)
            audit.record(tx, actor, "agent.create", agent.id, agent.name)
            settings = new.heartbeat.model_dump(exclude_defaults=True)
            made = self._shown(tx, Heartbeats(self.install).set(tx, actor, agent, settings))
        return _housed(made)

    def update(self, actor: Actor, name: str, changes: Mapping[str, Any]) -> Agent:
        """Omitted fields stay and null restores a default, within `heartbeat` too."""
        changes = dict(changes)
        beat, settings = Heartbeats(self.install), changes.pop("heartbeat", {})
        with self._writing(actor) as tx:
            before = _named(tx, actor, name)
            saved = before.model_dump(mode="json", include=set(AgentSpec.model_fields))
            spec = parse(AgentSpec, merged(saved, changes))
            if spec.name != before.name:
                raise Invalid(_("An agent keeps its name. Create a new one."), field="name")
            if (spec.backend, spec.model) != (before.backend, before.model):
                self._check_backend(tx, actor, spec)
            agent = agents.change(tx, before, spec=spec.model_dump_json())
            if agent.backend != before.backend:
                beat.follow_backend(tx, actor, agent)
            audit.record(tx, actor, "agent.update", agent.id, agent.name)
            changed = self._shown(tx, beat.set(tx, actor, agent, settings))
        if settings and changed.heartbeat.enabled:
            home.furnish(Path(changed.home))
        return _housed(changed)

    def delete(self, actor: Actor, name: str, *, force: bool = False) -> None:
        """With its tasks. Its home stays, and so do its chats, to read."""
        with self._writing(actor) as tx:
            agent = _named(tx, actor, name)
            if agent.name == MAIN_AGENT:
                raise Conflict(_("The main agent cannot be deleted. Stop it instead."))
            doomed = tasks.where(tx, owner_id=actor.id, agent=agent.name)
            count = sum(task.role is Role.ORDINARY and task.state in CURRENT for task in doomed)
            if count and not force:
                raise Conflict(
                    ngettext(
                        "It has {count} task. Move that, or force the deletion of both.",
                        "It has {count} tasks. Move those, or force the deletion of all.",
                        count,
                    )
                )
            editing.delete(tx, actor, doomed, force=force)
            Heartbeats(self.install).retire_chat(tx, agent)
            agents.delete(tx, agent)
            audit.record(tx, actor, "agent.delete", agent.id, agent.name)
        Tasks(self.install).remove_folders([task.id for task in doomed])

    def checklist(self, actor: Actor, name: str) -> Checklist:
        text = home.read_top(Path(self.get(actor, name).home), CHECKLIST)
        return Checklist.model_construct(text=text)

    def set_checklist(self, actor: Actor, name: str, checklist: Checklist) -> Checklist:
        actor.require("write")
        agent = self.get(actor, name)
        home.write_top(Path(agent.home), CHECKLIST, checklist.text)
        with self._writing(actor) as tx:
            audit.record(tx, actor, "agent.checklist", agent.id, agent.name)
        return checklist

    def check(self, actor: Actor, name: str, *, scheduled: bool = True) -> Check:
        agent, look, zone = self.look(actor, name, scheduled=scheduled)
        return check(agent.name, look, zone)

    def settle(self, actor: Actor, name: str, settling: Settling) -> Check:
        """On the agent's behalf. The check that comes back is what the declaration covers."""
        self.declare(actor, *self.look(actor, name), settling)
        return self.check(actor, name)

    def look(
        self, actor: Actor, name: str, *, scheduled: bool = True
    ) -> tuple[StoredAgent, Look, tzinfo]:
        with self._reading(actor) as tx:
            agent = _named(tx, actor, name)
            task = heartbeats.task_of(tx, agent)
            now, ledger = tx.now, heartbeats.ledger(tx, agent, scheduled=scheduled)
        zone = load_zone(task.timezone if task else actor.user.timezone)
        if not (root := self.install.folder.home(actor.id, agent.name)).exists():
            home.furnish(root)
        return agent, Look(now, ledger, home.Home(root, zone)), zone

    def declare(
        self, actor: Actor, agent: StoredAgent, look: Look, zone: tzinfo, settling: Settling
    ) -> None:
        with within("next"):
            wake_at = parse_time(settling.next, look.now, zone) if settling.next else None
        declaration = look.declare(wake_at, settling.note)
        with self._writing(actor) as tx:
            heartbeats.declare(tx, agent, declaration)

    def _check_backend(self, tx: Tx, actor: Actor, spec: AgentSpec) -> None:
        catalogue = self._catalogue(tx, actor)
        if spec.backend != BUILT_IN:
            catalogue.cli_agent(spec.backend)
        elif spec.model:
            catalogue.model(spec.model)

    def _shown(self, tx: Tx, agent: StoredAgent) -> Agent:
        beat = Heartbeats(self.install)
        chat = beat.standing_chat(tx, agent)
        own = {
            "home": str(self.install.folder.home(agent.owner_id, agent.name)),
            "chat_id": chat and chat.id,
            "heartbeat": beat.shown(tx, agent),
        }
        return Agent.model_validate(agent.model_dump() | own)


def _named(tx: Tx, actor: Actor, name: str) -> StoredAgent:
    return agents.get(tx, actor.id, name.replace("\0", " ").strip().lower())


def _housed(agent: Agent) -> Agent:
    """Whoever is told of a home can write in it straight away."""
    if not (root := Path(agent.home)).exists():
        home.furnish(root)
    return agent
