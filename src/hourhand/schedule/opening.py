"""The hours and days that bounds leave open."""

from bisect import bisect_right
from datetime import tzinfo
from functools import lru_cache

from hourhand.i18n import _
from hourhand.schedule.daytime import parse_hours
from hourhand.schedule.instants import DAY, weekday_of
from hourhand.schedule.names import WEEKDAYS
from hourhand.schedule.wallclock import stretch_at
from hourhand.schedule.workdays import day_off


class Opening:
    """Hours include their start and not their end. A night belongs to the day that it began on."""

    def __init__(
        self, hours: str | None, days: tuple[str, ...] | None, country: str | None
    ) -> None:
        self._hours = hours
        self._opens, self._closes = parse_hours(hours) if hours else (0, DAY)
        self._edges = sorted({self._opens, self._closes, DAY})
        self._weekdays = frozenset(map(WEEKDAYS.index, days or WEEKDAYS))
        self._country = country

    def state_at(self, zone: tzinfo, instant: int) -> tuple[bool, int]:
        """Whether this instant is open, and the next instant at which that may change."""
        stretch = stretch_at(zone, instant)
        time = instant - stretch.midnight
        day = self._day_opened(stretch.day, time)
        is_open = (
            day is not None
            and weekday_of(day) in self._weekdays
            and (self._country is None or day_off(self._country, day) is None)
        )
        edge = self._edges[bisect_right(self._edges, time)]
        return is_open, min(stretch.midnight + edge, stretch.stop)

    def why_closed(self, zone: tzinfo, instant: int) -> str | None:
        stretch = stretch_at(zone, instant)
        day = self._day_opened(stretch.day, instant - stretch.midnight)
        if day is None:
            return _("That time is outside the active hours, {hours}.", hours=self._hours)
        if weekday_of(day) not in self._weekdays:
            return _("That time is not on one of the active days.")
        holiday = day_off(self._country, day) if self._country else None
        if holiday:
            return _(
                "That day is a holiday in {country}: {holiday}.",
                country=self._country,
                holiday=holiday,
            )
        if holiday is not None:
            return _("That day is not a working day in {country}.", country=self._country)
        return None

    def _day_opened(self, day: int, time: int) -> int | None:
        if self._opens < self._closes:
            return day if self._opens <= time < self._closes else None
        if time < self._closes:
            return day - 1
        return day if time >= self._opens else None


@lru_cache(maxsize=1024)
def opening_of(
    hours: str | None, days: tuple[str, ...] | None, country: str | None
) -> Opening | None:
    return Opening(hours, days, country) if hours or days or country else None
