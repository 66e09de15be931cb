"""What routes are given."""

from typing import Annotated, Any

from fastapi import Body, Depends, Path, Query, Request
from fastapi.security import HTTPBearer

from hourhand.domain.account import Actor
from hourhand.domain.values import MAX_ID, Paging
from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.service import Service

PREFIX = "/api/v1"


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _scheduler(request: Request) -> Scheduler:
    scheduler: Scheduler = request.app.state.scheduler
    return scheduler


async def _actor(
    request: Request, documented: Annotated[object, Depends(HTTPBearer(auto_error=False))]
) -> Actor:
    actor: Actor = request.state.actor
    return actor


Core = Annotated[Service, Depends(_service)]
Running = Annotated[Scheduler, Depends(_scheduler)]
Me = Annotated[Actor, Depends(_actor)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
Paged = Annotated[Paging, Query()]
Changes = Annotated[
    dict[str, Any], Body(description="The fields to change. Omitted ones stay; null clears one.")
]
