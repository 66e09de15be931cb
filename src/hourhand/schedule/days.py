"""Rules for which days a schedule fires on."""

import calendar
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Protocol

from hourhand.schedule.instants import DAY, LATEST, to_date, to_day, weekday_of

LAST = -1
_NEVER = LATEST // DAY + 2
_WEEKLY_BITS = sum(1 << day for day in range(0, 35, 7))


class Days(Protocol):
    def next_from(self, day: int) -> int:
        """The first matching day on or after this one."""

    @property
    def shortest_gap(self) -> int:
        """The fewest days from one matching day to the next."""


class EveryNthDay:
    def __init__(self, first: int, step: int) -> None:
        self._first = first
        self.shortest_gap = step

    def next_from(self, day: int) -> int:
        return day + (self._first - day) % self.shortest_gap


class DaysOfWeek:
    def __init__(self, weekdays: frozenset[int]) -> None:
        self._waits = [min((weekday - today) % 7 for weekday in weekdays) for today in range(7)]
        self.shortest_gap = min(1 + self._waits[(weekday + 1) % 7] for weekday in weekdays)

    def next_from(self, day: int) -> int:
        return day + self._waits[weekday_of(day)]


@lru_cache(maxsize=128)
def days_of_week(weekdays: frozenset[int]) -> DaysOfWeek:
    return DaysOfWeek(weekdays)


EVERY_DAY = days_of_week(frozenset(range(7)))


class DaysOfMonth:
    """Dates in chosen months. A month is worked out as a bit mask, with the 1st as bit 0.

    `dates` may hold LAST. `weekdays` are (weekday, n) pairs, where n is 1 to 5, LAST, or 0 for
    each one. A day must match both unless `either` is set. With `clamp`, dates that a month
    lacks fall on its last day.
    """

    def __init__(
        self,
        dates: tuple[int, ...],
        months: Iterable[int] = range(1, 13),
        weekdays: tuple[tuple[int, int], ...] = (),
        *,
        either: bool = False,
        clamp: bool = False,
    ) -> None:
        self._dates = sum(1 << (number - 1) for number in dates if number != LAST)
        self._last = LAST in dates
        self._months = frozenset(months)
        self._weekdays = weekdays
        self._either = either
        self._clamp = clamp

    def next_from(self, day: int) -> int:
        while day < _NEVER:
            month, first, length = _month_around(day)
            if month in self._months:
                remaining = self._mask(length, weekday_of(first)) >> (day - first)
                if remaining:
                    return day + (remaining & -remaining).bit_length() - 1
            day = first + length
        return _NEVER

    def ever_matches(self) -> bool:
        return any(
            self._mask(calendar.monthrange(year, month)[1], first_weekday)
            for month in self._months
            for year in (2000, 2001)
            for first_weekday in range(7)
        )

    @cached_property
    def shortest_gap(self) -> int:
        # Weekdays fall on the same dates again after 28 years; dates alone vary only by leap year.
        years = 28 if self._weekdays else 2
        start = to_day(date(2003, 1, 1))
        shortest = _NEVER
        for earlier, later in pairwise(self._days_from(start)):
            shortest = min(shortest, later - earlier)
            if shortest == 1 or earlier > start + years * 366:
                break
        return shortest

    def _days_from(self, day: int) -> Iterator[int]:
        while (day := self.next_from(day)) < _NEVER:
            yield day
            day += 1

    def _mask(self, length: int, first_weekday: int) -> int:
        whole = (1 << length) - 1
        dates = self._dates & whole
        if self._last or (self._clamp and self._dates > whole):
            dates |= 1 << (length - 1)
        if not self._weekdays:
            return dates
        weekdays = 0
        for weekday, nth in self._weekdays:
            each = (_WEEKLY_BITS << (weekday - first_weekday) % 7) & whole
            if nth:
                week_start = length - 7 if nth == LAST else 7 * (nth - 1)
                each &= 0b1111111 << week_start
            weekdays |= each
        return dates | weekdays if self._either else dates & weekdays


def dates_of(days: Iterable[int | str]) -> tuple[int, ...]:
    """A monthly schedule's days, with LAST for `last`."""
    return tuple(day if isinstance(day, int) else LAST for day in days)


@lru_cache(maxsize=2048)
def _month_around(day: int) -> tuple[int, int, int]:
    """The month's number, its first day and its length."""
    today = to_date(day)
    return today.month, day - today.day + 1, calendar.monthrange(today.year, today.month)[1]
