"""What importing and applying need of many tasks at once."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from hourhand.domain.task import Role, Task, TaskSpec
from hourhand.store import tasks
from hourhand.store.tables import chats
from hourhand.store.tables import tasks as table
from hourhand.store.transaction import Tx

TypedTimes = dict[str, list[str]]
"""For a field that a file gave as typed text: the text, its zone, and the instant it became."""


class Saved(NamedTuple):
    task: Task
    spec: TaskSpec
    """Without the defaults that follow from other fields."""
    typed: TypedTimes


def saved(tx: Tx, owner_id: int) -> list[Saved]:
    """Oldest first."""
    query = sa.select(table.c.id, table.c.spec, table.c.typed_times)
    rows = {row.id: row for row in tx.all(query.where(table.c.owner_id == owner_id))}
    return [
        Saved(
            task,
            task if task.unreadable else TaskSpec.model_validate_json(rows[task.id].spec),
            json.loads(rows[task.id].typed_times or "{}"),
        )
        for task in tasks.where(tx, owner_id=owner_id)
    ]


def revisions(tx: Tx, owner_id: int) -> dict[int, int]:
    ordinary = (table.c.owner_id == owner_id, table.c.role == Role.ORDINARY)
    return {
        row.id: row.revision
        for row in tx.all(sa.select(table.c.id, table.c.revision).where(*ordinary))
    }


def pinned_chats(tx: Tx, owner_id: int) -> list[int]:
    pinned = (chats.c.owner_id == owner_id, chats.c.pinned, ~chats.c.archived)
    return tx.scalars(sa.select(chats.c.id).where(*pinned))


def complete(tx: Tx, specs: Mapping[int, TaskSpec]) -> None:
    """Save specs that differ only in their key and upstreams. This is not a revision."""
    rows = [(task_id, spec.key, tasks.spec_json(spec)) for task_id, spec in specs.items()]
    tx.update_all(table, ("key", "spec"), rows)
    tasks.relink(tx, specs)


def remember_typed(tx: Tx, typed: Mapping[int, TypedTimes]) -> None:
    rows = [(task_id, json.dumps(times)) for task_id, times in typed.items()]
    tx.update_all(table, ("typed_times",), rows)
