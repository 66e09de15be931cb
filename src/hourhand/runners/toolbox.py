"""The tools that a workplace gives the built-in agent."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from pydantic import BaseModel

from hourhand.domain.backend import Grant
from hourhand.domain.tool import Tool, spelled_out
from hourhand.domain.turn import Witness, Workplace
from hourhand.errors import Forbidden
from hourhand.runners.commands import command_tools
from hourhand.runners.confined import Confined
from hourhand.runners.files import file_tools
from hourhand.runners.memory import memory_tools
from hourhand.runners.process import Launcher
from hourhand.runners.skills import skill_tool


@asynccontextmanager
async def open_toolbox(
    launcher: Launcher, workplace: Workplace, witness: Witness
) -> AsyncIterator[list[Tool[Any]]]:
    """Raises a HourhandError if a skill or MCP server is unusable. Servers end with the block."""
    tools: list[Tool[Any]] = []
    at_home = {tool.name: tool for tool in _home_tools(launcher, workplace)}
    # Sorted, since a provider's prompt cache depends on the order.
    for grant in sorted(workplace.grants | workplace.askable):
        for tool in await _tools_of(grant, launcher, workplace):
            free = at_home.pop(tool.name, None)
            tools.append(tool if grant in workplace.grants else _asking(tool, witness, free))
    tools += at_home.values()
    if workplace.skills:
        tools.append(await asyncio.to_thread(skill_tool, workplace.skills))
    async with AsyncExitStack() as servers:
        for server in workplace.mcp_servers:
            await asyncio.to_thread(import_module, "hourhand.runners.builtin.mcp_tools")
            from hourhand.runners.builtin.mcp_tools import mcp_tools

            tools += await servers.enter_async_context(mcp_tools(server, launcher))
        yield tools


async def _tools_of(grant: Grant, launcher: Launcher, workplace: Workplace) -> list[Tool[Any]]:
    match grant:
        case "files":
            home = workplace.home if workplace.in_home else None
            roots = (workplace.folder, home) if home else (workplace.folder,)
            return file_tools(Confined(workplace.folder, roots, home, launcher.hidden))
        case "memory":
            return memory_tools(workplace.home)
        case "web":
            await asyncio.to_thread(import_module, "hourhand.runners.builtin.web")
            from hourhand.runners.builtin.web import web_tools

            return web_tools(allow_private=workplace.allow_private)
        case "shell" | "host":
            return [command_tools(launcher, workplace)[grant]]


def _home_tools(launcher: Launcher, workplace: Workplace) -> list[Tool[Any]]:
    if not workplace.in_home:
        return []
    start = workplace.folder if "files" in workplace.askable else workplace.home
    return file_tools(Confined(start, (workplace.home,), workplace.home, launcher.hidden))


def _asking(tool: Tool[Any], witness: Witness, free: Tool[Any] | None) -> Tool[Any]:
    """`free` is the part of the tool that needs no approval."""

    async def handler(arguments: BaseModel) -> str:
        if free:
            with suppress(Forbidden):
                return await free.handler(arguments)
        given = arguments.model_dump(mode="json", exclude_unset=True)
        if not await witness.approve(tool.name, spelled_out(given)):
            raise Forbidden(f"The use of {tool.name} was declined.")
        return await tool.handler(arguments)

    return replace(tool, handler=handler)
