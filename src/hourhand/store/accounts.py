"""Users and workspaces."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from hourhand.domain.account import DEFAULT_WORKSPACE, Preferences, User, UserRole, Workspace
from hourhand.domain.budget import STARTING_BUDGET, Budget
from hourhand.domain.chat import AgentSpec
from hourhand.domain.policy import Policy
from hourhand.domain.task import MAIN_AGENT
from hourhand.domain.values import Page, Paging
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.schedule.zones import machine_zone_name
from hourhand.store import agents, paging, tables
from hourhand.store.tables import users, workspaces
from hourhand.store.transaction import Row, Tx

_USERS = sa.select(users, workspaces.c.name.label("workspace"), workspaces.c.policy).join(
    workspaces
)
_USER = _USERS.where(users.c.id == sa.bindparam("id"))
_USER_IDS = sa.select(users.c.id)
_policy = lru_cache(maxsize=64)(Policy.model_validate_json)
_preferences = lru_cache(maxsize=256)(Preferences.model_validate_json)
_budget = lru_cache(maxsize=256)(Budget.model_validate_json)


def ensure_first_admin(tx: Tx) -> None:
    if not user_ids(tx):
        add_user(tx, "admin", "admin", add_workspace(tx, DEFAULT_WORKSPACE))


def add_user(tx: Tx, name: str, role: UserRole, workspace: Workspace) -> User:
    user_id = tx.insert(
        users,
        name=name,
        role=role,
        workspace_id=workspace.id,
        preferences=Preferences().model_dump_json(),
        budget=STARTING_BUDGET.model_dump_json(),
    )
    added = user(tx, user_id)
    agents.add(tx, added, AgentSpec(name=MAIN_AGENT))
    return added


def user(tx: Tx, user_id: int) -> User:
    found: User = tx.remember(("user", user_id), lambda: _users(tx.all(_USER, id=user_id))[0])
    return found


def user_named(tx: Tx, name: str) -> User | None:
    return next(iter(_users(tx.all(_USERS.where(users.c.name == name)))), None)


def user_ids(tx: Tx) -> list[int]:
    return tx.scalars(_USER_IDS)


def in_use(tx: Tx, user_id: int) -> bool:
    """Whether they have done anything. Talking in a chat is all that the audit log leaves out."""
    theirs = (sa.exists().where(one.c.owner_id == user_id) for one in (tables.chats, tables.audit))
    return bool(tx.scalar(sa.select(sa.or_(*theirs))))


def list_users(tx: Tx, wanted: Paging) -> Page[User]:
    return paging.page(tx, _USERS, [users.c.id], wanted, _users)


def password_hash(tx: Tx, user_id: int) -> str | None:
    found: str | None = tx.scalar(sa.select(users.c.password_hash).where(users.c.id == user_id))
    return found


def change_user(tx: Tx, user_id: int, **values: Any) -> User:
    tx.update(users, user_id, **values)
    tx.forget()
    tx.announce("settings", user_id)
    return user(tx, user_id)


def move_user(tx: Tx, user_id: int, workspace: Workspace) -> None:
    """What they own goes with them; history stays with the workspace it was made in."""
    for table in (tables.tasks, tables.chats, tables.agents, tables.resources):
        tx.execute(table.update().where(table.c.owner_id == user_id), workspace_id=workspace.id)
    change_user(tx, user_id, workspace_id=workspace.id)


def add_workspace(tx: Tx, name: str) -> Workspace:
    tx.insert(workspaces, name=name, policy=Policy().model_dump_json())
    return workspace(tx, name)


def has_workspace(tx: Tx, name: str) -> bool:
    return tx.count(workspaces, workspaces.c.name == name) > 0


def workspace(tx: Tx, name: str) -> Workspace:
    for found in _workspaces(tx.all(sa.select(workspaces).where(workspaces.c.name == name))):
        return found
    raise NotFound(_("There is no workspace named {name}.", name=name), field="workspace")


def list_workspaces(tx: Tx, wanted: Paging) -> Page[Workspace]:
    return paging.page(tx, sa.select(workspaces), [workspaces.c.id], wanted, _workspaces)


def set_policy(tx: Tx, workspace_id: int, policy: Policy) -> None:
    tx.update(workspaces, workspace_id, policy=policy.model_dump_json())
    tx.forget()
    tx.announce("settings")


def _workspaces(rows: Sequence[Row]) -> list[Workspace]:
    return [Workspace(id=row.id, name=row.name, policy=_policy(row.policy)) for row in rows]


def _users(rows: Sequence[Row]) -> list[User]:
    return [
        User.model_validate(
            row._asdict()
            | {
                "has_password": row.password_hash is not None,
                "preferences": _preferences(row.preferences),
                "timezone": _preferences(row.preferences).timezone or machine_zone_name(),
                "budget": _budget(row.budget),
                "policy": _policy(row.policy),
            }
        )
        for row in rows
    ]
