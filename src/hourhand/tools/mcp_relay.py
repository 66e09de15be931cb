"""MCP over standard input and output, passed on to the server's `/mcp`. Importing this is slow."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server

from hourhand.client.discovery import START_ONE, find_server, is_loopback
from hourhand.errors import HourhandError, Unavailable
from hourhand.tools.mcp_server import server_with, text_result

TIMEOUT = httpx2.Timeout(120, connect=10)


async def relay() -> None:
    """Until standard input ends."""
    server = server_with(_list_tools, _call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    try:
        async with _server() as client:
            return types.ListToolsResult(tools=(await client.list_tools()).tools)
    except HourhandError as error:
        raise MCPError(types.INTERNAL_ERROR, error.message) from error


async def _call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        async with _server() as client:
            result = await client.call_tool(params.name, params.arguments)
    except HourhandError as error:
        return text_result(error.message, failed=True)
    return types.CallToolResult(content=result.content, is_error=result.is_error)


@asynccontextmanager
async def _server() -> AsyncIterator[Client]:
    """Found anew for each request, since it may have restarted on another port."""
    address, token = find_server(None, None)
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"},
        timeout=TIMEOUT,
        trust_env=not is_loopback(address),
    )
    try:
        async with (
            http,
            Client(streamable_http_client(f"{address}/mcp", http_client=http)) as client,
        ):
            yield client
    except* (httpx2.ConnectError, httpx2.ConnectTimeout) as errors:
        raise Unavailable(f"No server answers at {address}. {START_ONE}") from errors
    except* (httpx2.HTTPError, MCPError) as errors:
        raise Unavailable(f"The request to {address} failed: {_first(errors)}") from errors


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
