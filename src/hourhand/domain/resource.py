"""Named things that tasks refer to. Their credentials are sealed, and never shown again."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, StringConstraints

from hourhand.domain.backend import Provider
from hourhand.domain.values import (
    Id,
    Input,
    Line,
    LongLine,
    Record,
    Slug,
    Text,
    VariableName,
    WebAddress,
)
from hourhand.schedule.spec import ActiveHours

INBOX = "inbox"
DESKTOP = "desktop"
DESKTOP_URL = "desktop://"

ResourceKind = Literal["channel", "endpoint", "secret", "project", "cli_agent", "mcp_server"]
Command = Annotated[tuple[LongLine, ...], Field(max_length=100)]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9-]+$")]
Variables = dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")], Text]


class ResourceSpec(Input):
    kind: ClassVar[ResourceKind]
    sealed: ClassVar[set[str]] = set()

    name: Slug


class Shareable(ResourceSpec):
    shared: bool = False
    """An admin's, that everyone in the workspace may use."""


class Channel(ResourceSpec):
    kind = "channel"
    sealed: ClassVar[set[str]] = {"url", "signing_secret"}

    url: LongLine = Field(repr=False)
    """An http(s) URL is a signed webhook. Anything else is an Apprise URL."""
    signing_secret: str | None = Field(None, repr=False, pattern=r"^whsec_[A-Za-z0-9+/=]{24,200}$")
    quiet_hours: ActiveHours | None = None
    """Messages are held during these hours, in the owner's zone."""


class Endpoint(Shareable):
    """Its models are named `NAME:MODEL`."""

    kind = "endpoint"
    sealed: ClassVar[set[str]] = {"api_key"}

    provider: Provider
    base_url: WebAddress | None = None
    api_key: LongLine | None = Field(None, repr=False)
    model: Line | None = None
    """The one to test and suggest."""
    input_price: float | None = Field(None, ge=0, le=10**6)
    """US dollars per million tokens."""
    output_price: float | None = Field(None, ge=0, le=10**6)


class Secret(ResourceSpec):
    """Given to a script or command as the environment variable of the same name."""

    kind = "secret"
    sealed: ClassVar[set[str]] = {"value"}

    name: VariableName
    value: Text = Field(repr=False)


class Project(Shareable):
    kind = "project"

    path: LongLine
    node: Slug | None = None
    """The label of the nodes that have this folder."""


class CliAgentSpec(Shareable):
    kind = "cli_agent"
    sealed: ClassVar[set[str]] = {"env"}

    command: Command = ()
    """Speaks the Agent Client Protocol. Not needed when the name is a preset's."""
    env: Variables = Field({}, repr=False)
    node: Slug | None = None
    """The label of the nodes that have this program."""


class McpServerSpec(Shareable):
    kind = "mcp_server"
    sealed: ClassVar[set[str]] = {"env", "url", "headers"}

    command: Command = ()
    env: Variables = Field({}, repr=False)
    url: WebAddress | None = Field(None, repr=False)
    headers: dict[HeaderName, LongLine] = Field({}, repr=False)


SPECS: dict[ResourceKind, type[ResourceSpec]] = {
    spec.kind: spec for spec in (Channel, Endpoint, Secret, Project, CliAgentSpec, McpServerSpec)
}


class Resource(Record):
    """A saved resource: these fields, and those of its spec that are not sealed."""

    model_config = Record.model_config | {"extra": "allow"}
    __pydantic_extra__: dict[str, Any]

    id: Id
    name: str
    label: str
    """What may be shown of it: a channel's service and host, say."""
    mine: bool
    created_at: datetime
