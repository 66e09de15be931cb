"""Agents."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.chat import AgentSpec, StoredAgent
from hourhand.domain.values import Page, Paging
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.store import paging
from hourhand.store.tables import agents
from hourhand.store.transaction import Row, Tx

_OWNED = sa.select(agents).where(agents.c.owner_id == sa.bindparam("owner_id"))
_NAMED = _OWNED.where(agents.c.name == sa.bindparam("name"))


def add(tx: Tx, owner: User, spec: AgentSpec) -> StoredAgent:
    tx.insert(
        agents,
        owner_id=owner.id,
        workspace_id=owner.workspace_id,
        name=spec.name,
        spec=spec.model_dump_json(),
    )
    tx.forget()
    tx.announce("settings", owner.id)
    return get(tx, owner.id, spec.name)


def find(tx: Tx, owner_id: int, name: str) -> StoredAgent | None:
    found: list[StoredAgent] = tx.remember(
        ("agent", owner_id, name), lambda: _agents(tx.all(_NAMED, owner_id=owner_id, name=name))
    )
    return found[0] if found else None


def get(tx: Tx, owner_id: int, name: str) -> StoredAgent:
    if agent := find(tx, owner_id, name):
        return agent
    raise NotFound(_("There is no agent named {name}.", name=name))


def listed(tx: Tx, owner_id: int, wanted: Paging) -> Page[StoredAgent]:
    return paging.page(tx, _OWNED.params(owner_id=owner_id), [agents.c.id], wanted, _agents)


def change(tx: Tx, agent: StoredAgent, **values: Any) -> StoredAgent:
    tx.update(agents, agent.id, **values)
    tx.forget()
    tx.announce("settings", agent.owner_id)
    return get(tx, agent.owner_id, agent.name)


def delete(tx: Tx, agent: StoredAgent) -> None:
    tx.execute(agents.delete().where(agents.c.id == agent.id))
    tx.announce("settings", agent.owner_id)


def _agents(rows: Sequence[Row]) -> list[StoredAgent]:
    return [StoredAgent.model_validate(json.loads(row.spec) | row._asdict()) for row in rows]
