"""Saving and reading tasks."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from hourhand.domain.action import Prompt, Reminder, Script
from hourhand.domain.inbox import Routing
from hourhand.domain.planning import Timing
from hourhand.domain.task import CURRENT, FINISHED, Role, State, Task, TaskFilter, TaskSpec
from hourhand.domain.values import Page
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.schedule.spec import Manual
from hourhand.store import nodes, paging
from hourhand.store.bulk import Rows, among, chunks
from hourhand.store.tables import UNFINISHED, runs, task_links, tasks
from hourhand.store.transaction import Row, Tx

RECENT = 12

_PROJECTED = (
    *("name", "folded_name", "key", "agent", "kind", "chat_id", "node"),
    *("timing", "routing", "reminder", "spec"),
)
_STATE = [tasks.c[name] for name in Task.model_fields if name in tasks.c and name not in _PROJECTED]
_LOADED = sa.select(
    *_STATE,
    tasks.c.trigger_digest.is_not(None).label("has_trigger"),
    tasks.c.node.label("runs_on"),
    *(tasks.c[name] for name in ("name", "kind", "timing", "spec")),
)
_BY_IDS = _LOADED.where(among(tasks.c.id))
_latest = (
    sa.select((sa.cast(runs.c.id, sa.Text) + ":" + runs.c.status).label("mark"))
    .where(runs.c.task_id == tasks.c.id, ~runs.c.hidden)
    .order_by(runs.c.id.desc())
    .limit(RECENT)
    .correlate(tasks)
    .subquery()
)
_RECENT = sa.select(sa.func.aggregate_strings(_latest.c.mark, " ")).scalar_subquery()
_SHOWN = _LOADED.add_columns(_RECENT.label("recent"))
_OWNED = _SHOWN.where(tasks.c.id == sa.bindparam("id"))

timing_from = lru_cache(maxsize=4096)(Timing.model_validate_json)
routing_from = lru_cache(maxsize=256)(Routing.model_validate_json)


@dataclass(frozen=True, slots=True)
class Prepared:
    """A checked spec, ready to store."""

    spec: TaskSpec
    timing: str
    """The JSON of its Timing."""
    node: str | None


@dataclass(frozen=True)
class Lineage:
    role: Role = Role.ORDINARY
    parent_id: int | None = None
    payer_id: int | None = None
    depth: int = 0


def insert(
    tx: Tx,
    owner_id: int,
    workspace_id: int,
    new: Sequence[tuple[Prepared, State, datetime | None]],
    lineage: Lineage,
) -> list[int]:
    ids: list[int] = []
    for some in chunks(new):
        ids += tx.insert_all(
            tasks,
            ("state", "next_run_at", *_PROJECTED),
            [(state, at, *_project(task)) for task, state, at in some],
            owner_id=owner_id,
            workspace_id=workspace_id,
            updated_at=tx.now,
            **vars(lineage),
        )
    _link(tx, {task_id: task.spec for task_id, (task, *__) in zip(ids, new, strict=True)})
    tx.announce("tasks", owner_id)
    return ids


def rewrite(tx: Tx, edits: Sequence[tuple[Task, Prepared]]) -> None:
    rows = [(task, task.revision + 1, tx.now, *_project(new)) for task, new in edits]
    change_all(tx, ("revision", "updated_at", *_PROJECTED), rows)
    relink(tx, {task.id: new.spec for task, new in edits})


def change(tx: Tx, task: Task, **values: Any) -> None:
    change_all(tx, tuple(values), [(task, *values.values())])


def change_all(tx: Tx, columns: tuple[str, ...], rows: Rows) -> None:
    """Each row is a task, then the new values of `columns`."""
    for some in chunks(rows):
        tx.update_all(tasks, columns, [(task.id, *values) for task, *values in some])
    for task, *__ in rows:
        tx.announce("tasks", task.owner_id, task.id if len(rows) == 1 else None)


def _project(task: Prepared) -> tuple[Any, ...]:
    spec, action = task.spec, task.spec.action
    reminder = action if isinstance(action, Reminder) else None
    return (
        spec.name,
        spec.name.casefold(),
        spec.key,
        spec.agent,
        action.kind,
        action.chat_id if isinstance(action, Prompt) else None,
        task.node,
        task.timing,
        _routing_json(spec.channels or (), spec.notify, reminder and reminder.repeat),
        reminder and reminder.text,
        spec_json(spec),
    )


def spec_json(spec: TaskSpec) -> str:
    return TaskSpec.__pydantic_serializer__.to_json(spec, exclude_none=True).decode()


@lru_cache(maxsize=256)
def _routing_json(channels: tuple[str, ...], notify: bool, repeat: Any) -> str:
    return Routing(channels=channels, notify=notify, repeat=repeat).model_dump_json(
        exclude_defaults=True
    )


def relink(tx: Tx, specs: Mapping[int, TaskSpec]) -> None:
    for ids in chunks(list(specs)):
        tx.execute(task_links.delete().where(task_links.c.task_id.in_(ids)))
    _link(tx, specs)


def _link(tx: Tx, specs: Mapping[int, TaskSpec]) -> None:
    links = [
        {"task_id": task_id, "upstream_id": upstream, "starts": spec.action.after_upstream}
        for task_id, spec in specs.items()
        if spec.action.kind == "agent"
        for upstream in spec.action.upstream
    ]
    if links:
        tx.connection.execute(task_links.insert(), links)


def get(tx: Tx, owner_id: int | None, task_id: int) -> Task:
    """With no owner, anyone's."""
    row = tx.first(_OWNED, id=task_id)
    if row is None or owner_id not in (None, row.owner_id):
        raise NotFound(_("There is no such task."))
    return _task(tx, row)


def load(tx: Tx, ids: Collection[int]) -> dict[int, Task]:
    """Those that exist, without their recent outcomes."""
    return {
        row.id: _task(tx, row) for some in chunks(list(ids)) for row in tx.all(_BY_IDS, ids=some)
    }


def spec_as_saved(tx: Tx, task_id: int) -> dict[str, Any]:
    """Without the defaults that follow from other fields, so that an edit can change them."""
    saved: dict[str, Any] = json.loads(
        tx.scalar(sa.select(tasks.c.spec).where(tasks.c.id == task_id))
    )
    return saved


def listed(tx: Tx, owner_id: int, wanted: TaskFilter) -> Page[Task]:
    query = _SHOWN.where(*_conditions(owner_id, wanted))
    return paging.page(
        tx, query, [tasks.c.id], wanted, partial(_tasks, tx), lambda row: len(row.spec)
    )


def _conditions(owner_id: int, wanted: TaskFilter) -> list[Any]:
    found = paging.matching(tasks, owner_id=owner_id, agent=wanted.agent, kind=wanted.kind)
    in_progress = tasks.c.id.in_(sa.select(runs.c.task_id).where(UNFINISHED, runs.c.task_id > 0))
    if wanted.state == "current":
        found.append(tasks.c.state.in_(CURRENT) | in_progress)
    elif wanted.state == "finished":
        found.append(tasks.c.state.in_(FINISHED) & ~in_progress)
    elif wanted.state:
        found.append(tasks.c.state == wanted.state)
    if wanted.q:
        found.append(tasks.c.folded_name.contains(wanted.q.casefold(), autoescape=True))
    return found


def named(tx: Tx, owner_id: int, name: str) -> list[Task]:
    same = (tasks.c.owner_id == owner_id, tasks.c.folded_name == name.casefold())
    return _tasks(tx, tx.all(_SHOWN.where(*same).order_by(tasks.c.state.in_(FINISHED)).limit(10)))


def ids_by_key(tx: Tx, owner_id: int, keys: Sequence[str]) -> dict[str, int]:
    query = sa.select(tasks.c.key, tasks.c.id, tasks.c.owner_id).where(among(tasks.c.key, "keys"))
    return {
        row.key: row.id
        for some in chunks(keys)
        for row in tx.all(query, keys=some)
        if row.owner_id == owner_id
    }


def where(tx: Tx, **wanted: object) -> list[Task]:
    """Tasks by the value of columns, oldest first."""
    return _tasks(tx, tx.all(_LOADED.where(*paging.matching(tasks, **wanted)).order_by(tasks.c.id)))


def mentioning(tx: Tx, owner_id: int, name: str) -> list[Task]:
    """Tasks whose spec has a string that starts with this name: those that might refer to it."""
    found = tasks.c.spec.contains(f'"{name}', autoescape=True)
    return _tasks(tx, tx.all(_LOADED.where(found, tasks.c.owner_id == owner_id)))


def count_active(tx: Tx, owner_id: int) -> int:
    return tx.count(tasks, tasks.c.owner_id == owner_id, tasks.c.state == State.ACTIVE)


def any_active(tx: Tx, owner_id: int) -> bool:
    active = sa.exists().where(tasks.c.owner_id == owner_id, tasks.c.state == State.ACTIVE)
    return bool(tx.scalar(sa.select(active)))


def owner_of(tx: Tx, task_id: int) -> int | None:
    owner_id: int | None = tx.scalar(sa.select(tasks.c.owner_id).where(tasks.c.id == task_id))
    return owner_id


def dependants(tx: Tx, upstream_ids: Sequence[int]) -> list[Task]:
    """Other tasks that use the result of any of these."""
    query = sa.select(task_links.c.task_id).where(among(task_links.c.upstream_id))
    linked = {one for ids in chunks(upstream_ids) for one in tx.scalars(query, ids=ids)}
    return list(load(tx, linked - set(upstream_ids)).values())


def set_upstream(tx: Tx, task: Task, upstream: Sequence[int]) -> None:
    """Keep only these."""
    spec = spec_as_saved(tx, task.id)
    spec["action"]["upstream"] = upstream
    kept = TaskSpec.model_validate(spec)
    change(tx, task, spec=spec_json(kept), revision=task.revision + 1)
    relink(tx, {task.id: kept})


def upstream_ids(tx: Tx, ids: Collection[int]) -> set[int]:
    return set(tx.scalars(sa.select(task_links.c.upstream_id).where(task_links.c.task_id.in_(ids))))


def _tasks(tx: Tx, rows: Sequence[Row]) -> list[Task]:
    return [_task(tx, row) for row in rows]


def _task(tx: Tx, row: Row) -> Task:
    stored = row._asdict()
    label = row.runs_on
    if label and row.state == State.ACTIVE and label not in nodes.live_labels(tx):
        stored["state_reason"] = _("No node with the label {label} is up.", label=label)
    marks = [mark.split(":") for mark in (stored.get("recent") or "").split()]
    marks.sort(key=lambda mark: -int(mark[0]))
    stored["recent"] = [{"id": run_id, "status": status} for run_id, status in marks]
    try:
        # Many tasks share a timing, which is then parsed once.
        timing = timing_from(row.timing)
        stored |= {
            "catch_up": timing.catch_up,
            "schedule": timing.schedule,
            "bounds": timing.bounds,
        }
        return Task.model_validate(json.loads(row.spec) | stored)
    except (ValidationError, json.JSONDecodeError, TypeError) as error:
        return _unreadable(row.kind, stored, error)


def _unreadable(kind: str, stored: dict[str, Any], error: Exception) -> Task:
    """A stand-in, so that one bad row spoils no list, and can be seen and deleted."""
    action = {"reminder": Reminder(text="?"), "script": Script(source="?")}.get(kind)
    stand_in = {"schedule": Manual(), "action": action or Prompt(prompt="?"), "timezone": "UTC"}
    problem = {"channels": (), "catch_up": False, "unreadable": fault_of(error)}
    return Task.model_validate(stored | stand_in | problem)


def fault_of(error: Exception) -> str:
    cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
    return _("The task cannot be loaded or planned: {cause}", cause=cause)
