"""Routes for tasks and schedules."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from hourhand.api.context import PREFIX, Changes, Core, Me, PathId
from hourhand.domain.run import Run, RunFilter
from hourhand.domain.task import Batch, NewTask, Task, TaskFilter, TaskSpec
from hourhand.domain.values import Id, Input, LongLine, Page, Record
from hourhand.service.explanations import Forecast, PreviewRequest, Why

router = APIRouter(tags=["tasks"])
public = APIRouter(tags=["tasks"])


class Test(Input):
    changes: dict[str, Any] = Field(default_factory=dict)
    """Edits to try without saving them."""
    deliver: bool = False


class TriggerUrl(Record):
    url: str
    """Shown once. POST to it; the body reaches the task as data."""


class Triggered(Record):
    run_id: Id
    status: str


@router.get("/tasks")
def list_tasks(core: Core, me: Me, wanted: Annotated[TaskFilter, Query()]) -> Page[Task]:
    return core.tasks.page(me, wanted)


@router.post("/tasks", status_code=201, responses={200: {"model": Task}})
def create_task(core: Core, me: Me, new: NewTask, response: Response) -> Task:
    """With a `key` that is in use, the existing task is the answer, with status 200."""
    task, created = core.tasks.create(me, new)
    response.status_code = 201 if created else 200
    return task


@router.post("/tasks/batch", status_code=201)
def create_tasks(core: Core, me: Me, batch: Batch) -> Page[Task]:
    """All or nothing. The items are in the order given."""
    return Page[Task].model_construct(
        items=[one.task for one in core.tasks.create_all(me, batch.tasks)]
    )


@router.post("/tasks/test", status_code=201)
def try_draft(core: Core, me: Me, draft: TaskSpec, deliver: bool = False) -> Run:
    """Run a task once without saving it."""
    return core.runs.test_draft(me, draft, deliver=deliver)


@router.get("/tasks/find")
def find_task(core: Core, me: Me, ref: Annotated[LongLine, Query()]) -> Task:
    """By id, or by a name that only one task has."""
    return core.tasks.find(me, ref)


@router.get("/tasks/{id}")
def get_task(core: Core, me: Me, id: PathId) -> Task:
    return core.tasks.get(me, id)


@router.patch("/tasks/{id}")
def update_task(core: Core, me: Me, id: PathId, changes: Changes) -> Task:
    """Include `revision` to be refused if the task has changed since you read it."""
    return core.tasks.update(me, id, changes)


@router.delete("/tasks/{id}", status_code=204)
def delete_task(core: Core, me: Me, id: PathId, force: bool = False) -> None:
    """Cancels its work and removes its history. An upstream of other tasks needs `force`."""
    core.tasks.delete(me, id, force=force)


@router.post("/tasks/{id}/pause")
def pause_task(core: Core, me: Me, id: PathId) -> Task:
    return core.tasks.pause(me, id)


@router.post("/tasks/{id}/resume")
def resume_task(core: Core, me: Me, id: PathId) -> Task:
    return core.tasks.resume(me, id)


@router.post("/tasks/{id}/run-now", status_code=201)
def run_now(core: Core, me: Me, id: PathId) -> Run:
    return core.runs.run_now(me, id)


@router.post("/tasks/{id}/test", status_code=201)
def try_task(core: Core, me: Me, id: PathId, test: Test | None = None) -> Run:
    test = test or Test()
    return core.runs.test(me, id, test.changes, deliver=test.deliver)


@router.get("/tasks/{id}/runs")
def list_runs_of_task(
    core: Core, me: Me, id: PathId, wanted: Annotated[RunFilter, Query()]
) -> Page[Run]:
    return core.runs.page(me, wanted.model_copy(update={"task_id": id}))


@router.get("/tasks/{id}/why")
def why(core: Core, me: Me, id: PathId, time: Annotated[LongLine | None, Query()] = None) -> Why:
    """What became of a time, as typed, or why it was not due."""
    return core.explanations.why(me, id, time)


@router.post("/tasks/{id}/trigger", status_code=201)
def rotate_trigger(core: Core, me: Me, id: PathId, request: Request) -> TriggerUrl:
    """Give the task a new secret URL. Any earlier one stops working."""
    base = core.install.settings.link_base(request.base_url)
    return TriggerUrl(url=f"{base}{PREFIX}/triggers/{core.runs.rotate_trigger(me, id)}")


@router.delete("/tasks/{id}/trigger", status_code=204)
def remove_trigger(core: Core, me: Me, id: PathId) -> None:
    core.runs.remove_trigger(me, id)


@public.post("/triggers/{secret}", status_code=202)
async def trigger(core: Core, secret: str, request: Request) -> Triggered:
    """Needs no token: the URL is the credential."""
    run = await asyncio.to_thread(core.runs.trigger, secret, await request.body())
    return Triggered(run_id=run.id, status=run.status)


@router.post("/schedules/preview")
def preview_schedule(core: Core, me: Me, asked: PreviewRequest) -> Forecast:
    return core.explanations.preview(me, asked)
