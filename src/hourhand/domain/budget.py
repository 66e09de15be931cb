"""Limits on spending, and whether one more model request fits under them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from hourhand.domain.values import Input
from hourhand.i18n import _

Period = Literal["day", "month"]
MOST_TOKENS = 10**15


class Budget(Input):
    """US dollars and tokens. Cache reads are not counted as tokens."""

    daily_cost: float | None = Field(None, ge=0)
    monthly_cost: float | None = Field(None, ge=0)
    daily_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)
    monthly_tokens: int | None = Field(None, ge=0, le=MOST_TOKENS)

    @property
    def money_only(self) -> bool:
        money = self.daily_cost is not None or self.monthly_cost is not None
        return money and self.daily_tokens is None and self.monthly_tokens is None

    def limits(self) -> Iterator["Limit"]:
        for limit in (
            Limit("day", self.daily_tokens, self.daily_cost),
            Limit("month", self.monthly_tokens, self.monthly_cost),
        ):
            if limit.tokens is not None or limit.cost is not None:
                yield limit


STARTING_BUDGET = Budget(daily_cost=20, daily_tokens=10_000_000)


@dataclass(frozen=True)
class Amount:
    tokens: int = 0
    cost: float = 0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.cost + other.cost)


@dataclass(frozen=True)
class Limit:
    period: Period
    tokens: int | None
    cost: float | None

    def reached_by(self, amount: Amount) -> str | None:
        """The limit that is reached, worded, if one is."""
        if self.tokens is not None and amount.tokens >= self.tokens:
            return _("{count} tokens", count=f"{self.tokens:,}")
        if self.cost is not None and amount.cost >= self.cost:
            return f"${self.cost:,.2f}" if self.cost >= 0.01 else f"${self.cost:g}"
        return None


@dataclass(frozen=True)
class Purse:
    """A budget and whose it is."""

    holder: Literal["task", "user", "workspace"]
    id: int
    name: str
    budget: Budget


def used_up(purse: Purse, period: Period, limit: str) -> str:
    if period == "day":
        return _("The daily budget of {name} ({limit}) is used up.", name=purse.name, limit=limit)
    return _("The monthly budget of {name} ({limit}) is used up.", name=purse.name, limit=limit)


def unpriced(model: str) -> str:
    return _(
        "The price of {model} is unknown, so a budget in money alone cannot hold. "
        "Add a token budget, or save the model's price on its endpoint.",
        model=model,
    )
