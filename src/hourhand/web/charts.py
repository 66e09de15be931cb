"""Where things go on a chart, in percent, for templates to draw as SVG."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from hourhand.domain.usage import Spend


class Axis:
    def __init__(self, start: datetime, end: datetime) -> None:
        self._start, self._length = start.timestamp(), end.timestamp() - start.timestamp()

    def __call__(self, moment: datetime) -> str:
        return f"{100 * (moment.timestamp() - self._start) / self._length:.2f}%"


class Bar(NamedTuple):
    day: date
    amount: float
    share: float
    """Of the tallest, in percent."""


def daily_bars(spent: Sequence[Spend], today: date, days: int, *, money: bool) -> list[Bar]:
    """One for each day, including those with nothing spent."""
    amounts = {
        one.key: (one.cost or 0) if money else one.input_tokens + one.output_tokens for one in spent
    }
    tallest = max(amounts.values(), default=0) or 1
    return [
        Bar(day, amount := amounts.get(day.isoformat(), 0), round(100 * amount / tallest, 1))
        for day in (today - timedelta(back) for back in reversed(range(days)))
    ]
