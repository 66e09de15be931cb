"""`/mcp`: the schedule tools for an API token, and for a run's token the tools of its turn."""

import asyncio
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from hourhand.domain.tool import Tool
from hourhand.errors import HourhandError, Unauthorized
from hourhand.scheduler.live_tools import LiveTools
from hourhand.service.access import bearer_token
from hourhand.service.service import Service
from hourhand.tools.desk import Desk
from hourhand.tools.schedule import schedule_tools

JSON_RPC_SERVER_ERROR = -32000


class McpEndpoint:
    def __init__(self, service: Service, live_tools: LiveTools) -> None:
        self._service, self._live_tools = service, live_tools

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            tools = await self._tools(bearer_token(Headers(scope=scope).get("authorization")))
        except HourhandError as refusal:
            await _refuse(refusal)(scope, receive, send)
            return
        server = await asyncio.to_thread(import_module, "hourhand.tools.mcp_server")
        await server.serve(tools, scope, receive, send)

    async def _tools(self, token: str | None) -> Sequence[Tool[Any]]:
        if token and (lent := self._live_tools.find(token)) is not None:
            return lent
        actor = await asyncio.to_thread(self._service.access.authenticate, token, "mcp")
        tools = schedule_tools(Desk(self._service, actor))
        return [tool for tool in tools if ("read" if tool.read_only else "write") in actor.scopes]


def _refuse(refusal: HourhandError) -> JSONResponse:
    error = {"code": JSON_RPC_SERVER_ERROR, "message": refusal.message}
    challenge = {"WWW-Authenticate": "Bearer"} if isinstance(refusal, Unauthorized) else None
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, refusal.status, challenge)
