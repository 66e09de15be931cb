"""Importing other schedulers' jobs, and keeping tasks in files."""

from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.transfer import ApplyReport, ApplyRequest, ImportReport, ImportRequest, Origin
from hourhand.domain.values import parse
from hourhand.importers import task_file
from hourhand.importers.files import text_of
from hourhand.service.moving.applying import Application
from hourhand.service.moving.importing import Import
from hourhand.service.moving.links import PATIENCE
from hourhand.service.moving.roster import Roster
from hourhand.service.part import Part
from hourhand.service.tasks import Tasks


class Transfer(Part):
    """The checking is done before the write, which holds up the dispatcher."""

    def import_jobs(self, actor: Actor, origin: Origin, request: ImportRequest) -> ImportReport:
        """Tasks arrive paused. A job that cannot come is reported, and the rest go on."""
        with self._reading(actor, "write") as tx:
            work = Import(self._catalogue(tx, actor), actor, origin, request)
        if not request.dry_run:
            with self.install.db.write(PATIENCE) as tx:
                work.save(tx)
        return work.report()

    def import_upload(
        self, actor: Actor, origin: Origin, content: bytes, timezone: str | None, *, dry_run: bool
    ) -> ImportReport:
        """One file, without its companions."""
        given = {"text": text_of(content), "timezone": timezone or None, "dry_run": dry_run}
        return self.import_jobs(actor, origin, parse(ImportRequest, given))

    def export(self, actor: Actor) -> str:
        with self._reading(actor) as tx:
            return Roster(tx, actor.user).export()

    def apply(self, actor: Actor, request: ApplyRequest) -> ApplyReport:
        """All or nothing."""
        actor.require("read")
        actor.require("write")
        entries = task_file.read(request.text)
        with self._reading(actor) as tx:
            work = Application(self._catalogue(tx, actor), actor, entries, request)
        if not request.dry_run:
            with self.install.db.write(PATIENCE) as tx:
                work.save(tx)
            Tasks(self.install).remove_folders([one.task.id for one in work.doomed])
        return work.report()

    def file_schema(self) -> dict[str, Any]:
        return task_file.json_schema()
