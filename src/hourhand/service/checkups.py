"""Checks of what runs depend on. They spend no token and send no message.

Names are shown only for what is the actor's; other accounts' troubles are counted.
"""

import os
import shutil
from collections.abc import Iterator
from datetime import timedelta
from typing import cast

from hourhand.domain.account import Actor, User
from hourhand.domain.backend import BUILT_IN, CliAgent, Provider
from hourhand.domain.finding import Checkup, Finding, ok, problem, warning
from hourhand.domain.providers import VARIABLES
from hourhand.domain.task import State
from hourhand.domain.values import Paging
from hourhand.errors import HourhandError, Invalid, Unavailable
from hourhand.i18n import _
from hourhand.runners.cli_agent.presets import preset_for
from hourhand.runners.process import sandbox_problem
from hourhand.schedule.zones import machine_zone_name
from hourhand.service.part import Part
from hourhand.store import accounts, agents, counts, resources, switches
from hourhand.store.catalogue import Catalogue
from hourhand.store.transaction import Tx

MOST_NAMED = 20
CLOCK_TOLERANCE = timedelta(seconds=5)


class Checkups(Part):
    def run(self, actor: Actor) -> Checkup:
        with self._reading(actor, "admin") as tx:
            key = self._key(tx)
            findings = [key, self._clock(tx), _zone(), _scheduling(tx)]
            if key.status == "ok":
                findings += _backends(self._catalogue(tx, actor))
            findings += [*_channels(tx, actor.user), *_tasks(tx, actor.user)]
            team = len(accounts.user_ids(tx)) > 1
        return Checkup(findings=[*findings, _sandbox(team)])

    def _key(self, tx: Tx) -> Finding:
        try:
            if sealed := resources.any_sealed(tx):
                self.install.vault.open(sealed)
        except Unavailable as error:
            return problem("key", _("The key does not open the stored credentials."), error.message)
        return ok("key", _("The key opens the stored credentials."))

    def _clock(self, tx: Tx) -> Finding:
        remedy = _("Set the clock, and turn on network time (`timedatectl set-ntp true`).")
        db = self.install.db
        if db.shared and (gap := abs(counts.database_time(tx) - db.clock())) > CLOCK_TOLERANCE:
            detail = _(
                "The clock and PostgreSQL's are {count} seconds apart.",
                count=int(gap.total_seconds()),
            )
            return problem("clock", detail, remedy)
        if (latest := counts.latest_record(tx)) and latest - db.clock() > CLOCK_TOLERANCE:
            detail = _(
                "The clock has been set back: the latest record is from {time}.",
                time=latest.isoformat(" ", "seconds"),
            )
            return problem("clock", detail, remedy)
        return ok("clock", _("It is {time}.", time=tx.now.isoformat(" ", "seconds")))


def _zone() -> Finding:
    try:
        return ok("zone", _("The machine's time zone is {zone}.", zone=machine_zone_name()))
    except Invalid as error:
        return problem(
            "zone", error.message, _("Set TZ to a name such as Europe/Berlin, or unset it.")
        )


def _scheduling(tx: Tx) -> Finding:
    if switches.scheduling_on(tx):
        return ok("scheduling", _("Scheduling is on."))
    remedy = _("Turn it on with `hourhand scheduling on`.")
    return warning("scheduling", _("Scheduling is switched off, so nothing fires."), remedy)


def _backends(catalogue: Catalogue) -> Iterator[Finding]:
    """What active tasks use is a problem if broken; what only might be used, a warning."""
    tx, user = catalogue.tx, catalogue.user
    known = {one.name: one for one in agents.listed(tx, user.id, Paging(limit=1000)).items}

    def choice(name: str, model: str | None) -> tuple[str, str | None]:
        agent = known[name]
        if agent.backend != BUILT_IN:
            return agent.backend, None
        return BUILT_IN, model or agent.model or catalogue.default_model()

    used = counts.models_in_use(tx, user.id)
    needed = {choice(name, None): False for name in known}
    needed |= {choice(name, model): True for name, model in used if name in known}
    for (backend, model), in_use in needed.items():
        found = _model(catalogue, model) if backend == BUILT_IN else _cli_agent(catalogue, backend)
        spared = found.status == "problem" and not in_use
        yield found.model_copy(update={"status": "warning"}) if spared else found


def _model(catalogue: Catalogue, name: str | None) -> Finding:
    try:
        model = catalogue.model(name)
    except HourhandError as error:
        return problem("model", _("Agent tasks have no model to use."), error.message)
    variables = VARIABLES[cast(Provider, model.name.partition(":")[0])]
    if model.api_key or model.base_url:
        return ok("model", _("{model} is saved.", model=name))
    if variables.key_in(os.environ) or variables.url_in(os.environ):
        return ok("model", _("{model} is set up by environment variables.", model=name))
    remedy = _(
        "Save one with `hourhand model add`, or set {variable} where the server starts.",
        variable=variables.keys[0],
    )
    return problem("model", _("{model} has no API key.", model=name), remedy)


def _cli_agent(catalogue: Catalogue, name: str) -> Finding:
    try:
        agent, node = catalogue.cli_agent(name), catalogue.node(name, None)
    except HourhandError as error:
        return problem("cli_agent", error.message, _("Give the agent another backend."))
    if node and node not in map(str.lower, catalogue.install.settings.node_labels):
        return ok("cli_agent", _("{name} runs on the nodes labelled {node}.", name=name, node=node))
    return _program(agent)


def _program(agent: CliAgent) -> Finding:
    preset = preset_for(agent)
    program = (agent.command or (preset.command if preset else (agent.name,)))[0]
    if path := shutil.which(program, path=agent.env.get("PATH")):
        return ok("cli_agent", _("{name} is at {path}.", name=agent.name, path=path))
    remedy = _("If it is installed, run `hourhand service install` from a shell that finds it.")
    detail = _("{program} is not on the server's PATH.", program=program)
    return problem("cli_agent", detail, f"{preset.install_hint} {remedy}" if preset else remedy)


def _sandbox(team: bool) -> Finding:
    if not (remedy := sandbox_problem()):
        return ok("sandbox", _("The sandbox works."))
    detail = _("Members' scripts and the shell tool are refused.")
    return (problem if team else warning)("sandbox", detail, remedy)


def _channels(tx: Tx, user: User) -> Iterator[Finding]:
    stuck = [lane for lane in counts.undelivered(tx) if lane.error]
    for lane in [lane for lane in stuck if lane.owner_id == user.id][:MOST_NAMED]:
        detail = _(
            "Messages are not reaching {channel} ({count} undelivered): {error}",
            channel=lane.channel,
            count=lane.messages,
            error=lane.error,
        )
        remedy = _(
            "Correct the channel, try it with `hourhand channel test {channel}`, and resend what "
            "failed from its run.",
            channel=lane.channel,
        )
        yield problem("channel", detail, remedy)
    if others := sum(lane.messages for lane in stuck if lane.owner_id != user.id):
        detail = _("Undelivered messages in other accounts: {count}.", count=others)
        yield warning("channel", detail, _("Their owners see the cause in their inbox."))
    if not stuck:
        yield ok("channel", _("No message is stuck."))


def _tasks(tx: Tx, user: User) -> Iterator[Finding]:
    ailing = counts.ailing_tasks(tx)
    named = [task for task in ailing if task.owner_id == user.id][:MOST_NAMED]
    for task in named:
        if task.state == State.DISABLED:
            detail = _("{name} is disabled: {reason}", name=task.name, reason=task.state_reason)
            remedy = _("Fix the cause, then run `hourhand resume {id}`.", id=task.id)
        else:
            detail = _("{name} keeps failing.", name=task.name)
            remedy = _("See why with `hourhand runs {id}`.", id=task.id)
        yield problem("task", detail, remedy)
    if others := len(ailing) - len(named):
        detail = _("Other tasks that are disabled or keep failing: {count}.", count=others)
        yield warning("task", detail, _("Their owners see the cause in their inbox."))
    if not ailing:
        yield ok("task", _("No task is disabled or keeps failing."))
