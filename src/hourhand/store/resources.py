"""Channels, endpoints, secrets, projects, CLI agents and MCP servers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.resource import SPECS, Resource, ResourceKind, ResourceSpec, Shareable
from hourhand.domain.values import Page, Paging
from hourhand.store import paging
from hourhand.store.tables import resources
from hourhand.store.transaction import Row, Tx
from hourhand.store.vault import Vault

Spec = TypeVar("Spec", bound=ResourceSpec)

_MINE = resources.c.owner_id == sa.bindparam("user_id")
_SHARED = resources.c.shared & (resources.c.workspace_id == sa.bindparam("workspace"))
_USABLE = sa.select(resources, _MINE.label("mine")).where(
    resources.c.kind == sa.bindparam("kind"), _MINE | _SHARED
)
_NAMED = _USABLE.where(resources.c.name == sa.bindparam("name")).order_by(_MINE.desc())


@dataclass(frozen=True)
class Opened(Generic[Spec]):
    spec: Spec
    trusted: bool
    """An admin defined it, so it may be at a private address."""


def save(
    tx: Tx, vault: Vault, owner: User, spec: ResourceSpec, label: str, replacing: int | None = None
) -> Resource:
    values = {
        "label": label,
        "shown": spec.model_dump_json(exclude=spec.sealed | {"shared"}),
        "sealed": vault.seal(spec.model_dump_json(include=spec.sealed)),
        "shared": isinstance(spec, Shareable) and spec.shared,
    }
    if replacing:
        tx.update(resources, replacing, **values)
    else:
        owned = {"owner_id": owner.id, "workspace_id": owner.workspace_id}
        tx.insert(resources, kind=spec.kind, name=spec.name, **owned, **values)
    tx.forget()
    tx.announce("settings", owner.id)
    saved = find(tx, owner, spec.kind, spec.name)
    assert saved
    return saved


def find(tx: Tx, user: User, kind: ResourceKind, name: str) -> Resource | None:
    """The user's own, or else one that an admin shares with their workspace."""
    row = _row(tx, user, kind, name)
    return _resources([row])[0] if row else None


def with_id(tx: Tx, user: User, kind: ResourceKind, id: str) -> Resource | None:
    query = _USABLE.where(sa.cast(resources.c.id, sa.Text) == id)
    found = _resources(tx.all(query, kind=kind, user_id=user.id, workspace=user.workspace_id))
    return found[0] if found else None


def open(tx: Tx, vault: Vault, user: User, spec: type[Spec], name: str) -> Opened[Spec] | None:
    if not (row := _row(tx, user, spec.kind, name)):
        return None
    whole = _shown(row) | json.loads(vault.open(row.sealed))
    return Opened(spec.model_validate(whole), trusted=user.admin or row.shared)


def listed(tx: Tx, user: User, kind: ResourceKind, wanted: Paging) -> Page[Resource]:
    query = _USABLE.params(kind=kind, user_id=user.id, workspace=user.workspace_id)
    return paging.page(tx, query, [resources.c.id], wanted, _resources)


def delete(tx: Tx, owner_id: int, resource: Resource) -> None:
    tx.execute(resources.delete().where(resources.c.id == resource.id))
    tx.announce("settings", owner_id)


def stop_sharing(tx: Tx, owner_id: int) -> None:
    tx.execute(resources.update().where(resources.c.owner_id == owner_id), shared=False)


def any_sealed(tx: Tx) -> str | None:
    """Something to try the key on."""
    sealed: str | None = tx.scalar(sa.select(resources.c.sealed).order_by(resources.c.id).limit(1))
    return sealed


def _row(tx: Tx, user: User, kind: ResourceKind, name: str) -> Row | None:
    row: Row | None = tx.remember(
        (kind, user.id, name),
        lambda: tx.first(
            _NAMED, kind=kind, name=name, user_id=user.id, workspace=user.workspace_id
        ),
    )
    return row


def _shown(row: Row) -> dict[str, Any]:
    shown: dict[str, Any] = json.loads(row.shown)
    return shown | {"shared": row.shared} if issubclass(SPECS[row.kind], Shareable) else shown


def _resources(rows: Sequence[Row]) -> list[Resource]:
    return [
        Resource(
            **_shown(row),
            id=row.id,
            label=row.label,
            mine=row.mine,
            created_at=row.created_at,
        )
        for row in rows
    ]
