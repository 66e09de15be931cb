"""Routes for health, status, spending and events."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from hourhand.api.context import Core, Me, Running
from hourhand.domain.usage import UsageFilter, UsageReport
from hourhand.domain.values import Input, Record
from hourhand.service.events import STREAM_HEADERS
from hourhand.service.overview import Overview

router = APIRouter(tags=["status"])
root = APIRouter(tags=["status"])


class Health(Record):
    status: str
    problem: str | None


class Switch(Input):
    enabled: bool


@root.get("/healthz", responses={503: {"model": Health}})
async def health(scheduler: Running, response: Response) -> Health:
    """Whether the dispatcher is making good passes. Needs no token."""
    problem = scheduler.problem()
    response.status_code = 503 if problem else 200
    return Health(status="stalled" if problem else "ok", problem=problem)


@router.get("/status")
def get_status(core: Core, me: Me, scheduler: Running) -> Overview:
    return core.overview.status(me, scheduler.problem())


@router.put("/scheduling")
def set_scheduling(core: Core, me: Me, switch: Switch) -> Switch:
    """Turn all scheduling off or on. Time off counts as downtime."""
    core.overview.set_scheduling(me, switch.enabled)
    return switch


@router.get("/usage")
def get_usage(core: Core, me: Me, wanted: Annotated[UsageFilter, Query()]) -> UsageReport:
    return core.overview.usage(me, wanted)


@router.get(
    "/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def events(core: Core, me: Me, request: Request) -> StreamingResponse:
    """Each event names a topic and, if only one thing changed, its id. Read it again to see how."""
    me.require("read")
    check = partial(core.access.authenticate, request.state.token, me.interface)
    return StreamingResponse(core.events.stream(me, check), headers=STREAM_HEADERS)
