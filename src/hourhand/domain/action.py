"""What a task does."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from hourhand.domain.backend import Grant, Thinking
from hourhand.domain.turn import MAX_REQUESTS, MAX_TOKENS
from hourhand.domain.values import Id, Input, Line, LongLine, Several, Slug, Text, VariableName
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.duration import Duration

MAX_SCRIPT_BYTES = 256 * 1024

Kind = Literal["reminder", "script", "agent"]
ScriptLanguage = Literal["bash", "python"]


def _script(source: str) -> str:
    if len(source.encode()) > MAX_SCRIPT_BYTES:
        raise Invalid(_("A script can be at most 256 KiB."))
    if not source.strip() or "\0" in source:
        raise Invalid(_("A script must be text, and not empty."))
    return source


Source = Annotated[str, AfterValidator(_script)]


class Repeat(Input):
    """Send a reminder again until it is marked done."""

    every: Duration
    limit: int = Field(5, ge=1, le=100)


class Reminder(Input):
    kind: Literal["reminder"] = "reminder"
    text: Text
    repeat: Repeat | None = None


class Script(Input):
    kind: Literal["script"] = "script"
    language: ScriptLanguage = "bash"
    source: Source
    secrets: Several[VariableName] = ()
    monitor: bool = False
    """Output is an incident: sent at once, then at most hourly, with a notice when it clears."""
    sandbox: bool = False
    """Always on for members, and for scripts that an agent wrote."""


class Gate(Input):
    """A script that decides whether the agent wakes."""

    language: ScriptLanguage = "bash"
    source: Source
    when: Literal["output", "changed"] = "output"
    sandbox: bool = False


class Equipment(Input):
    """What an agent thinks with and may use, in a task or in a chat."""

    model: Line | None = None
    thinking: Thinking | None = None
    fallbacks: Several[Line] = ()
    project: Slug | None = None
    tools: Several[Grant] = ()
    mcp_servers: Several[Slug] = ()
    secrets: Several[VariableName] = ()
    skills: Several[LongLine] = ()


class Prompt(Equipment):
    kind: Literal["agent"] = "agent"
    prompt: Text
    chat_id: Id | None = None
    """A pinned chat to work in, with its model. Otherwise each run opens a new chat."""
    upstream: Several[Id] = ()
    upstream_required: bool = False
    upstream_max_age: Duration | None = None
    """Skip the run unless each upstream result is at most this old."""
    after_upstream: bool = False
    """Also start whenever an upstream succeeds."""
    previous_result: bool = False
    quiet_allowed: bool = False
    """Only when it matters: a reply of NO_REPLY is not delivered."""
    gate: Gate | None = None
    max_requests: int = Field(MAX_REQUESTS, ge=1, le=100_000)
    max_tokens: int = Field(MAX_TOKENS, ge=1, le=10**10)

    @property
    def needs_upstream(self) -> bool:
        return bool(self.upstream_required or self.upstream_max_age or self.after_upstream)


Action = Annotated[Reminder | Script | Prompt, Field(discriminator="kind")]
