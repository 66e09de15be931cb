"""Keeping an agent's heartbeat task and standing chat in line with its settings.

The owner can delete either one directly, or archive the chat. The heartbeat is then off, and is put
together again when it is next set.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.chat import Chat, ChatSpec, StoredAgent
from hourhand.domain.heartbeat import Heartbeat, HeartbeatSettings
from hourhand.domain.task import NewTask, Role, State, Task
from hourhand.domain.values import merged, parse
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.service import editing
from hourhand.service.part import Part
from hourhand.service.tasks import Tasks
from hourhand.store import agents, chats, heartbeats
from hourhand.store.tasks import Lineage
from hourhand.store.transaction import Tx

DEFAULTS = HeartbeatSettings()
PROMPT = "Go through the check above, as your standing instructions say."
_SETTING_AT_FAULT = {"schedule": "every", "bounds": "active_hours"}


class Heartbeats(Part):
    def shown(self, tx: Tx, agent: StoredAgent) -> Heartbeat:
        task = heartbeats.task_of(tx, agent)
        enabled = bool(task and task.state is State.ACTIVE and _at_home(task, agent))
        return Heartbeat(
            enabled=enabled,
            every=getattr(task.schedule, "every", None) if task else DEFAULTS.every,
            active_hours=task and task.bounds.active_hours,
            skip_settled=agent.skip_settled,
            task_id=task and task.id,
            next_run_at=task.next_run_at if task and enabled else None,
            state_reason=task and task.state_reason,
        )

    def standing_chat(self, tx: Tx, agent: StoredAgent) -> Chat | None:
        return chats.find(tx, agent.owner_id, agent.chat_id) if agent.chat_id else None

    def set(self, tx: Tx, actor: Actor, agent: StoredAgent, changes: Any) -> StoredAgent:
        if changes == {}:
            return agent
        if changes is None:
            changes = dict.fromkeys(HeartbeatSettings.model_fields)
        with _naming_the_setting():
            wanted = self._wanted(tx, agent, changes)
            agent = agents.change(tx, agent, skip_settled=wanted.skip_settled)
            if task := heartbeats.task_of(tx, agent):
                return self._edit(tx, actor, agent, task, wanted, retime="every" in changes)
            return agent if wanted == DEFAULTS else self._create(tx, actor, agent, wanted)

    def follow_backend(self, tx: Tx, actor: Actor, agent: StoredAgent) -> None:
        """One backend cannot read another's context, so the standing chat starts afresh."""
        if chat := self.standing_chat(tx, agent):
            chats.change(tx, actor.id, chat.id, backend=agent.backend, context=None)
        if task := heartbeats.task_of(tx, agent):
            self._rewrite(tx, actor, task, {})

    def retire_chat(self, tx: Tx, agent: StoredAgent) -> None:
        if chat := self.standing_chat(tx, agent):
            chats.change(tx, agent.owner_id, chat.id, standing=False, pinned=False)

    def _wanted(self, tx: Tx, agent: StoredAgent, changes: object) -> HeartbeatSettings:
        if not isinstance(changes, Mapping):
            raise Invalid(_("Give this as an object, with the settings to change."))
        current = self.shown(tx, agent).model_dump(include=set(HeartbeatSettings.model_fields))
        current["every"] = current["every"] or DEFAULTS.every
        # What was read can be sent back whole.
        shown_only = Heartbeat.model_fields.keys() - HeartbeatSettings.model_fields.keys()
        settings = {name: value for name, value in changes.items() if name not in shown_only}
        return parse(HeartbeatSettings, merged(current, settings))

    def _create(
        self, tx: Tx, actor: Actor, agent: StoredAgent, wanted: HeartbeatSettings
    ) -> StoredAgent:
        agent, tasks = self.with_chat(tx, actor, agent), Tasks(self.install)
        action = {"kind": "agent", "prompt": PROMPT, "chat_id": agent.chat_id}
        new = {
            "name": _("Heartbeat of {agent}", agent=agent.name),
            "agent": agent.name,
            "schedule": {"kind": "every", "every": wanted.every},
            "bounds": {"active_hours": wanted.active_hours},
            "action": action | {"quiet_allowed": True},
            "catch_up": False,
            "paused": not wanted.enabled,
        }
        vetted = tasks.vet_all(tx, actor, [parse(NewTask, new)], None, Role.HEARTBEAT)
        (made,) = tasks.insert(tx, actor, vetted, Lineage(Role.HEARTBEAT))
        return agents.change(tx, agent, heartbeat_task_id=made.task.id, declaration=None)

    def _edit(
        self,
        tx: Tx,
        actor: Actor,
        agent: StoredAgent,
        task: Task,
        wanted: HeartbeatSettings,
        *,
        retime: bool,
    ) -> StoredAgent:
        changes: dict[str, Any] = {}
        if retime and wanted.every != getattr(task.schedule, "every", None):
            changes["schedule"] = {"kind": "every", "every": wanted.every}
        if wanted.active_hours != task.bounds.active_hours:
            changes["bounds"] = {"active_hours": wanted.active_hours}
        if wanted.enabled:
            agent = self.with_chat(tx, actor, agent)
            if not _at_home(task, agent):
                changes |= {"agent": agent.name, "action": {"chat_id": agent.chat_id}}
        if changes:
            task = self._rewrite(tx, actor, task, changes)
        if wanted.enabled:
            editing.resume(tx, actor, [task])
        elif task.state is State.ACTIVE:
            editing.pause(tx, actor, [task])
        return agent

    def _rewrite(self, tx: Tx, actor: Actor, task: Task, changes: Mapping[str, Any]) -> Task:
        tasks = Tasks(self.install)
        return tasks.replace(tx, actor, task, tasks.edited(tx, task, changes))

    def with_chat(self, tx: Tx, actor: Actor, agent: StoredAgent) -> StoredAgent:
        """With a standing chat that tasks can be put in."""
        if not (chat := self.standing_chat(tx, agent)):
            spec = ChatSpec(title=agent.name, agent=agent.name, pinned=True)
            chat_id = chats.add(tx, actor.user, spec, agent.backend, standing=True)
            return agents.change(tx, agent, chat_id=chat_id)
        if chat.archived or not chat.pinned:
            chats.change(tx, actor.id, chat.id, pinned=True, archived=False)
            chats.hide_runs(tx, chat, hidden=False)
        return agent


def _at_home(task: Task, agent: StoredAgent) -> bool:
    return bool(task.prompt and agent.chat_id and task.prompt.chat_id == agent.chat_id)


@contextmanager
def _naming_the_setting() -> Iterator[None]:
    try:
        yield
    except Invalid as refusal:
        first = (refusal.field or "").partition(".")[0]
        refusal.field = f"heartbeat.{_SETTING_AT_FAULT.get(first, first)}".rstrip(".")
        raise
