"""What an agent may set going unasked: child tasks, follow-ups and asks. None can recur."""

from datetime import timedelta
from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.action import Equipment
from hourhand.domain.backend import Grant
from hourhand.domain.chat import StoredAgent
from hourhand.domain.job import Occasion
from hourhand.domain.masking import Mask
from hourhand.domain.task import NewTask, Role, Task
from hourhand.domain.values import parse
from hourhand.errors import Conflict, Forbidden
from hourhand.i18n import _
from hourhand.schedule.typed import parse_time
from hourhand.schedule.zones import load_zone
from hourhand.service.heartbeats import Heartbeats
from hourhand.service.part import Part
from hourhand.service.rights import within
from hourhand.service.tasks import Tasks
from hourhand.store import agents, asks, heartbeats, notices
from hourhand.store.catalogue import Catalogue
from hourhand.store.mail import Mail, Notice
from hourhand.store.tasks import Lineage
from hourhand.store.transaction import Tx

MOST_DEPTH = 2
MOST_OPEN = {Role.CHILD: 10, Role.FOLLOW_UP: 20}
MOST_A_DAY = 100
MOST_ASKS = 20


def acting(occasion: Occasion) -> Actor:
    return Actor(occasion.job.owner, "agent", ("read", "write"), occasion.equipment)


class Initiative(Part):
    """The occasion stands for the actor: it says who acts, with which rights, at whose cost."""

    def delegate(
        self, occasion: Occasion, name: str, prompt: str, tools: tuple[Grant, ...] | None
    ) -> Task:
        action = {"prompt": prompt} | ({} if tools is None else {"tools": tools})
        with self._writing(acting(occasion)) as tx:
            now = {"schedule": {"kind": "at", "at": tx.now}}
            fields = now | {"name": name, "channels": (), "notify": False}
            return self._add(tx, occasion, Role.CHILD, fields, action)

    def follow_up(self, occasion: Occasion, name: str, at: str, prompt: str) -> Task:
        job = occasion.job
        with self._writing(acting(occasion)) as tx:
            agent = Heartbeats(self.install).with_chat(tx, acting(occasion), _fresh(tx, occasion))
            beat = heartbeats.task_of(tx, agent)
            zone = beat.timezone if beat else job.owner.timezone
            with within("at"):
                once = {"kind": "at", "at": parse_time(at, tx.now, load_zone(zone))}
            fields = {"name": name, "schedule": once, "timezone": zone}
            action = {"prompt": prompt, "chat_id": agent.chat_id, "quiet_allowed": True}
            routing = beat.model_dump(include={"channels", "failure_channels"}) if beat else {}
            return self._add(tx, occasion, Role.FOLLOW_UP, fields | routing, action)

    def ask(self, occasion: Occasion, text: str) -> tuple[int, bool]:
        """The ask's id, and whether it is new: the owner is never asked one thing twice."""
        job, agent = occasion.job, occasion.agent
        with self._writing(acting(occasion)) as tx:
            mask = Mask()
            mask.add(
                Catalogue(self.install, tx, job.owner).secrets(occasion.equipment.secrets).values()
            )
            text, waiting = mask(text), heartbeats.waiting_asks(tx, agent)
            for ask in waiting:
                if ask.text.casefold().split() == text.casefold().split():
                    return ask.id, False
            if len(waiting) >= MOST_ASKS:
                raise Conflict(f"{MOST_ASKS} asks are waiting already. Wait for answers.")
            where = {"agent": agent.name, "chat_id": agent.chat_id, "run_id": job.run_id}
            added = asks.add(tx, job.owner, "question", text, **where)
            _tell_of_ask(tx, occasion, added.id, text)
            return added.id, True

    def _add(
        self, tx: Tx, occasion: Occasion, role: Role, fields: dict[str, Any], action: dict[str, Any]
    ) -> Task:
        actor, parent, tasks = acting(occasion), occasion.job.task, Tasks(self.install)
        _check_room(tx, occasion.agent, role)
        caps = parent.model_dump(include={"timeout", "node"}) if parent else {}
        new = (
            fields | caps | {"agent": occasion.agent.name, "action": _handed_on(occasion) | action}
        )
        # Vetted as of a moment ago, so that now is still a time to come.
        just_before = Tx(tx.connection, tx.now - timedelta(seconds=1))
        vetted = tasks.vet_all(just_before, actor, [parse(NewTask, new)], None, role)
        payer = parent or heartbeats.task_of(tx, occasion.agent)
        lineage = Lineage(
            role,
            parent_id=parent.id if parent else None,
            payer_id=(payer.payer_id or payer.id) if payer else None,
            depth=(parent.depth if parent else 0) + 1,
        )
        return tasks.insert(tx, actor, vetted, lineage)[0].task


def _fresh(tx: Tx, occasion: Occasion) -> StoredAgent:
    return agents.get(tx, occasion.job.owner.id, occasion.agent.name)


def _handed_on(occasion: Occasion) -> dict[str, Any]:
    """The parent's own equipment and caps, but for `host`, which only a person can grant."""
    using = occasion.equipment
    kept = using.model_dump(include={*Equipment.model_fields, "max_requests", "max_tokens"})
    return kept | {"kind": "agent", "tools": [tool for tool in using.tools if tool != "host"]}


def _check_room(tx: Tx, agent: StoredAgent, role: Role) -> None:
    if heartbeats.count_open(tx, agent, role) >= MOST_OPEN[role]:
        raise Forbidden(f"{MOST_OPEN[role]} of these are open already. Let some finish first.")
    if heartbeats.count_made(tx, agent, role, tx.now - timedelta(days=1)) >= MOST_A_DAY:
        raise Forbidden(f"You have made {MOST_A_DAY} of these in 24 hours, which is the limit.")


def _tell_of_ask(tx: Tx, occasion: Occasion, ask_id: int, text: str) -> None:
    owner, beat = occasion.job.owner, heartbeats.task_of(tx, occasion.agent)
    channels = beat.channels if beat else owner.preferences.channels
    with notices.to_owner(tx, owner.id):
        title = _("{agent} has a question", agent=occasion.agent.name)
        how = _("Answer in its chat, or with `hourhand ask answer {id} TEXT`.", id=ask_id)
    mail = Mail(tx)
    mail.notice(Notice(owner.id, "notice", title, f"{text}\n\n{how}", channels))
    mail.post()
