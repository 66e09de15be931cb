"""The REST application."""

import asyncio

from fastapi import FastAPI, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from hourhand.api import (
    accounts,
    agents,
    chats,
    monitoring,
    problems,
    resources,
    runs,
    status,
    tasks,
    transfer,
)
from hourhand.api.context import PREFIX
from hourhand.domain.account import Interface
from hourhand.errors import HourhandError
from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.access import bearer_token
from hourhand.service.overview import VERSION
from hourhand.service.service import Service

DOCUMENT = f"{PREFIX}/openapi.json"
PUBLIC = ("/healthz", DOCUMENT, f"{PREFIX}/triggers/")
_PROBLEM = {
    "description": "A problem document that names the cause and, if there is one, the field.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    "model": problems.Problem,
}


def build(service: Service, scheduler: Scheduler) -> FastAPI:
    app = FastAPI(
        title="Hourhand",
        version=VERSION,
        openapi_url=DOCUMENT,
        docs_url=None,
        redoc_url=None,
        responses={"4XX": _PROBLEM},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.scheduler = service, scheduler
    problems.install(app)
    app.add_middleware(Authentication, service=service)
    app.include_router(status.root)
    app.include_router(tasks.public, prefix=PREFIX)
    for part in (transfer, tasks, runs, chats, agents, resources, accounts, status, monitoring):
        app.include_router(part.router, prefix=PREFIX)
    return app


class Authentication:
    """Before routing, so that no route can forget it and no stranger's body is parsed."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith(PUBLIC):
            request = Request(scope)
            token = request.state.token = bearer_token(request.headers.get("authorization"))
            by_cli = request.headers.get("user-agent", "").startswith("hourhand-cli")
            interface: Interface = "cli" if by_cli else "api"
            try:
                authenticate = self._service.access.authenticate
                request.state.actor = await asyncio.to_thread(authenticate, token, interface)
            except HourhandError as error:
                await problems.refuse(error)(scope, receive, send)
                return
        await self._app(scope, receive, send)
