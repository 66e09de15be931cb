"""One turn of an agent: what a backend is given, and how it reports back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from hourhand.domain.backend import CliAgent, Grant, McpServer, Model, Thinking
from hourhand.domain.outcome import Outcome, Usage
from hourhand.domain.tool import Tool

MAX_REQUESTS = 100
MAX_TOKENS = 2_000_000


@dataclass(frozen=True)
class Step:
    """A finished piece of the transcript, between the prompt and the final reply."""

    role: Literal["assistant", "tool"]
    text: str
    """What the agent said on the way, or what the tool answered."""
    tool: str | None = None
    arguments: str | None = None
    failed: bool = False


class OverBudget(Exception):
    """Raised by a witness to stop a turn. The message says which budget."""


class Witness(Protocol):
    """Whoever runs the turn. It sees progress as it happens, so a cancelled turn loses none."""

    def write(self, text: str) -> None:
        """More of the reply has arrived."""

    def step(self, step: Step) -> None: ...

    async def reserve(self, model: str, estimate: Usage) -> None:
        """Called before each model request with its likely size. May raise OverBudget."""

    async def spend(self, model: str, usage: Usage) -> None:
        """Called after each model request with what that one request used."""

    async def approve(self, tool: str, detail: str) -> bool:
        """Ask for an action beyond the grants. An unattended run says no at once."""


@dataclass(frozen=True)
class Workplace:
    """Where an agent works and what it may touch."""

    folder: Path
    """The project, or else the task's own folder."""
    home: Path
    """The agent's home; `memory` keeps its notes there."""
    grants: frozenset[Grant] = frozenset()
    askable: frozenset[Grant] = frozenset()
    """Not granted, but offered in a live chat, where each use needs the person's approval."""
    in_home: bool = False
    """In its standing chat an agent reads and writes its home without any grant."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Environment variables for `shell` and `host` commands."""
    skills: Sequence[Path] = ()
    mcp_servers: Sequence[McpServer] = ()
    allow_private: bool = False
    """Whether `web` may reach private addresses."""


@dataclass(frozen=True)
class Turn:
    prompt: str
    instructions: str
    backend: Sequence[Model] | CliAgent
    """The chosen model and then its fallbacks, or a CLI agent."""
    workplace: Workplace
    witness: Witness
    thinking: Thinking | None = None
    context: str | None = None
    """What the backend returned after this chat's previous turn."""
    tools: Sequence[Tool[Any]] = ()
    """Hourhand's own tools, for the built-in backend."""
    tool_server: McpServer | None = None
    """The same tools over HTTP with the run's credential, for a CLI agent."""
    unattended: bool = True
    max_requests: int = MAX_REQUESTS
    max_tokens: int = MAX_TOKENS


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    context: str | None = None
    """Capped in size, and opaque to all but the backend. None leaves the chat's as it was."""
