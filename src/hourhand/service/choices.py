"""What a form can offer to the person filling it in."""

from typing import NamedTuple, get_args

from hourhand.domain.account import Actor
from hourhand.domain.backend import BUILT_IN, CLI_PRESETS, Grant
from hourhand.domain.resource import DESKTOP, INBOX, SPECS
from hourhand.domain.values import Paging
from hourhand.service.part import Part
from hourhand.store import accounts, agents, resources

EVERY = Paging(limit=1000)


class Offer(NamedTuple):
    channels: list[str]
    models: list[str]
    backends: list[str]
    projects: list[str]
    secrets: list[str]
    mcp_servers: list[str]
    tools: list[Grant]


class Choices(Part):
    def offer(self, actor: Actor) -> Offer:
        with self._reading(actor) as tx:
            saved = {kind: resources.listed(tx, actor.user, kind, EVERY).items for kind in SPECS}
            catalogue = self._catalogue(tx, actor)
            default, grantable = catalogue.default_model(), catalogue.grantable()
        names = {kind: sorted({one.name for one in found}) for kind, found in saved.items()}
        models = [
            f"{one.name}:{m}" for one in saved["endpoint"] if (m := getattr(one, "model", ""))
        ]
        admin = actor.user.admin
        return Offer(
            channels=[INBOX, *sorted({*names["channel"], *([DESKTOP] if admin else ())})],
            models=sorted({*models, *([default] if default else ())}),
            backends=[BUILT_IN, *sorted({*names["cli_agent"], *(CLI_PRESETS if admin else ())})],
            projects=names["project"],
            secrets=names["secret"],
            mcp_servers=names["mcp_server"],
            tools=[tool for tool in get_args(Grant) if tool in grantable],
        )

    def agent_names(self, actor: Actor) -> list[str]:
        with self._reading(actor) as tx:
            return sorted(agent.name for agent in agents.listed(tx, actor.id, EVERY).items)

    def passwords_in_use(self) -> bool:
        with self.install.db.read() as tx:
            return any(accounts.password_hash(tx, user_id) for user_id in accounts.user_ids(tx))
