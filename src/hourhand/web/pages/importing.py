"""Uploading another scheduler's jobs."""

from starlette.datastructures import UploadFile
from starlette.responses import Response

from hourhand.domain.transfer import ImportReport, Origin
from hourhand.domain.values import Input, parse
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.zones import ZoneName
from hourhand.service.transfer import Transfer
from hourhand.web.forms import filled
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()


class Upload(Input):
    origin: Origin
    timezone: ZoneName | None = None


@pages.get("/import")
def import_page(visit: Visit, report: ImportReport | None = None) -> Response:
    return visit.page("import.html", form=visit.form("/import", visit.values), report=report)


@pages.post("/import", again=import_page)
def upload(visit: Visit) -> Response:
    file = visit.posted.get("file")
    if not (isinstance(file, UploadFile) and file.filename):
        raise Invalid(_("Choose a file."), field="file")
    asked, dry_run = parse(Upload, filled(visit.values)), visit.text("intent") == "check"
    report = Transfer(visit.service.install).import_upload(
        visit.me, asked.origin, file.file.read(), asked.timezone, dry_run=dry_run
    )
    return import_page(visit, report)


@pages.get("/export")
def export(visit: Visit) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="hourhand-tasks.yaml"'}
    text = Transfer(visit.service.install).export(visit.me)
    return Response(text, media_type="application/yaml", headers=headers)
