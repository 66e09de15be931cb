"""What a workspace allows."""

from datetime import timedelta
from typing import get_args

from pydantic import Field

from hourhand.domain.backend import Grant
from hourhand.domain.budget import Budget
from hourhand.domain.values import Input, Line, Several
from hourhand.schedule.duration import Duration


class Policy(Input):
    max_active_tasks: int = Field(200, ge=0, le=10**9)
    """Per member. Admins have no cap."""
    max_timeout: Duration = timedelta(hours=2)
    min_agent_interval: Duration = timedelta(minutes=5)
    """For agent tasks, heartbeats and whatever an agent creates."""
    min_admin_interval: Duration = timedelta(seconds=1)
    min_member_interval: Duration = timedelta(minutes=1)
    tools: Several[Grant] = get_args(Grant)
    """The most that may be granted. Only an admin can grant `host`."""
    web_private_addresses: bool = False
    default_model: Line | None = None
    """For users who have chosen none."""
    budget: Budget = Budget()
    """Shared by the whole workspace."""
