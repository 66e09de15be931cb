"""What a CLI agent is started with: its command, environment, instructions and MCP servers."""

import os
import shutil
from dataclasses import dataclass, replace
from typing import Any

from hourhand.domain.backend import CliAgent, McpServer
from hourhand.domain.outcome import Reason
from hourhand.domain.turn import Turn, Workplace
from hourhand.i18n import _
from hourhand.runners.cli_agent.faults import Fault
from hourhand.runners.cli_agent.presets import Asking, Preset, own_home, preset_for
from hourhand.runners.commands import host_environment
from hourhand.runners.process import Command, base_environment
from hourhand.runners.skills import read_skill

# For an agent whose models are named `provider/model`.
PROVIDER_VARIABLES = {
    "anthropic": ("ANTHROPIC_",),
    "openai": ("OPENAI_",),
    "google": ("GEMINI_", "GOOGLE_"),
    "openrouter": ("OPENROUTER_",),
}


@dataclass(frozen=True)
class Launch:
    command: Command
    mode: str | None
    instructions: str
    session: dict[str, Any]
    """The parameters for opening a session, new or old."""


def prepare(agent: CliAgent, turn: Turn) -> Launch:
    """Blocks: use a thread."""
    preset, workplace = preset_for(agent), turn.workplace
    asking = preset.asking(workplace) if preset else Asking()
    env = _environment(agent, preset, workplace) | dict(asking.env)
    argv = [*_program(agent, preset, env), *asking.arguments]
    instructions = _instructions(turn)
    for folder in own_home(workplace):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    command = Command(
        argv, workplace.folder, "host", env, writable=own_home(workplace), readable=workplace.skills
    )
    session = {
        "cwd": str(workplace.folder.resolve()),
        "mcpServers": [_server(server) for server in mcp_servers(turn)],
        "_meta": dict(asking.session_meta),
    }
    return Launch(command, preset.mode if preset else None, instructions, session)


def mcp_servers(turn: Turn) -> list[McpServer]:
    assert isinstance(turn.backend, CliAgent)
    own, preset = turn.tool_server, preset_for(turn.backend)
    if own and preset and preset.tool_server:
        own = replace(own, name=preset.tool_server)
    return [*([own] if own else []), *turn.workplace.mcp_servers]


def _program(agent: CliAgent, preset: Preset | None, env: dict[str, str]) -> list[str]:
    name, *arguments = agent.command or (preset.command if preset else (agent.name,))
    if found := shutil.which(name, path=env.get("PATH", base_environment()["PATH"])):
        return [os.path.abspath(found), *arguments]
    missing = _("The program {name} is not on the server's PATH.", name=name)
    raise Fault(Reason.AGENT_MISSING, f"{missing} {preset.install_hint}" if preset else missing)


def _environment(agent: CliAgent, preset: Preset | None, workplace: Workplace) -> dict[str, str]:
    provider = PROVIDER_VARIABLES.get((agent.model or "").partition("/")[0], ())
    prefixes = (*(preset.variables if preset else ()), *provider)
    inherited = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    secrets = workplace.secrets if "host" in workplace.grants | workplace.askable else {}
    env = {**host_environment(), **inherited, **secrets, **agent.env}
    return {name: value for name, value in env.items() if not name.startswith("HOURHAND_")}


def _instructions(turn: Turn) -> str:
    parts = [turn.instructions]
    for folder in turn.workplace.skills:
        skill = read_skill(folder)
        parts.append(f"## Skill: {skill.name}\n{skill.description}\nIts files are in {folder}.")
        parts.append(skill.body)
    parts += [f"You may keep notes in {folder}." for folder in own_home(turn.workplace)]
    return "\n\n".join(filter(None, parts))


def _server(server: McpServer) -> dict[str, Any]:
    def pairs(values: dict[str, str]) -> list[dict[str, str]]:
        return [{"name": name, "value": value} for name, value in values.items()]

    if server.url:
        headers = pairs(server.headers)
        return {"type": "http", "name": server.name, "url": server.url, "headers": headers}
    program, *arguments = server.command
    return {"name": server.name, "command": program, "args": arguments, "env": pairs(server.env)}
