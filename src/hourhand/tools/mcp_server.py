"""Tools as an MCP server. Importing this is slow."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from hourhand.domain.briefing import DATA
from hourhand.domain.tool import Tool
from hourhand.errors import HourhandError, NotFound

VERSION = version("hourhand")
# Some clients show the model only this until it goes looking for a tool.
INSTRUCTIONS = (
    "Hourhand runs reminders, scripts and agent prompts on a schedule, even after this session "
    "ends. Use it when the person wants something done later or regularly, or asks what is "
    f"scheduled or how a run went. {DATA}"
)


def server_with(list_tools: Callable[..., Any], call_tool: Callable[..., Any]) -> Server:
    return Server(
        "hourhand",
        version=VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve(tools: Sequence[Tool[Any]], scope: Scope, receive: Receive, send: Send) -> None:
    """One request. With no session to keep, any node can answer and a restart loses nothing."""
    by_name = {tool.name: tool for tool in tools}

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool) for tool in tools])

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if not (tool := by_name.get(params.name)):
                offered = ", ".join(by_name) or "none"
                raise NotFound(f"This credential has no such tool. Its tools: {offered}.")
            return text_result(await tool.call(params.arguments or {}))
        except HourhandError as refusal:
            return text_result(str(refusal), failed=True)

    server = server_with(list_tools, call_tool)
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def text_result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def _listed(tool: Tool[Any]) -> types.Tool:
    arguments: type = tool.arguments
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=_schema(arguments),
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
    )


@cache
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema()
