"""Which of Hourhand's own tools a turn is offered."""

from typing import Any

from hourhand.domain.account import Actor
from hourhand.domain.job import Occasion
from hourhand.domain.tool import Tool
from hourhand.service.service import Service
from hourhand.tools.desk import Desk
from hourhand.tools.heartbeat import heartbeat_tools
from hourhand.tools.schedule import schedule_tools


def tools_for(service: Service, occasion: Occasion) -> list[Tool[Any]]:
    """Called on the event loop for every turn, so it reads nothing."""
    job, tools = occasion.job, [*heartbeat_tools(service, occasion)]
    if occasion.agent.scheduling and not job.unattended:
        tools += schedule_tools(Desk(service, _agent(occasion), occasion.chat, job.run_id))
    return tools


def _agent(occasion: Occasion) -> Actor:
    """It may hand on any tool that the person could approve, since they confirm each by name."""
    owner = occasion.job.owner
    tools = tuple(tool for tool in owner.policy.tools if tool != "host")
    return Actor(owner, "agent", ceiling=occasion.equipment.model_copy(update={"tools": tools}))
