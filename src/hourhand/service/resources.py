"""Saving and trying channels, endpoints, secrets, projects, CLI agents and MCP servers."""

import asyncio
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hourhand.channels.address import inspect_url, kind_of, new_signing_secret
from hourhand.channels.sender import Sender
from hourhand.domain.account import Actor
from hourhand.domain.backend import BUILT_IN, CLI_PRESETS, Model
from hourhand.domain.message import Destination, Message
from hourhand.domain.outcome import Status
from hourhand.domain.resource import (
    DESKTOP,
    INBOX,
    SPECS,
    Channel,
    CliAgentSpec,
    Endpoint,
    McpServerSpec,
    Project,
    Resource,
    ResourceKind,
    ResourceSpec,
    Shareable,
)
from hourhand.domain.task import FINISHED, Task
from hourhand.domain.values import Page, Paging, Record, merged, parse
from hourhand.errors import Conflict, Forbidden, Invalid, NotFound
from hourhand.i18n import _
from hourhand.network import parse_http_url, require_public
from hourhand.runners.builtin import Builtin
from hourhand.service.part import Part
from hourhand.store import accounts, audit, outbox, resources, tasks
from hourhand.store.install import Install
from hourhand.store.transaction import Tx

MOST_NAMED = 20


class Trial(Record):
    ok: bool
    detail: str
    """The model's reply, or what went wrong."""


class Resources(Part):
    def __init__(self, install: Install, sender: Sender, builtin: Builtin) -> None:
        super().__init__(install)
        self._sender, self._builtin = sender, builtin

    def page(self, actor: Actor, kind: ResourceKind, wanted: Paging) -> Page[Resource]:
        with self._reading(actor) as tx:
            return resources.listed(tx, actor.user, kind, wanted)

    def create(self, actor: Actor, spec: ResourceSpec, *, replace: bool = False) -> Resource:
        """A new webhook's answer carries its signing secret, this once."""
        actor.require("write")
        if isinstance(spec, Channel) and kind_of(spec.url) == "webhook" and not spec.signing_secret:
            spec = spec.model_copy(update={"signing_secret": new_signing_secret()})
        saved = self._save(actor, spec, replace=replace)
        if isinstance(spec, Channel) and spec.signing_secret:
            return saved.model_copy(update={"signing_secret": spec.signing_secret})
        return saved

    def update(
        self, actor: Actor, kind: ResourceKind, name: str, changes: Mapping[str, Any]
    ) -> Resource:
        with self._reading(actor, "write") as tx:
            name = _own(tx, actor, kind, name).name
            opened = resources.open(tx, self.install.vault, actor.user, SPECS[kind], name)
        assert opened
        saved = opened.spec.model_dump(mode="json")
        if changes.get("base_url", saved.get("base_url")) != saved.get("base_url"):
            # A stored key must not be sendable to an address that it was not saved for.
            saved.pop("api_key", None)
        spec = parse(SPECS[kind], merged(saved, changes))
        if spec.name != name:
            raise Invalid(_("Tasks refer to it by name, so the name cannot change."), field="name")
        if isinstance(spec, Channel) and not spec.signing_secret:
            return self.create(actor, spec, replace=True)
        return self._save(actor, spec, replace=True)

    def _save(self, actor: Actor, spec: ResourceSpec, *, replace: bool) -> Resource:
        label = self._inspect(actor, spec)
        with self._writing(actor) as tx:
            found = resources.find(tx, actor.user, spec.kind, spec.name)
            existing = found.id if found and found.mine else None
            if existing and not replace:
                raise Conflict(
                    _("There is one named {name} already.", name=spec.name), field="name"
                )
            saved = resources.save(tx, self.install.vault, actor.user, spec, label, existing)
            audit.record(
                tx, actor, f"{spec.kind}.{'update' if existing else 'create'}", saved.id, spec.name
            )
            if isinstance(spec, Channel):
                outbox.hurry(tx, outbox.Lane(actor.id, spec.name))
            if isinstance(spec, Endpoint) and spec.model:
                self._offer_as_default(tx, actor, f"{spec.name}:{spec.model}")
            return saved

    def _offer_as_default(self, tx: Tx, actor: Actor, model: str) -> None:
        if not self._catalogue(tx, actor).default_model():
            preferences = actor.user.preferences.model_copy(update={"model": model})
            accounts.change_user(tx, actor.id, preferences=preferences.model_dump_json())

    def _inspect(self, actor: Actor, spec: ResourceSpec) -> str:
        """Refuse what the actor may not define, and give the label. It may wait for DNS."""
        if isinstance(spec, Shareable) and spec.shared:
            actor.require("admin")
        match spec:
            case Channel(name=name) if name == INBOX:
                raise Invalid(_("The inbox is built in."), field="name")
            case Channel():
                return inspect_url(spec.url, actor.user.admin)
            case Endpoint():
                return _host(actor, spec.base_url, "base_url") if spec.base_url else spec.provider
            case Project():
                actor.require("admin")
                return self._project_folder(spec)
            case CliAgentSpec():
                actor.require("admin")
                if spec.name == BUILT_IN or not (spec.command or spec.name in CLI_PRESETS):
                    raise Invalid(_("Give the command that starts the agent."), field="command")
                return Path(spec.command[0]).name if spec.command else spec.name
            case McpServerSpec():
                return _mcp_server(actor, spec)
        return ""

    def _project_folder(self, project: Project) -> str:
        path = Path(project.path)
        if not path.is_absolute() or not (project.node or path.is_dir()):
            raise Invalid(
                _("Give the full path of a folder that exists on the server."), field="path"
            )
        if path.resolve().is_relative_to(self.install.folder.root):
            raise Invalid(_("A project cannot be inside Hourhand's data folder."), field="path")
        return project.path

    def delete(self, actor: Actor, kind: ResourceKind, name: str) -> None:
        with self._writing(actor) as tx:
            resource = _own(tx, actor, kind, name)
            mentions = tasks.mentioning(tx, actor.id, resource.name)
            users = [
                t.name
                for t in mentions
                if t.state not in FINISHED and _uses(t, kind, resource.name)
            ]
            if users:
                names = ", ".join(users[:MOST_NAMED]) + ("…" if len(users) > MOST_NAMED else "")
                raise Conflict(_("These tasks use it: {names}. Change them first.", names=names))
            resources.delete(tx, actor.id, resource)
            _drop_from_preferences(tx, actor, kind, resource.name)
            audit.record(tx, actor, f"{kind}.delete", resource.id, resource.name)

    async def try_channel(self, actor: Actor, name: str) -> Trial:
        def find() -> Destination:
            with self._reading(actor, "write") as tx:
                channel = name if name == DESKTOP else _own(tx, actor, "channel", name).name
                return self._catalogue(tx, actor).channel(channel)[0]

        text = _("This channel works.")
        message = Message(f"msg_test_{secrets.token_hex(8)}", "test", "Hourhand", text)
        receipt = await self._sender.send(await asyncio.to_thread(find), message)
        return Trial(ok=receipt.sent, detail=receipt.error or text)

    async def try_model(self, actor: Actor, name: str | None) -> Trial:
        """An endpoint's name, `ENDPOINT:MODEL`, or None for the default. It costs a few tokens."""

        def find() -> Model:
            with self._reading(actor, "write") as tx:
                catalogue = self._catalogue(tx, actor)
                return catalogue.model(name or catalogue.default_model())

        outcome = await self._builtin.probe(await asyncio.to_thread(find))
        return Trial(ok=outcome.status is Status.SUCCEEDED, detail=outcome.error or outcome.output)


def _own(tx: Tx, actor: Actor, kind: ResourceKind, name: str) -> Resource:
    """By name, or failing that by id."""
    if (kind, name.lower()) == ("channel", INBOX):
        raise Invalid(_("The inbox is built in."))
    found = resources.find(tx, actor.user, kind, name.upper() if kind == "secret" else name.lower())
    if not (found := found or resources.with_id(tx, actor.user, kind, name)):
        raise NotFound(_("There is none named {name}.", name=name))
    if not found.mine:
        raise Forbidden(_("{name} is shared by an admin, who alone can change it.", name=name))
    return found


def _mcp_server(actor: Actor, spec: McpServerSpec) -> str:
    if bool(spec.command) == bool(spec.url):
        raise Invalid(_("Give either a command or a URL."), field="command")
    if spec.url:
        return _host(actor, spec.url, "url")
    actor.require("admin")
    return Path(spec.command[0]).name


def _host(actor: Actor, url: str, field: str) -> str:
    if not actor.user.admin:
        require_public(url, field)
    return parse_http_url(url, field).host


def _uses(task: Task, kind: ResourceKind, name: str) -> bool:
    action = task.action
    models = [getattr(action, "model", None) or "", *getattr(action, "fallbacks", ())]
    named = {
        "channel": (*task.channels, *(task.failure_channels or ())),
        "endpoint": [model.partition(":")[0] for model in models],
        "secret": getattr(action, "secrets", ()),
        "project": [getattr(action, "project", None)],
        "mcp_server": getattr(action, "mcp_servers", ()),
    }
    return name in named.get(kind, ())


def _drop_from_preferences(tx: Tx, actor: Actor, kind: ResourceKind, name: str) -> None:
    chosen, changes = actor.user.preferences, dict[str, Any]()
    if kind == "channel":
        for field in ("channels", "failure_channels"):
            changes[field] = tuple(one for one in getattr(chosen, field) if one != name)
    elif kind == "endpoint" and (chosen.model or "").partition(":")[0] == name:
        changes["model"] = None
    accounts.change_user(
        tx, actor.id, preferences=chosen.model_copy(update=changes).model_dump_json()
    )
