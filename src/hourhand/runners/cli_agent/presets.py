"""The CLI agents that Hourhand knows, and what makes each of them ask before it acts."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hourhand.domain.backend import CliAgent
from hourhand.domain.turn import Workplace
from hourhand.i18n import _


@dataclass(frozen=True)
class Asking:
    """What is added to an agent's launch so that it asks. The user's settings files stay as is."""

    arguments: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    session_meta: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Preset:
    title: str
    command: tuple[str, ...]
    package: str
    """On npm."""
    sign_in: str
    """The command that signs in."""
    variables: tuple[str, ...]
    """Prefixes of the server's environment variables that it inherits."""
    mode: str
    asking: Callable[[Workplace], Asking]
    tool_server: str | None = None
    """Another name for Hourhand's tools, where the user's own `hourhand` would displace them."""
    own_models: str | None = None
    """The prefix of hosted models that it turns to, unasked, when it has no provider."""

    @property
    def install_hint(self) -> str:
        return _("Install it with `npm install -g {package}`.", package=self.package)

    @property
    def sign_in_hint(self) -> str:
        return _("Sign in with `{command}`, as the user who runs Hourhand.", command=self.sign_in)


def _claude(workplace: Workplace) -> Asking:
    # Its default mode runs commands that look harmless, and whatever the user once allowed.
    settings = {"permissions": {"ask": ["*"]}, "sandbox": {"autoAllowBashIfSandboxed": False}}
    own_schedules = ["CronCreate", "CronDelete", "CronList", "ScheduleWakeup"]
    options = {"settings": settings, "disallowedTools": own_schedules, "strictMcpConfig": True}
    retries = [{"type": "system", "subtype": "api_retry"}]
    return Asking(session_meta={"claudeCode": {"options": options, "emitRawSDKMessages": retries}})


def _codex(workplace: Workplace) -> Asking:
    # Even in read-only mode it runs commands, views images and searches without asking.
    config: dict[str, Any] = {}
    if "host" not in workplace.grants:
        config["features"] = {"shell_tool": False, "view_image": False}
    if "web" not in workplace.grants:
        config["web_search"] = "disabled"
    env = {"INITIAL_AGENT_MODE": "read-only", "CODEX_CONFIG": json.dumps(config)}
    # Unless told to wait, it can begin a turn before its MCP servers' tools have arrived.
    return Asking(env=env, session_meta={"mcpStartupAwaitTimeoutMs": 60_000})


def _gemini(workplace: Workplace) -> Asking:
    # In a folder that it does not trust it ignores MCP servers, and it reads only named folders.
    arguments = ["--skip-trust", "--policy", str(Path(__file__).with_name("ask-gemini.toml"))]
    if "host" not in workplace.grants:
        arguments += ["--policy", str(Path(__file__).with_name("no-shell-gemini.toml"))]
    for folder in [*workplace.skills, *own_home(workplace)]:
        arguments += ["--include-directories", str(folder)]
    return Asking(tuple(arguments))


def _opencode(workplace: Workplace) -> Asking:
    # Each is named as well, since a user's rule for one tool would outrank "*".
    tools = ("*", "read", "edit", "glob", "grep", "list", "bash", "webfetch", "websearch")
    rules = dict.fromkeys((*tools, "external_directory"), "ask")
    rules |= {"todowrite": "allow", "question": "deny", "task": "deny"}
    return Asking(
        env={"OPENCODE_PERMISSION": json.dumps(rules), "OPENCODE_DISABLE_AUTOUPDATE": "1"}
    )


PRESETS = {
    "claude": Preset(
        "Claude Code",
        ("claude-agent-acp",),
        "@agentclientprotocol/claude-agent-acp",
        "claude /login",
        ("ANTHROPIC_", "CLAUDE_"),
        "default",
        _claude,
    ),
    "codex": Preset(
        "Codex",
        ("codex-acp",),
        "@agentclientprotocol/codex-acp",
        "codex login",
        ("OPENAI_", "CODEX_"),
        "read-only",
        _codex,
        tool_server="hourhand_chat",
    ),
    "gemini": Preset(
        "Gemini CLI",
        ("gemini", "--acp"),
        "@google/gemini-cli",
        "gemini",
        ("GEMINI_", "GOOGLE_"),
        "default",
        _gemini,
    ),
    "opencode": Preset(
        "opencode",
        ("opencode", "acp"),
        "opencode-ai",
        "opencode auth login",
        ("OPENCODE_",),
        "build",
        _opencode,
        own_models="opencode/",
    ),
}


def preset_for(agent: CliAgent) -> Preset | None:
    """By name, or by command, so that `npx opencode-ai acp` is made to ask as well."""
    programs = {Path(part).name.partition("@")[0] for part in agent.command}
    matching = (
        preset
        for preset in PRESETS.values()
        if programs & {preset.command[0], Path(preset.package).name}
    )
    return next(matching, PRESETS.get(agent.name))


def own_home(workplace: Workplace) -> list[Path]:
    """The part of the agent's home that it may read and write, if any."""
    if workplace.in_home:
        return [workplace.home]
    return [workplace.home / "memory"] if "memory" in workplace.grants else []
