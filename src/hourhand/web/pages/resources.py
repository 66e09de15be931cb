"""Settings for the named things that tasks refer to. One page serves every kind."""

import shlex
from urllib.parse import quote

from anyio import from_thread
from starlette.responses import Response

from hourhand.domain.resource import SPECS, Resource, ResourceKind
from hourhand.domain.values import parse
from hourhand.errors import Invalid, NotFound, Unavailable
from hourhand.i18n import _
from hourhand.service.choices import EVERY
from hourhand.web.forms import Values, changed, filled
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()

SECTIONS: dict[str, ResourceKind] = {
    "models": "endpoint",
    "channels": "channel",
    "secrets": "secret",
    "projects": "project",
    "cli-agents": "cli_agent",
    "mcp-servers": "mcp_server",
}


def _kind(section: str) -> ResourceKind:
    if section not in SECTIONS:
        raise NotFound(_("There is no such page."))
    return SECTIONS[section]


@pages.get("/settings/{section}")
@pages.get("/settings/{section}/{name}")
def listing(
    visit: Visit, section: str, name: str | None = None, made: Resource | None = None
) -> Response:
    saved = visit.service.resources.page(visit.me, _kind(section), EVERY).items
    editing = _own(visit, section, name) if name else None
    action = f"/settings/{section}/{quote(name)}" if name else f"/settings/{section}"
    return visit.page(
        f"resources/{section}.html",
        section=section,
        saved=saved,
        editing=editing,
        form=visit.form(action, _in_form(editing) if editing else {}),
        signing_secret=getattr(made, "signing_secret", None),
    )


def _own(visit: Visit, section: str, name: str) -> Resource:
    for saved in visit.service.resources.page(visit.me, _kind(section), EVERY).items:
        if saved.mine and saved.name == name:
            return saved
    raise NotFound(_("There is none named {name}.", name=name))


def _in_form(saved: Resource) -> Values:
    values = saved.model_dump(mode="json")
    return values | {"command": shlex.join(values.get("command", ()))}


def _from_form(visit: Visit) -> Values:
    values = dict(visit.values)
    if "command" in values:
        try:
            values["command"] = shlex.split(visit.text("command"))
        except ValueError:
            raise Invalid(_("A quotation mark is not closed."), field="command") from None
    for field, between in (("env", "="), ("headers", ":")):
        if values.get(field):
            pairs = [line.partition(between) for line in visit.text(field).splitlines()]
            values[field] = {key.strip(): value.strip() for key, __, value in pairs if key.strip()}
    return values


@pages.post("/settings/{section}", again=listing)
def create(visit: Visit, section: str) -> Response:
    given = filled(_from_form(visit))
    if "provider" in given:
        given.setdefault("name", given["provider"])
    if given.get("provider") == "openai-chat" and "base_url" not in given:
        # Prompts meant for a local server would go to OpenAI.
        raise Invalid(_("This is required."), field="base_url")
    spec = parse(SPECS[_kind(section)], given)
    return _after_saving(visit, section, visit.service.resources.create(visit.me, spec))


@pages.post("/settings/{section}/{name}", again=listing)
def update(visit: Visit, section: str, name: str) -> Response:
    """A credential is never shown again, so one left blank is unchanged."""
    changes = changed(_own(visit, section, name).model_dump(mode="json"), _from_form(visit))
    saved = visit.service.resources.update(visit.me, _kind(section), name, changes)
    return _after_saving(visit, section, saved)


def _after_saving(visit: Visit, section: str, saved: Resource) -> Response:
    if getattr(saved, "signing_secret", None):
        return listing(visit, section, made=saved)
    return visit.go(f"/settings/{section}", _("Saved."))


@pages.post("/settings/{section}/{name}/delete")
def delete(visit: Visit, section: str, name: str) -> Response:
    visit.service.resources.delete(visit.me, _kind(section), name)
    return visit.go(f"/settings/{section}", _("Deleted."))


@pages.post("/settings/{section}/{name}/test")
def try_out(visit: Visit, section: str, name: str) -> Response:
    resources, channel = visit.service.resources, _kind(section) == "channel"
    trial = from_thread.run(
        resources.try_channel if channel else resources.try_model, visit.me, name
    )
    if not trial.ok:
        raise Unavailable(trial.detail)
    return visit.stay(trial.detail if channel else _("The model answered. The connection works."))
