"""Agents: their settings, heartbeat, checklist, tasks and open matters."""

import zlib
from urllib.parse import quote

from starlette.responses import Response

from hourhand.domain.chat import AskFilter
from hourhand.domain.heartbeat import Checklist, NewAgent
from hourhand.domain.settling import LONGEST_DECLARATION
from hourhand.domain.task import TaskFilter
from hourhand.domain.values import parse
from hourhand.errors import Conflict
from hourhand.i18n import _
from hourhand.service.choices import EVERY
from hourhand.web.forms import changed, filled
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()

TASKS_SHOWN = 10


@pages.get("/agents")
def agent_list(visit: Visit) -> Response:
    return visit.page(
        "agents.html",
        agents=visit.service.agents.page(visit.me, EVERY).items[::-1],
        offer=visit.choices.offer(visit.me),
    )


@pages.post("/agents", again=agent_list)
def create(visit: Visit) -> Response:
    agent = visit.service.agents.create(visit.me, parse(NewAgent, filled(visit.values)))
    return visit.go(f"/agents/{quote(agent.name)}", _("Created {name}.", name=agent.name))


@pages.get("/agents/{name}")
def agent_page(visit: Visit, name: str) -> Response:
    service, me = visit.service, visit.me
    agent, check = service.agents.get(me, name), service.agents.check(me, name, scheduled=False)
    settled_until = None
    if check.settled and (declared := check.declaration):
        settled_until = min(filter(None, (declared.next, declared.at + LONGEST_DECLARATION)))
    checklist = service.agents.checklist(me, name).text
    wanted = TaskFilter(agent=agent.name, state="current", limit=TASKS_SHOWN)
    return visit.page(
        "agent.html",
        agent=agent,
        check=check,
        settled_until=settled_until,
        checklist=checklist,
        checklist_version=_version(checklist),
        tasks=service.tasks.page(me, wanted),
        asks=service.asks.page(me, AskFilter(agent=agent.name, state="waiting")).items,
        offer=visit.choices.offer(me),
    )


@pages.post("/agents/{name}", again=agent_page)
@pages.post("/agents/{name}/heartbeat", again=agent_page)
def save(visit: Visit, name: str) -> Response:
    agents = visit.service.agents
    before = agents.get(visit.me, name).model_dump(mode="json")
    agents.update(visit.me, name, changed(before, visit.values))
    return visit.go(f"/agents/{quote(name)}", _("Saved."))


@pages.post("/agents/{name}/checklist", again=agent_page)
def save_checklist(visit: Visit, name: str) -> Response:
    checklist = parse(Checklist, {"text": visit.text("text")})
    if visit.text("version") != _version(visit.service.agents.checklist(visit.me, name).text):
        raise Conflict(
            _("The checklist has changed since this page was opened. Save again to replace it."),
            field="text",
        )
    visit.service.agents.set_checklist(visit.me, name, checklist)
    return visit.go(f"/agents/{quote(name)}", _("Saved."))


def _version(checklist: str) -> str:
    """The agent edits the same file."""
    return str(zlib.crc32(checklist.encode()))


@pages.post("/agents/{name}/delete")
def delete(visit: Visit, name: str) -> Response:
    force = bool(visit.text("force"))
    try:
        visit.service.agents.delete(visit.me, name, force=force)
    except Conflict as tasks_remain:
        if force:
            raise
        return visit.page("confirm.html", warning=tasks_remain.message)
    return visit.go("/agents", _("Deleted."))
