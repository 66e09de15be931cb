"""Creating, changing and deleting tasks."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from hourhand.domain.account import Actor
from hourhand.domain.task import CURRENT, NewTask, Role, State, Task, TaskFilter, TaskSpec
from hourhand.domain.values import MAX_ID, Page, merged, parse
from hourhand.errors import Conflict, Forbidden, Invalid, NotFound
from hourhand.i18n import _
from hourhand.service import editing
from hourhand.service.part import Part
from hourhand.service.rights import within
from hourhand.service.vetting import Timed, Vetting
from hourhand.store import audit, tasks, transitions
from hourhand.store.tasks import Lineage, Prepared
from hourhand.store.transaction import Tx

ORDINARY = Lineage()


class Vetted(NamedTuple):
    prepared: Prepared
    timed: Timed
    paused: bool


class Created(NamedTuple):
    task: Task
    new: bool
    """False when its key was in use, and this is the existing task."""


class Tasks(Part):
    """Methods that take a transaction let another part make several changes all or nothing."""

    def get(self, actor: Actor, task_id: int) -> Task:
        with self._reading(actor) as tx:
            return tasks.get(tx, actor.id, task_id)

    def find(self, actor: Actor, reference: str) -> Task:
        """By id, or by a name that only one task has. Current tasks go before finished ones."""
        reference = reference.strip()
        with self._reading(actor) as tx:
            found = {task.id: task for task in tasks.named(tx, actor.id, reference)}
            numeric = reference.isdecimal() and len(reference) < len(str(MAX_ID))
            if numeric and tasks.owner_of(tx, int(reference)) == actor.id:
                return tasks.get(tx, actor.id, int(reference))
        found = {id: task for id, task in found.items() if task.state in CURRENT} or found
        if len(found) > 1:
            ids = ", ".join(map(str, found))
            raise Conflict(
                _("Several tasks are named {name}. Use an id: {ids}.", name=reference, ids=ids)
            )
        if not found:
            raise NotFound(_("There is no task named {name}.", name=reference))
        return found.popitem()[1]

    def page(self, actor: Actor, wanted: TaskFilter) -> Page[Task]:
        with self._reading(actor) as tx:
            return tasks.listed(tx, actor.id, wanted)

    def create(self, actor: Actor, new: NewTask) -> Created:
        return self.create_all(actor, [new], field=None)[0]

    def create_all(
        self, actor: Actor, new: Sequence[NewTask], field: str | None = "tasks"
    ) -> list[Created]:
        """All or nothing. The checking is done before the write, which holds up the dispatcher."""
        with self._reading(actor, "write") as tx:
            vetted = self.vet_all(tx, actor, new, field)
        with self._writing(actor) as tx:
            return self.insert(tx, actor, vetted)

    def vet_all(
        self,
        tx: Tx,
        actor: Actor,
        new: Sequence[NewTask],
        field: str | None,
        role: Role = Role.ORDINARY,
    ) -> list[Vetted | int]:
        """An id stands for a task whose key exists already, however stale the request is."""
        existing = tasks.ids_by_key(tx, actor.id, [task.key for task in new if task.key])
        vetting, vetted = Vetting(self._catalogue(tx, actor), actor, role), list[Vetted | int]()
        try:
            for task in new:
                vetted.append(
                    existing.get(task.key or "") or Vetted(*vetting.vet(task), task.paused)
                )
        except (Invalid, Forbidden):
            with within(f"{field}.{len(vetted)}") if field else nullcontext():
                raise
        return vetted

    def insert(
        self, tx: Tx, actor: Actor, vetted: Sequence[Vetted | int], lineage: Lineage = ORDINARY
    ) -> list[Created]:
        keys = [key for one in vetted if isinstance(one, Vetted) and (key := one.prepared.spec.key)]
        by_key = tasks.ids_by_key(tx, actor.id, keys)
        fresh: dict[int, Vetted] = {}
        taken = set(by_key)
        for position, one in enumerate(vetted):
            if isinstance(one, Vetted) and (key := one.prepared.spec.key) not in taken:
                fresh[position] = one
                taken.update([key] if key else ())
        made = dict(zip(fresh, self._add(tx, actor, list(fresh.values()), lineage), strict=True))
        by_key |= {task.key: task.id for task in made.values() if task.key}
        others = {
            position: one if isinstance(one, int) else by_key[one.prepared.spec.key or ""]
            for position, one in enumerate(vetted)
            if position not in made
        }
        loaded = tasks.load(tx, set(others.values()))
        if len(loaded) < len(set(others.values())):
            raise Conflict(_("A task with one of these keys has just been deleted. Try again."))
        return [
            Created(made[position], True)
            if position in made
            else Created(loaded[others[position]], False)
            for position in range(len(vetted))
        ]

    def _add(self, tx: Tx, actor: Actor, fresh: list[Vetted], lineage: Lineage) -> list[Task]:
        if not fresh:
            return []
        editing.check_quota(tx, actor, sum(not one.paused for one in fresh))
        rows = [
            (one.prepared, State.PAUSED, None)
            if one.paused
            else (one.prepared, State.ACTIVE, one.timed.next_at)
            for one in fresh
        ]
        ids = tasks.insert(tx, actor.id, actor.user.workspace_id, rows, lineage)
        subjects = [
            (task_id, one.prepared.spec.name) for task_id, one in zip(ids, fresh, strict=True)
        ]
        audit.record_all(tx, actor, "task.create", subjects)
        # Copying one is much quicker than reading them all back.
        first, made = tasks.get(tx, actor.id, ids[0]), []
        for task_id, one, (prepared, state, next_at) in zip(ids, fresh, rows, strict=True):
            own = {"id": task_id, "state": state, "next_run_at": next_at, "state_reason": None}
            fields = vars(prepared.spec) | own | {"catch_up": one.timed.timing.catch_up}
            fields.pop("paused", None)
            made.append(first.model_copy(update=fields))
        # Jitter depends on the id, and whether its node is up is known only to a read.
        transitions.activate(tx, [task for task in made if task.bounds.jitter and task.next_run_at])
        unsure = [
            t.id for t, one in zip(made, fresh, strict=True) if t.bounds.jitter or one.prepared.node
        ]
        reread = tasks.load(tx, unsure)
        return [reread.get(task.id, task) for task in made]

    def update(self, actor: Actor, task_id: int, changes: Mapping[str, Any]) -> Task:
        with self._writing(actor) as tx:
            task = tasks.get(tx, actor.id, task_id)
            return self.replace(tx, actor, task, self.edited(tx, task, changes))

    def edited(self, tx: Tx, task: Task, changes: Mapping[str, Any]) -> TaskSpec:
        """The spec that an edit asks for. Omitted fields stay, and null clears one."""
        changes = dict(changes)
        if changes.pop("revision", None) not in (None, task.revision, str(task.revision)):
            raise Conflict(
                _("The task has changed since you read it. Reload it."), field="revision"
            )
        saved = {} if task.unreadable else tasks.spec_as_saved(tx, task.id)
        if isinstance(schedule := changes.get("schedule"), Mapping) and "every" in schedule:
            # An unchanged interval gets its anchor back; a new one counts from now.
            saved.get("schedule", {}).pop("anchor", None)
        if isinstance(action := changes.get("action"), Mapping):
            _check_kind(task, action.get("kind", task.action.kind))
        return parse(TaskSpec, merged(saved, changes))

    def replace(self, tx: Tx, actor: Actor, task: Task, spec: TaskSpec) -> Task:
        _check_kind(task, spec.action.kind)
        if spec.key != task.key and spec.key and tasks.ids_by_key(tx, actor.id, [spec.key]):
            raise Conflict(_("Another task has this key."), field="key")
        prepared, __ = Vetting(self._catalogue(tx, actor), actor).vet(spec, task)
        editing.rewrite(tx, actor, [(task, prepared)])
        return tasks.get(tx, actor.id, task.id)

    def pause(self, actor: Actor, task_id: int) -> Task:
        with self._writing(actor) as tx:
            editing.pause(tx, actor, [tasks.get(tx, actor.id, task_id)])
            return tasks.get(tx, actor.id, task_id)

    def pause_anyones(self, actor: Actor, task_id: int) -> None:
        """An admin can stop a task without being able to read it."""
        with self._writing(actor, "admin") as tx:
            transitions.pause(tx, [tasks.get(tx, None, task_id)], _("An admin paused it."))
            audit.record(tx, actor, "task.pause", task_id, "")

    def resume(self, actor: Actor, task_id: int) -> Task:
        with self._writing(actor) as tx:
            editing.resume(tx, actor, [tasks.get(tx, actor.id, task_id)])
            return tasks.get(tx, actor.id, task_id)

    def delete(self, actor: Actor, task_id: int, *, force: bool = False) -> None:
        with self._writing(actor) as tx:
            editing.delete(tx, actor, [tasks.get(tx, actor.id, task_id)], force=force)
        self.remove_folders([task_id])

    def remove_folders(self, task_ids: Sequence[int]) -> None:
        """Once their deletion has been committed."""
        for task_id in task_ids:
            shutil.rmtree(self.install.folder.task(task_id), ignore_errors=True)


def _check_kind(task: Task, kind: object) -> None:
    if kind != task.action.kind:
        raise Invalid(_("A task's kind cannot change. Create a new task."), field="action.kind")
