"""What has been spent, as it is shown."""

from typing import Literal

from pydantic import Field

from hourhand.domain.budget import Period
from hourhand.domain.values import Input, Record


class UsageFilter(Input):
    days: int = Field(30, ge=1, le=400)
    everyone: bool = False
    """For admins: the whole install, by user and without tasks' names."""


class Spend(Record):
    key: str
    """A task's id (0 for chats), a model, a day or a user's id."""
    name: str
    requests: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cost: float | None
    """Of the requests whose price is known. Null if none is."""
    unpriced_requests: int
    avoided: int
    """Model calls that gates and settled beats made unnecessary."""


class Allowance(Record):
    holder: Literal["task", "user", "workspace"]
    name: str
    period: Period
    token_limit: int | None
    cost_limit: float | None
    tokens: int
    cost: float


class UsageReport(Record):
    total: Spend
    by_task: list[Spend]
    """The 100 that used most."""
    by_model: list[Spend]
    by_day: list[Spend]
    by_user: list[Spend]
    budgets: list[Allowance]
