"""What an agent thinks with: a model behind an endpoint, or a CLI agent."""

from dataclasses import dataclass, field
from typing import Literal

Provider = Literal["openai", "openai-chat", "anthropic", "google"]
Thinking = Literal["off", "minimal", "low", "medium", "high", "xhigh"]
Grant = Literal["web", "files", "shell", "memory", "host"]

BUILT_IN = "builtin"
CLI_PRESETS = ("claude", "codex", "gemini", "opencode")


@dataclass(frozen=True)
class Model:
    """A model, resolved. With no URL or key, the provider's environment variables apply."""

    name: str
    """As pydantic-ai names it: `anthropic:claude-sonnet-5-5`."""
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    input_price: float | None = None
    """US dollars per million tokens, in place of the published price."""
    output_price: float | None = None
    allow_private: bool = True
    """False for a member's own endpoint, which may not be at a private address."""
    endpoint: str | None = None
    """The name under which it was saved."""

    @property
    def label(self) -> str:
        """As its owner names it."""
        return f"{self.endpoint}:{self.name.partition(':')[2]}" if self.endpoint else self.name


@dataclass(frozen=True)
class CliAgent:
    """A program that speaks the Agent Client Protocol. A preset needs only its name."""

    name: str
    command: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    model: str | None = None


@dataclass(frozen=True)
class McpServer:
    """A command to start, or a URL to call."""

    name: str
    command: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    allow_private: bool = True
