"""Importing: deciding what becomes of each job, then saving those that can come."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import get_args

from hourhand.domain.account import Actor
from hourhand.domain.action import Equipment
from hourhand.domain.resource import Secret
from hourhand.domain.task import NewTask, TaskSpec
from hourhand.domain.transfer import ImportedJob, ImportReport, ImportRequest, Origin, Verdict
from hourhand.domain.values import parse
from hourhand.errors import Conflict, Forbidden, Invalid
from hourhand.i18n import _
from hourhand.importers import crontab, hermes, openclaw
from hourhand.importers.credentials import Keyring
from hourhand.importers.draft import Draft, Reading, one_line
from hourhand.schedule.describe import describe
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import load_zone
from hourhand.service.moving.fitting import Fitting
from hourhand.service.moving.links import cycle_in, with_action
from hourhand.service.rights import check_ceiling
from hourhand.service.tasks import Tasks, Vetted
from hourhand.service.vetting import Timed, Vetting
from hourhand.store import audit, resources, tasks, transfer
from hourhand.store.catalogue import Catalogue
from hourhand.store.tasks import Prepared
from hourhand.store.transaction import Tx

READERS: dict[Origin, Callable[[Reading], list[Draft]]] = {
    "openclaw": openclaw.read,
    "hermes": hermes.read,
    "crontab": crontab.read,
}
# OpenClaw delays a job that is due on the hour by up to this, unasked.
_USUAL_STAGGER = timedelta(minutes=5)
_TICK = timedelta(microseconds=1)


def _steady(schedule: Schedule, bounds: Bounds, zone: str) -> Timetable:
    return Timetable(schedule, bounds.model_copy(update={"jitter": None}), load_zone(zone))


def _note_sandbox(draft: Draft, spec: TaskSpec) -> None:
    code = spec.prompt.gate if spec.prompt else spec.action
    if getattr(code, "sandbox", False):
        draft.notes.append(
            _("Its commands run in a sandbox, with no network and none of this machine's files.")
        )


class Import:
    """Made in a read, which does all the checking. `save` is the only part that writes."""

    def __init__(
        self, catalogue: Catalogue, actor: Actor, origin: Origin, request: ImportRequest
    ) -> None:
        self._catalogue, self._actor, self._request = catalogue, actor, request
        tx, zone = catalogue.tx, request.timezone or actor.user.timezone
        self._reading = Reading(request, zone, tx.now, Keyring(self._saved_secret))
        self._drafts = READERS[origin](self._reading)
        keys = {key for draft in self._drafts for key in (draft.key, *draft.upstream)}
        self._ids = tasks.ids_by_key(tx, actor.id, [key for key in keys if key.isprintable()])
        self._existing = set(self._ids)
        self._vetted: dict[str, Vetted] = {}
        self._secrets: dict[str, Secret] = {}
        self._vet_all()
        self._check_links()

    def _saved_secret(self, name: str) -> str | None:
        vault = self._catalogue.install.vault
        found = resources.open(self._catalogue.tx, vault, self._actor.user, Secret, name)
        return found.spec.value if found else None

    def _vet_all(self) -> None:
        fitting = Fitting(self._catalogue, self._actor)
        vetting, seen = Vetting(self._catalogue, self._actor), set[str]()
        for draft in self._drafts:
            if draft.key and draft.key in seen:
                draft.key, draft.left_out = "", _("An earlier job in the file has the same id.")
            seen.add(draft.key)
            if draft.left_out or draft.key in self._existing:
                continue
            try:
                task = fitting.task(draft)
                prepared, timed = vetting.vet(task)
                self._check_zone(draft, task)
                _note_sandbox(draft, prepared.spec)
                self._vetted[draft.key] = Vetted(self._with_secrets(draft, prepared), timed, True)
            except (Invalid, Forbidden) as error:
                draft.left_out = str(error)

    def _check_zone(self, draft: Draft, task: NewTask) -> None:
        recorded = draft.recorded_next
        if not recorded or not 1970 < recorded.year < 9000:
            return
        zone = self._reading.zone
        earliest = recorded - (task.bounds.jitter or _USUAL_STAGGER) - _TICK
        due = _steady(task.schedule, task.bounds, zone).next_after(earliest)
        if due and due <= recorded:
            return
        doubt = _(
            "Its recorded next time, {time} UTC, is not on its schedule in {zone}. "
            "Give the time zone that it ran in.",
            time=format_local(recorded, UTC),
            zone=zone,
        )
        if not self._request.timezone:
            raise Invalid(doubt)
        draft.notes.append(doubt)

    def _with_secrets(self, draft: Draft, prepared: Prepared) -> Prepared:
        """They are added after vetting, which would not find them saved yet."""
        if not draft.secrets:
            return prepared
        named, new = parse(Equipment, {"secrets": draft.secrets}), self._reading.keyring.new
        check_ceiling(self._actor, named)
        self._secrets |= {
            name: parse(Secret, {"name": name, "value": new[name]})
            for name in named.secrets
            if name in new
        }
        names = ", ".join(named.secrets)
        draft.notes.append(_("Its credentials are kept in these secrets: {names}.", names=names))
        spec = with_action(prepared.spec, secrets=named.secrets)
        return Prepared(spec, prepared.timing, prepared.node)

    def _check_links(self) -> None:
        linked = {d.key: d for d in self._drafts if d.upstream and d.key in self._vetted}
        known = {key for draft in linked.values() for key in draft.upstream} & self._existing
        found = tasks.load(self._catalogue.tx, [self._ids[key] for key in known]).values()
        usable = {task.key for task in found if task.action.kind != "reminder"} | set(self._vetted)
        for draft in linked.values():
            kept = [key for key in dict.fromkeys(draft.upstream) if key in usable][:50]
            if lost := set(draft.upstream).difference(kept):
                note = _("It runs without the results of {keys}.", keys=", ".join(sorted(lost)))
                draft.notes.append(note)
            draft.upstream = kept
        if cycle_in({key: draft.upstream for key, draft in linked.items()}):
            self._keep_backward_links(linked)

    def _keep_backward_links(self, linked: dict[str, Draft]) -> None:
        later = set(linked)
        for key, draft in linked.items():
            if lost := later.intersection(draft.upstream):
                draft.upstream = [one for one in draft.upstream if one not in lost]
                draft.notes.append(
                    _(
                        "Jobs in this file feed each other in a circle, so it runs without the "
                        "results of {keys}.",
                        keys=", ".join(sorted(lost)),
                    )
                )
            later.remove(key)

    def save(self, tx: Tx) -> None:
        install, actor = self._catalogue.install, self._actor
        created = Tasks(install).insert(tx, actor, list(self._vetted.values()))
        for key, (task, new) in zip(self._vetted, created, strict=True):
            self._ids[key] = task.id
            self._existing.update(() if new else [key])
        fresh = [d for d in self._drafts if d.key in self._vetted and d.key not in self._existing]
        for name in sorted(
            {name for draft in fresh for name in draft.secrets} & set(self._secrets)
        ):
            if resources.find(tx, actor.user, "secret", name):
                raise Conflict(
                    _("A secret named {name} has just been saved. Try again.", name=name)
                )
            saved = resources.save(tx, install.vault, actor.user, self._secrets[name], "")
            audit.record(tx, actor, "secret.create", saved.id, name)
        linked = {
            self._ids[draft.key]: with_action(
                self._vetted[draft.key].prepared.spec,
                upstream=tuple(self._ids[key] for key in draft.upstream),
            )
            for draft in fresh
            if draft.upstream
        }
        transfer.complete(tx, linked)

    def _first_time(self, timed: Timed) -> datetime | None:
        timing = timed.timing
        if not timing.bounds.jitter:
            return timed.next_at
        return _steady(timing.schedule, timing.bounds, timing.timezone).next_after(
            self._reading.now
        )

    def report(self) -> ImportReport:
        sentence, shown = cache(describe), lru_cache(1024)(one_line)
        items = []
        for draft in self._drafts:
            fields = {"key": draft.key, "name": draft.name, "task_id": self._ids.get(draft.key)}
            if draft.key in self._existing:
                items.append(ImportedJob(**fields, verdict="existing"))
            elif draft.left_out:
                reason = shown(draft.left_out, 500)
                items.append(ImportedJob(**fields, verdict="left_out", notes=(reason,)))
            else:
                timed = self._vetted[draft.key].timed
                timing = timed.timing
                job = ImportedJob(
                    **fields,
                    verdict="changed" if draft.notes else "carried",
                    notes=tuple(shown(note, 500) for note in dict.fromkeys(draft.notes)),
                    schedule=sentence(timing.schedule, timing.bounds, timing.timezone),
                    timezone=timing.timezone,
                    next_run_at=self._first_time(timed),
                )
                items.append(job)
        counts = Counter(item.verdict for item in items)
        return ImportReport(
            dry_run=self._request.dry_run,
            counts={verdict: counts[verdict] for verdict in get_args(Verdict)},
            notes=tuple(self._reading.notes),
            items=items,
        )
