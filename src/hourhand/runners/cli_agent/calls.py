"""A tool call as an agent describes it, and which grant it needs."""

import asyncio
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp.schema import ToolCallUpdate

from hourhand.domain.backend import Grant
from hourhand.domain.tool import spelled_out
from hourhand.domain.turn import Step, Workplace
from hourhand.errors import HourhandError
from hourhand.network import require_public
from hourhand.runners.cli_agent.presets import own_home

MAX_STEP = 30_000
READS = ("read", "search")
WRITES = ("edit", "delete", "move")
# Agents and git run what these name, so writing one is as good as running a command.
SETTINGS = {".git", ".claude", ".codex", ".gemini", ".opencode", ".agents", ".mcp.json", ".env"}
SETTINGS |= {"opencode.json", "opencode.jsonc"}


@dataclass
class Call:
    """Its details arrive a piece at a time, in updates and in permission requests."""

    id: str
    name: str = ""
    title: str = ""
    kind: str = "other"
    paths: set[str] = field(default_factory=set)
    arguments: dict[str, Any] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)
    result: str = ""
    refused: bool = False
    begun: asyncio.Event = field(default_factory=asyncio.Event)

    def absorb(self, update: ToolCallUpdate) -> None:
        self.name = self.name or update.name or ""
        self.title = update.title or self.title
        if update.kind and update.kind != "other":
            self.kind = update.kind
        self.meta |= update.field_meta or {}
        self.paths |= {location.path for location in update.locations or ()}
        if isinstance(update.raw_input, dict):
            self.arguments |= update.raw_input
        if self.kind == "search" and isinstance(path := self.arguments.get("path"), str):
            self.paths.add(path)
        for item in update.content or ():
            if item.type == "diff":
                self.paths.add(item.path)
            elif item.type == "content" and item.content.type == "text":
                self.result = item.content.text[:MAX_STEP]
        if update.raw_output and not self.result:
            self.result = _text(update.raw_output)
        if update.status == "in_progress":
            self.begun.set()

    @property
    def tool(self) -> str:
        if self.meta.get("is_mcp_tool_call") and (named := self.arguments.get("tool")):
            return str(named)[:200]
        return self.name or (self.title[:200] if self.kind == "other" else self.kind)

    @property
    def acts(self) -> bool:
        return self.kind not in (*READS, "think", "fetch")

    @property
    def detail(self) -> str:
        """What a person needs to see before they allow it."""
        arguments = spelled_out(self.arguments)
        return "\n".join(filter(None, [self.title, *sorted(self.paths), arguments]))

    def step(self, failed: bool) -> Step:
        return Step("tool", self.result, self.tool, _text(self.arguments or self.title), failed)

    def belongs_to(self, server: str) -> bool:
        """Whether it calls this MCP server. The protocol does not say, so each agent has a way."""
        if self.meta.get("is_mcp_tool_call"):
            return self.arguments.get("server") == server
        if named := self.meta.get("gemini-cli", {}).get("mcp", {}).get("server_name"):
            return bool(named == server)
        plain = re.sub(r"[^\w-]", "_", server)
        pattern = rf"(mcp__{plain}_|{plain})_[\w-]+"
        return self.kind == "other" and bool(re.fullmatch(pattern, self.name or self.title))


def grant_needed(call: Call, workplace: Workplace, servers: Iterable[str]) -> Grant | None:
    """None if it needs none. What is not understood needs `host`. Blocks: use a thread."""
    if call.kind == "think" or any(map(call.belongs_to, servers)):
        return None
    if call.id.startswith("google_web_search") or call.tool == "websearch":
        return "web"
    if call.kind == "fetch":
        return "web" if workplace.allow_private or _is_public(call) else "host"
    if call.kind in READS + WRITES and (call.paths or call.kind == "search"):
        needs = {_path_grant(path, call.kind in WRITES, workplace) for path in call.paths or ["."]}
        return "host" if "host" in needs else "files" if "files" in needs else None
    return "host"


def _path_grant(named: str, writing: bool, workplace: Workplace) -> Grant | None:
    path = Path(os.path.realpath(workplace.folder / os.path.expanduser(named)))

    def inside(folder: Path) -> bool:
        root = folder.resolve()
        if not path.is_relative_to(root):
            return False
        return not (writing and SETTINGS & {part.lower() for part in path.relative_to(root).parts})

    if any(map(inside, [*own_home(workplace), *([] if writing else workplace.skills)])):
        return None
    return "files" if inside(workplace.folder) else "host"


def _is_public(call: Call) -> bool:
    url = call.arguments.get("url")
    try:
        for each in [url] if isinstance(url, str) else re.findall(r"(?i)https?://\S+", call.title):
            require_public(each.rstrip("\"',.)"), "url")
    except HourhandError:
        return False
    return True


def _text(value: object) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:MAX_STEP]
