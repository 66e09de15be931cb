"""Routes for agents and their heartbeats."""

from fastapi import APIRouter

from hourhand.api.context import Changes, Core, Me, Paged
from hourhand.domain.heartbeat import Agent, Check, Checklist, NewAgent, Settling
from hourhand.domain.values import Page

router = APIRouter(tags=["agents"])


@router.get("/agents")
def list_agents(core: Core, me: Me, wanted: Paged) -> Page[Agent]:
    return core.agents.page(me, wanted)


@router.post("/agents", status_code=201)
def create_agent(core: Core, me: Me, new: NewAgent) -> Agent:
    return core.agents.create(me, new)


@router.get("/agents/{name}")
def get_agent(core: Core, me: Me, name: str) -> Agent:
    return core.agents.get(me, name)


@router.patch("/agents/{name}")
def update_agent(core: Core, me: Me, name: str, changes: Changes) -> Agent:
    """`heartbeat` takes `enabled`, `every`, `active_hours` and `skip_settled`."""
    return core.agents.update(me, name, changes)


@router.delete("/agents/{name}", status_code=204)
def delete_agent(core: Core, me: Me, name: str, force: bool = False) -> None:
    """With `force`, its tasks go too. Its home and its chats stay."""
    core.agents.delete(me, name, force=force)


@router.get("/agents/{name}/checklist")
def get_checklist(core: Core, me: Me, name: str) -> Checklist:
    return core.agents.checklist(me, name)


@router.put("/agents/{name}/checklist")
def set_checklist(core: Core, me: Me, name: str, checklist: Checklist) -> Checklist:
    return core.agents.set_checklist(me, name, checklist)


@router.get("/agents/{name}/check")
def check_agent(core: Core, me: Me, name: str) -> Check:
    """All that is open for the agent."""
    return core.agents.check(me, name)


@router.post("/agents/{name}/settle")
def settle_agent(core: Core, me: Me, name: str, settling: Settling) -> Check:
    """Declare the agent settled, so that beats are skipped until something changes."""
    return core.agents.settle(me, name, settling)
