"""Routes for import, export and apply."""

from typing import Any

from fastapi import APIRouter, Response

from hourhand.api.context import Core, Me
from hourhand.domain.transfer import ApplyReport, ApplyRequest, ImportReport, ImportRequest, Origin

router = APIRouter(tags=["transfer"])


class Yaml(Response):
    media_type = "application/yaml"


@router.post("/import/{origin}")
def import_jobs(core: Core, me: Me, origin: Origin, request: ImportRequest) -> ImportReport:
    """Tasks arrive paused, and importing twice makes no doubles."""
    return core.transfer.import_jobs(me, origin, request)


@router.get("/export", response_class=Yaml)
def export_tasks(core: Core, me: Me) -> Yaml:
    """Your unfinished tasks, as a task file."""
    return Yaml(core.transfer.export(me))


@router.get("/export/schema")
def task_file_schema(core: Core, me: Me) -> dict[str, Any]:
    """The JSON Schema of a task file."""
    return core.transfer.file_schema()


@router.post("/apply")
def apply_tasks(core: Core, me: Me, request: ApplyRequest) -> ApplyReport:
    """Make your tasks match a task file, all or nothing."""
    return core.transfer.apply(me, request)
