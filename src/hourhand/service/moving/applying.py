"""Applying a task file: working out every change, then making them in one write."""

import difflib
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

from hourhand.domain.account import Actor
from hourhand.domain.task import Role, State, Task, TaskSpec
from hourhand.domain.transfer import AppliedTask, ApplyReport, ApplyRequest, Effect
from hourhand.errors import Conflict, Invalid
from hourhand.i18n import _
from hourhand.importers import yaml_writer
from hourhand.importers.task_file import MOMENTS, Entry, located
from hourhand.service import editing
from hourhand.service.moving.links import cycle_in, with_action
from hourhand.service.moving.roster import AT_REST, Roster, key_of
from hourhand.service.tasks import Tasks, Vetted
from hourhand.service.vetting import Vetting
from hourhand.store import tasks, transfer
from hourhand.store.catalogue import Catalogue
from hourhand.store.transaction import Tx
from hourhand.store.transfer import Saved, TypedTimes

_COMPARED = [name for name in TaskSpec.model_fields if name != "key"]


@dataclass
class _Step:
    entry: Entry
    saved: Saved | None
    vetted: Vetted
    """Without upstreams, some of which may have no id yet."""
    typed: TypedTimes
    edited: bool = False

    @property
    def spec(self) -> TaskSpec:
        return self.vetted.prepared.spec

    @property
    def pauses(self) -> bool:
        return bool(self.saved and self.entry.paused and self.saved.task.state is State.ACTIVE)

    @property
    def resumes(self) -> bool:
        paused = self.saved and self.saved.task.state is State.PAUSED
        return bool(paused and self.entry.paused is False)

    @property
    def ends_paused(self) -> bool:
        if not self.saved:
            return self.vetted.paused
        return self.pauses or (self.saved.task.state in AT_REST and not self.resumes)

    @property
    def effect(self) -> Effect:
        if not self.saved:
            return "create"
        return "update" if self.edited or self.pauses or self.resumes else "unchanged"


class Application:
    """Made in a read, which does all the checking. `save` is the only part that writes."""

    def __init__(
        self, catalogue: Catalogue, actor: Actor, entries: list[Entry], request: ApplyRequest
    ) -> None:
        self._actor, self._request, self._tasks = actor, request, Tasks(catalogue.install)
        self._roster, self._vetting = Roster(catalogue.tx, actor.user), Vetting(catalogue, actor)
        self._revisions = transfer.revisions(catalogue.tx, actor.id)
        self._steps: dict[str, _Step] = {}
        self._names = {one.task.id: key_of(one.task) for one in self._roster.saved}
        """What each saved task is called here: the file's key for it, if the file has one."""
        self._listed: set[int] = set()
        for entry in entries:
            with located(entry.written):
                self._steps[entry.key] = self._step(entry)
        self.doomed = [
            one for one in self._roster.saved if request.prune and self._prunes(one.task)
        ]
        self._ids = {key: task_id for task_id, key in self._names.items()}
        self._upstreams = self._checked_links()
        self._diffs = self._all_diffs() if request.dry_run else {}

    def _prunes(self, task: Task) -> bool:
        unlisted = task.key and task.id not in self._listed
        return bool(unlisted) and not self._roster.why_not_in_files(task)

    def _step(self, entry: Entry) -> _Step:
        spec, saved = entry.spec, self._roster.find(entry.key)
        task = saved.task if saved else None
        if saved:
            self._claim(entry, saved.task)
            spec = _as_before(spec, saved)
        if entry.links.chat:
            spec = with_action(spec, chat_id=self._roster.chat_titled(entry.links.chat, task))
        prepared, timed = self._vetting.vet(spec, _unlinked(task) if task else None)
        typed = _typed_times(entry.spec, prepared.spec)
        step = _Step(entry, saved, Vetted(prepared, timed, bool(entry.paused)), typed)
        if saved:
            before = _unlinked(saved.spec)
            step.edited = any(getattr(before, f) != getattr(step.spec, f) for f in _COMPARED)
        return step

    def _claim(self, entry: Entry, task: Task) -> None:
        if task.id in self._listed or task.role is not Role.ORDINARY:
            raise Invalid(_("Another task has this key."), field="key")
        if entry.spec.action.kind != task.action.kind:
            message = _("A task's kind cannot change. Give it a new key.")
            raise Invalid(message, field="action.kind")
        self._listed.add(task.id)
        self._names[task.id] = entry.key

    def _checked_links(self) -> dict[str, list[str]]:
        """Every task's upstreams as they will be, which is when a cycle would matter."""
        doomed = {self._names[one.task.id] for one in self.doomed}
        graph = {
            self._names[one.task.id]: [self._names[id] for id in one.task.prompt.upstream]
            for one in self._roster.saved
            if one.task.prompt
        }
        for key, step in self._steps.items():
            with located(step.entry.written):
                upstream = [self._upstream(one, doomed) for one in step.entry.links.upstream]
            upstream = list(dict.fromkeys(upstream))
            step.edited |= upstream != graph.get(key, [])
            graph[key] = upstream
        if users := [key for key in graph if key not in doomed and doomed.intersection(graph[key])]:
            raise Conflict(
                _("These tasks use the result of one to be pruned: {keys}.", keys=", ".join(users))
            )
        for key in cycle_in({key: upstream for key, upstream in graph.items() if upstream}):
            if key in self._steps:
                with located(self._steps[key].entry.written):
                    message = _("That would make the task its own upstream.")
                    raise Invalid(message, field="action.upstream")
        return graph

    def _upstream(self, key: str, doomed: set[str]) -> str:
        if step := self._steps.get(key):
            spec = step.spec
        elif (saved := self._roster.find(key)) and self._names[saved.task.id] not in doomed:
            key, spec = self._names[saved.task.id], saved.spec
        else:
            message = _("No task that would remain has the key {key}.", key=key)
            raise Invalid(message, field="action.upstream")
        if spec.action.kind == "reminder":
            message = _("{name} is a reminder, and has no result.", name=spec.name)
            raise Invalid(message, field="action.upstream")
        return key

    def _all_diffs(self) -> dict[str, str]:
        roster = self._roster
        diffs = {key_of(one.task): _diff(roster.fields_as_saved(one), None) for one in self.doomed}
        for key, step in self._steps.items():
            if step.effect != "unchanged":
                before = roster.fields_as_saved(step.saved) | {"key": key} if step.saved else None
                after = roster.fields(key, step.spec, self._upstreams[key], step.ends_paused)
                diffs[key] = _diff(before, after)
        return diffs

    def save(self, tx: Tx) -> None:
        """Pausing and deleting come before creating and resuming, to make room in the quota."""
        if not self._revisions.items() <= transfer.revisions(tx, self._actor.id).items():
            raise _raced()
        steps, actor = self._steps.values(), self._actor
        editing.pause(tx, actor, self._current(tx, [step for step in steps if step.pauses]))
        self._edit(tx, [step for step in steps if step.saved and step.edited])
        if self.doomed:
            editing.delete(tx, actor, [one.task for one in self.doomed], force=False)
        self._create(tx, [step for step in steps if not step.saved])
        self._complete(tx)
        editing.resume(tx, actor, self._current(tx, [step for step in steps if step.resumes]))

    def _current(self, tx: Tx, steps: list[_Step]) -> list[Task]:
        """Runs may have moved the tasks on since the read."""
        found = tasks.load(tx, [self._ids[step.entry.key] for step in steps])
        return [found[self._ids[step.entry.key]] for step in steps]

    def _edit(self, tx: Tx, steps: list[_Step]) -> None:
        new = [step.vetted.prepared for step in steps]
        editing.rewrite(tx, self._actor, list(zip(self._current(tx, steps), new, strict=True)))
        # A new schedule starts a finished task again.
        meant_to_rest = self._current(tx, [step for step in steps if step.entry.paused])
        editing.pause(tx, self._actor, [t for t in meant_to_rest if t.state is State.ACTIVE])

    def _create(self, tx: Tx, steps: list[_Step]) -> None:
        created = self._tasks.insert(tx, self._actor, [step.vetted for step in steps])
        for step, (task, new) in zip(steps, created, strict=True):
            if not new:
                raise _raced()
            self._ids[step.entry.key] = task.id

    def _complete(self, tx: Tx) -> None:
        """Add what needs ids, and give its key to a task that was exported without one."""
        specs, typed = {}, {}
        for key, step in self._steps.items():
            task_id, saved = self._ids[key], step.saved
            upstream = tuple(self._ids[one] for one in self._upstreams[key])
            if (upstream and step.edited) or (saved and not saved.task.key):
                specs[task_id] = (
                    with_action(step.spec, upstream=upstream) if upstream else step.spec
                )
            if step.typed != (saved.typed if saved else {}):
                typed[task_id] = step.typed
        transfer.complete(tx, specs)
        transfer.remember_typed(tx, typed)

    def report(self) -> ApplyReport:
        rows: list[tuple[str, str, Effect, bool]] = [
            (key, step.spec.name, step.effect, step.ends_paused)
            for key, step in self._steps.items()
        ]
        rows += [(key_of(one.task), one.task.name, "delete", False) for one in self.doomed]
        items = [
            AppliedTask(
                key=key,
                name=name,
                effect=effect,
                paused=paused,
                task_id=self._ids.get(key),
                diff=self._diffs.get(key),
            )
            for key, name, effect, paused in rows
        ]
        counts = Counter(item.effect for item in items)
        return ApplyReport(
            dry_run=self._request.dry_run,
            counts={effect: counts[effect] for effect in get_args(Effect)},
            items=items,
        )


def _raced() -> Conflict:
    return Conflict(_("Your tasks changed while the file was being checked. Apply it again."))


def _unlinked(spec: Any) -> Any:
    return with_action(spec, upstream=()) if spec.prompt and spec.prompt.upstream else spec


def _as_before(spec: TaskSpec, saved: Saved) -> TaskSpec:
    """A zone that is left out, and a time such as `5m`, keep the meaning that they first had."""
    zone = spec.timezone or saved.task.timezone
    changes: dict[str, Any] = {"timezone": zone}
    for part, name in MOMENTS:
        holder = changes.get(part, getattr(spec, part))
        *typed, instant = saved.typed.get(name, [""])
        if typed == [getattr(holder, name, None), zone]:
            changes[part] = holder.model_copy(update={name: datetime.fromisoformat(instant)})
    return spec.model_copy(update=changes)


def _typed_times(written: TaskSpec, resolved: TaskSpec) -> TypedTimes:
    return {
        name: [text, resolved.timezone or "", getattr(getattr(resolved, part), name).isoformat()]
        for part, name in MOMENTS
        if isinstance(text := getattr(getattr(written, part), name, None), str)
    }


def _diff(before: dict[str, Any] | None, after: dict[str, Any] | None) -> str:
    old, new = (yaml_writer.dump(one).splitlines() if one else [] for one in (before, after))
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
