"""A workplace's MCP servers, as tools."""

import asyncio
import json
import re
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from pydantic import RootModel, ValidationError

from hourhand import network
from hourhand.domain.backend import McpServer
from hourhand.domain.masking import Mask
from hourhand.domain.tool import Tool
from hourhand.errors import Conflict, HourhandError, Unavailable
from hourhand.i18n import _
from hourhand.runners.commands import host_environment
from hourhand.runners.process import Capture, Command, Launcher

START_SECONDS = 120
CALL_SECONDS = 600
MAX_TOOLS = 128
MAX_MESSAGE_BYTES = 16 * 1024 * 1024
MAX_WAITING_MESSAGES = 10_000


@asynccontextmanager
async def mcp_tools(server: McpServer, launcher: Launcher) -> AsyncIterator[list[Tool[Any]]]:
    """The connection has a task of its own, so that its failure does not cancel the turn."""
    ready: asyncio.Future[list[Tool[Any]]] = asyncio.get_running_loop().create_future()
    errors = Capture(600)
    holder = asyncio.create_task(_hold(server, launcher, ready, errors))
    try:
        either: list[asyncio.Future[Any]] = [ready, holder]
        await asyncio.wait(either, timeout=START_SECONDS, return_when="FIRST_COMPLETED")
        if not ready.done():
            cause = _cause(holder.exception()) if holder.done() else _("It did not answer in time.")
            message = _(
                "The MCP server {name} could not be used. Check its settings. ({cause})",
                name=server.name,
                cause=_masked(f"{cause} {errors.finish()}".strip(), server),
            )
            raise Unavailable(message)
        yield ready.result()
    finally:
        holder.cancel()
        await asyncio.gather(holder, return_exceptions=True)


async def _hold(
    server: McpServer, launcher: Launcher, ready: asyncio.Future[list[Tool[Any]]], errors: Capture
) -> None:
    transport = _http(server, server.url) if server.url else _stdio(server, launcher, errors)
    async with Client(transport, read_timeout_seconds=CALL_SECONDS) as client:
        page = await client.list_tools()
        listed = list(page.tools)
        while page.next_cursor and len(listed) <= MAX_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            listed += page.tools
        if len(listed) > MAX_TOOLS:
            raise Unavailable(_("It has more than {count} tools.", count=MAX_TOOLS))
        ready.set_result([_tool(server, client, each) for each in listed])
        await anyio.sleep_forever()


@asynccontextmanager
async def _http(server: McpServer, url: str) -> AsyncIterator[Any]:
    timeout = httpx2.Timeout(CALL_SECONDS, connect=15)
    http = network.http_client(
        allow_private=server.allow_private, headers=server.headers, timeout=timeout
    )
    async with http, streamable_http_client(url, http_client=http) as streams:
        yield streams


@asynccontextmanager
async def _stdio(server: McpServer, launcher: Launcher, errors: Capture) -> AsyncIterator[Any]:
    """The MCP package's own transport would leave the data folder in view and daemons running."""
    lines = _Lines()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    ours, theirs = socket.socketpair()
    ours.setblocking(False)

    async def run(folder: Path) -> None:
        command = Command(server.command, folder, "host", {**host_environment(), **server.env})
        with lines.sender:
            await launcher.run(command, lines.feed, errors.feed, theirs.fileno())

    async def send() -> None:
        async for each in to_send:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
            await asyncio.get_running_loop().sock_sendall(ours, line.encode())

    # Not the working folder: `python -m` or `npx` would run what the agent had written there.
    with tempfile.TemporaryDirectory() as folder, ours, theirs, outgoing, to_send, lines.receiver:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run(Path(folder))), group.create_task(send())]
            yield lines.receiver, outgoing
            for task in tasks:
                task.cancel()


class _Lines:
    """Turns a server's output into messages, and hangs up on a server that floods it."""

    def __init__(self) -> None:
        streams = anyio.create_memory_object_stream[SessionMessage](MAX_WAITING_MESSAGES)
        self.sender, self.receiver = streams
        self._pending = bytearray()

    def feed(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._deliver(bytes(self._pending) + end)
            self._pending.clear()
        self._pending += rest
        if len(self._pending) > MAX_MESSAGE_BYTES:
            self._pending.clear()
            self.sender.close()

    def _deliver(self, line: bytes) -> None:
        # Servers often print banners and logs among their messages.
        with suppress(ValidationError, anyio.ClosedResourceError, anyio.BrokenResourceError):
            message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
            try:
                self.sender.send_nowait(SessionMessage(message))
            except anyio.WouldBlock:
                self.sender.close()


def _tool(server: McpServer, client: Client, listed: types.Tool) -> Tool[Any]:
    class Arguments(RootModel[dict[str, Any]]):
        @classmethod
        def model_json_schema(cls, *args: Any, **options: Any) -> dict[str, Any]:
            return listed.input_schema

    async def call(given: Arguments) -> str:
        try:
            result = await client.call_tool(listed.name, given.root)
        except (MCPError, RuntimeError, ValidationError) as error:
            raise Unavailable(_masked(f"The MCP server failed: {error}", server)) from error
        blocks = (getattr(block, "resource", block) for block in result.content)
        text = "\n".join(getattr(block, "text", "[Content that is not text]") for block in blocks)
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise Conflict(_masked(text, server))
        return text

    # Providers allow only these characters, and no more than 64 of them.
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server.name[:20]}_{listed.name}")[:64]
    example = json.dumps(dict.fromkeys(listed.input_schema.get("required", ()), "…"))
    read_only = bool(listed.annotations and listed.annotations.read_only_hint)
    return Tool(name, listed.description or "", Arguments, call, example, read_only)


def _cause(error: BaseException | None) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error.message if isinstance(error, HourhandError) else str(error) or type(error).__name__


def _masked(text: str, server: McpServer) -> str:
    mask = Mask()
    mask.add([server.url, *server.env.values()])
    mask.add(value.removeprefix("Bearer ") for value in server.headers.values())
    return mask(text)
