"""Whether an actor may equip a task or chat as asked."""

from collections.abc import Iterator
from contextlib import contextmanager

from hourhand.domain.account import Actor
from hourhand.domain.action import Equipment
from hourhand.domain.backend import BUILT_IN
from hourhand.domain.chat import StoredAgent
from hourhand.errors import Forbidden, HourhandError, Invalid
from hourhand.i18n import _
from hourhand.store import agents
from hourhand.store.catalogue import Catalogue
from hourhand.store.transaction import Tx


@contextmanager
def within(prefix: str) -> Iterator[None]:
    """Name a refusal's field by its whole path."""
    try:
        yield
    except HourhandError as refusal:
        refusal.field = f"{prefix}.{refusal.field}" if refusal.field else prefix
        raise


def chosen_agent(tx: Tx, actor: Actor, name: str) -> StoredAgent:
    if agent := agents.find(tx, actor.id, name):
        return agent
    raise Invalid(_("There is no agent named {name}.", name=name), field="agent")


def check_equipment(
    catalogue: Catalogue, actor: Actor, agent: str, backend: str, using: Equipment
) -> None:
    """A model may be left to be set up later; any that is named must resolve."""
    catalogue.grants(using.tools)
    if "host" in using.tools and not (actor.administers and actor.in_person):
        raise Forbidden(_("Only an admin, in person, can grant host."), field="tools")
    check_ceiling(actor, using)
    if backend == BUILT_IN:
        if using.model:
            catalogue.model(using.model)
        for name in using.fallbacks:
            catalogue.model(name, "fallbacks")
    elif using.fallbacks:
        raise Invalid(_("A CLI agent cannot fall back on other models."), field="fallbacks")
    if using.project:
        catalogue.project(using.project)
    catalogue.secrets(using.secrets)
    for name in using.mcp_servers:
        catalogue.mcp_server(name, backend)
    for name in using.skills:
        catalogue.skill(agent, name)


def check_ceiling(actor: Actor, using: Equipment) -> None:
    """A task never has more rights than the agent that creates it."""
    if (ceiling := actor.ceiling) is None:
        return
    beyond = {
        field: set(getattr(using, field)) - set(getattr(ceiling, field))
        for field in ("tools", "mcp_servers", "secrets", "skills")
    } | {"project": {using.project or ""} - {ceiling.project or "", ""}}
    for field, names in beyond.items():
        if names:
            message = _(
                "An agent cannot give a task what it does not have itself: {names}.",
                names=", ".join(sorted(names)),
            )
            raise Forbidden(message, field=field)
