"""Turning the names in a task or chat into the things they stand for, as its owner may use them.

Saving calls this to refuse early, and each run calls it again, since rights and names change.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, get_args

from hourhand.domain.account import User
from hourhand.domain.action import Equipment
from hourhand.domain.backend import (
    BUILT_IN,
    CLI_PRESETS,
    CliAgent,
    Grant,
    McpServer,
    Model,
    Provider,
)
from hourhand.domain.chat import StoredAgent
from hourhand.domain.message import Destination
from hourhand.domain.resource import (
    DESKTOP,
    DESKTOP_URL,
    INBOX,
    Channel,
    CliAgentSpec,
    Endpoint,
    McpServerSpec,
    Project,
    ResourceSpec,
    Secret,
)
from hourhand.errors import Forbidden, Invalid
from hourhand.i18n import _
from hourhand.store import resources
from hourhand.store.install import Install
from hourhand.store.resources import Opened
from hourhand.store.transaction import Tx

Spec = TypeVar("Spec", bound=ResourceSpec)


class NoModel(Invalid):
    pass


@dataclass(frozen=True)
class Catalogue:
    install: Install
    tx: Tx
    user: User

    def grantable(self) -> frozenset[Grant]:
        allowed = frozenset(self.user.policy.tools)
        return allowed if self.user.admin else allowed - {"host"}

    def grants(self, wanted: tuple[Grant, ...]) -> frozenset[Grant]:
        for tool in wanted:
            if tool == "host" and not self.user.admin:
                raise Forbidden(_("Only an admin can grant host."), field="tools")
            if tool not in self.grantable():
                message = _("The workspace's policy does not allow the {tool} tool.", tool=tool)
                raise Forbidden(message, field="tools")
        return frozenset(wanted)

    def backend(self, agent: StoredAgent, name: str, using: Equipment) -> list[Model] | CliAgent:
        chosen = using.model or agent.model
        if name != BUILT_IN:
            return self.cli_agent(name, chosen)
        fallbacks = [self.model(fallback, "fallbacks") for fallback in using.fallbacks]
        return [self.model(chosen or self.default_model()), *fallbacks]

    def default_model(self) -> str | None:
        user = self.user
        return user.preferences.model or user.policy.default_model or self.install.settings.model

    def model(self, name: str | None, field: str = "model") -> Model:
        if not name:
            raise NoModel(
                _(
                    "No model is set up. Add one in Settings, or with "
                    "`hourhand model add anthropic --model MODEL` (--help shows other providers)."
                ),
                field=field,
            )
        prefix, __, model = name.partition(":")
        if saved := self._find(Endpoint, prefix.lower()):
            return endpoint_model(saved, model, field)
        if prefix not in get_args(Provider) or not model:
            raise Invalid(
                _(
                    "Name the model as PROVIDER:MODEL, where PROVIDER is {providers} or a saved "
                    "endpoint, not as {name}.",
                    name=name,
                    providers=", ".join(get_args(Provider)),
                ),
                field=field,
            )
        return Model(name)

    def cli_agent(self, name: str, model: str | None = None) -> CliAgent:
        if saved := self._find(CliAgentSpec, name):
            self._require_trust(saved, "backend")
            return CliAgent(name, saved.spec.command, saved.spec.env, model)
        if name not in CLI_PRESETS:
            raise Invalid(_("There is no CLI agent named {name}.", name=name), field="backend")
        if not self.user.admin:
            raise Forbidden(
                _("An admin must share a CLI agent before you use it."), field="backend"
            )
        return CliAgent(name, model=model)

    def project(self, name: str) -> Path:
        if not (saved := self._find(Project, name)):
            raise Invalid(_("There is no project named {name}.", name=name), field="project")
        self._require_trust(saved, "project")
        return Path(saved.spec.path)

    def node(self, backend: str, project: str | None) -> str | None:
        """The label of the nodes that have this project or CLI agent."""
        folder = self._find(Project, project) if project else None
        program = self._find(CliAgentSpec, backend) if backend != BUILT_IN else None
        return (folder.spec.node if folder else None) or (program.spec.node if program else None)

    def secrets(self, names: tuple[str, ...]) -> dict[str, str]:
        found = {}
        for name in names:
            if not (saved := self._find(Secret, name)):
                message = _(
                    "There is no secret named {name}. Save it with `hourhand secret set {name}`.",
                    name=name,
                )
                raise Invalid(message, field="secrets")
            found[name] = saved.spec.value
        return found

    def mcp_server(self, name: str, backend: str) -> McpServer:
        if not (saved := self._find(McpServerSpec, name)):
            raise Invalid(_("There is no MCP server named {name}.", name=name), field="mcp_servers")
        spec = saved.spec
        if spec.command:
            self._require_trust(saved, "mcp_servers")
        elif backend != BUILT_IN and not saved.trusted:
            # It would connect by itself, and nothing could keep it from a private address.
            message = _("A CLI agent can use only MCP servers that an admin has shared.")
            raise Forbidden(message, field="mcp_servers")
        return McpServer(name, spec.command, spec.env, spec.url, spec.headers, saved.trusted)

    def skill(self, agent: str, name: str) -> Path:
        """A folder in the agent's or the install's `skills`. An admin may also give a path."""
        folder = self.install.folder
        if self.user.admin and Path(name).is_absolute() and Path(name, "SKILL.md").is_file():
            return Path(name)
        home = folder.home(self.user.id, agent)
        for shelf, within in ((home / "skills", home), (folder.skills, folder.skills)):
            file = (shelf / name / "SKILL.md").resolve()
            if file.is_relative_to(within.resolve()) and file.is_file():
                return file.parent
        raise Invalid(
            _("There is no {name}/SKILL.md in {folder}.", name=name, folder=home / "skills"),
            field="skills",
        )

    def check_channels(self, names: tuple[str, ...], field: str) -> None:
        for name in names:
            if name != INBOX:
                self.channel(name, field)

    def channel(self, name: str, field: str | None = None) -> tuple[Destination, str | None]:
        """Where it leads, and its quiet hours."""
        if saved := self._find(Channel, name):
            channel = saved.spec
            return Destination(
                channel.url, channel.signing_secret, saved.trusted
            ), channel.quiet_hours
        if name != DESKTOP:
            message = _(
                "There is no channel named {name}. Add it with `hourhand channel add {name} URL`.",
                name=name,
            )
            raise Invalid(message, field=field)
        if not self.user.admin:
            raise Forbidden(_("Only an admin can use the server's desktop."), field=field)
        return Destination(DESKTOP_URL, allow_private=True), None

    def _find(self, spec: type[Spec], name: str) -> Opened[Spec] | None:
        return resources.open(self.tx, self.install.vault, self.user, spec, name)

    def _require_trust(self, saved: Opened[Spec], field: str) -> None:
        """Its owner may have stopped being an admin since saving it."""
        if not saved.trusted:
            raise Forbidden(_("Only an admin can use {name}.", name=saved.spec.name), field=field)


def endpoint_model(saved: Opened[Endpoint], model: str | None, field: str = "model") -> Model:
    endpoint = saved.spec
    if not (model := model or endpoint.model):
        message = _("Say which model, as {endpoint}:MODEL.", endpoint=endpoint.name)
        raise Invalid(message, field=field)
    # A member cannot put a price of their own on what the server's key pays for.
    priced = saved.trusted or endpoint.base_url or endpoint.api_key
    return Model(
        f"{endpoint.provider}:{model}",
        endpoint.base_url,
        endpoint.api_key,
        endpoint.input_price if priced else None,
        endpoint.output_price if priced else None,
        allow_private=saved.trusted,
        endpoint=endpoint.name,
    )
