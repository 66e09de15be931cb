"""The tools over MCP."""

from starlette.types import Receive, Scope, Send

from hourhand.scheduler.live_tools import LiveTools
from hourhand.service.service import Service


class McpEndpoint:
    def __init__(self, service: Service, live_tools: LiveTools) -> None:
        pass

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        pass

    async def aclose(self) -> None:
        pass
