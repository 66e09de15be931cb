"""When each kind of schedule fires, before its bounds are applied.

Occurrences come in batches, so that counting a day of them costs no more than finding one.
"""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Protocol

from hourhand.schedule.cron import parse_cron
from hourhand.schedule.days import EVERY_DAY, Days, DaysOfMonth, EveryNthDay, dates_of, days_of_week
from hourhand.schedule.daytime import parse_time_of_day
from hourhand.schedule.instants import DAY, HOUR, MICROSECOND, MINUTE, SECOND, to_instant
from hourhand.schedule.names import WEEKDAYS
from hourhand.schedule.spec import Every, Schedule
from hourhand.schedule.wallclock import Stretch, stretch_at

LONGEST_WAIT = 41 * 366 * DAY
"""Searches give up after this: 29 February takes up to 40 years to return to a weekday."""


class Offsets(Protocol):
    """Microseconds in rising order."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...


Batch = tuple[int, Offsets, int, int]
"""(origin, offsets, i, j): the instants `origin + offsets[k]` for k from i up to j. Never empty."""


class Pattern(Protocol):
    def batches(self, zone: tzinfo, start: int, stop: int) -> Iterator[Batch]:
        """The occurrences from `start` up to, and not including, `stop`."""

    def shortest_gap(self) -> int | None:
        """The least time between occurrences, on a clock that never changes."""


class Instants(NamedTuple):
    """A one-shot's instant, or none for a manual schedule."""

    instants: tuple[int, ...]

    def batches(self, zone: tzinfo, start: int, stop: int) -> Iterator[Batch]:
        return ((0, (instant,), 0, 1) for instant in self.instants if start <= instant < stop)

    def shortest_gap(self) -> None:
        return None


class Elapsed(NamedTuple):
    anchor: int
    step: int

    def batches(self, zone: tzinfo, start: int, stop: int) -> Iterator[Batch]:
        first = max(self.anchor, start + (self.anchor - start) % self.step)
        if instants := range(first, stop, self.step):
            yield 0, instants, 0, len(instants)

    def shortest_gap(self) -> int:
        return self.step


class Grid:
    """Every combination of some hours, minutes and seconds, without listing up to 86,400."""

    __slots__ = ("_hours", "_minutes", "_seconds")

    def __init__(
        self, hours: tuple[int, ...], minutes: tuple[int, ...], seconds: tuple[int, ...]
    ) -> None:
        self._hours, self._minutes, self._seconds = hours, minutes, seconds

    def __len__(self) -> int:
        return len(self._hours) * len(self._minutes) * len(self._seconds)

    def __getitem__(self, index: int, /) -> int:
        index, second = divmod(index, len(self._seconds))
        hour, minute = divmod(index, len(self._minutes))
        return (
            self._hours[hour] * 3600 + self._minutes[minute] * 60 + self._seconds[second]
        ) * SECOND

    def gaps(self) -> list[int]:
        """The distinct distances between neighbours."""
        gaps: list[int] = []
        spread = 0
        for values, unit in ((self._seconds, SECOND), (self._minutes, MINUTE), (self._hours, HOUR)):
            gaps += [gap * unit - spread for gap in _gaps(values)]
            spread += (values[-1] - values[0]) * unit
        return gaps


class WallTimes(NamedTuple):
    """Times of day on some days.

    Fixed times fire once right after a gap that swallows them, and only on the first pass of a
    repeated hour. The others follow real time: they fire whenever the clock shows them.
    """

    days: Days
    times: Grid | tuple[int, ...]
    fixed: bool = True
    anchor: int | None = None

    def batches(self, zone: tzinfo, start: int, stop: int) -> Iterator[Batch]:
        days, times, fixed, anchor = self
        size = len(times)
        # A time that follows real time can fall in the skipped hour year after year.
        patience = stop - start if fixed else LONGEST_WAIT
        if anchor is not None and start <= anchor < stop:
            # The anchor is an occurrence even on the second pass of a repeated hour.
            yield 0, (anchor,), 0, 1
        if anchor is not None:
            start = max(start, anchor + 1)
        give_up = start + patience
        while start < stop and start < give_up:
            stretch = stretch_at(zone, start)
            begins, ends, day, midnight, skipped, repeated = stretch
            if skipped and fixed and start == begins and self._swallowed(stretch):
                yield 0, (start,), 0, 1
                start += 1
            next_day = days.next_from(day)
            if next_day > day + 3:
                # No offset reaches a whole day, so this lands before that day begins.
                ends = max(ends, (next_day - 1) * DAY)
            elif next_day == day and not (repeated and fixed):
                i = bisect_left(times, start - midnight, 0, size) if start > midnight else 0
                until = (ends if ends < stop else stop) - midnight
                j = bisect_left(times, until, i, size) if until < DAY else size
                if i < j:
                    yield midnight, times, i, j
                    give_up = ends + patience
            start = ends

    def shortest_gap(self) -> int:
        times = self.times
        across_days = self.days.shortest_gap * DAY + times[0] - times[len(times) - 1]
        return min([across_days, *(times.gaps() if isinstance(times, Grid) else _gaps(times))])

    def _swallowed(self, stretch: Stretch) -> bool:
        """Whether the gap before this stretch held any of the times."""
        resumed = stretch.day * DAY + stretch.start - stretch.midnight
        stopped = resumed - stretch.skipped
        return any(
            bisect_left(self.times, stopped - day * DAY)
            < bisect_left(self.times, resumed - day * DAY)
            for day in range(stopped // DAY, stretch.day + 1)
            if self.days.next_from(day) == day
        )


def pattern_of(schedule: Schedule, zone: tzinfo) -> Pattern:
    if schedule.kind == "cron":
        cron = parse_cron(schedule.expr)
        times = _grid(cron.hours, cron.minutes, cron.seconds)
        return WallTimes(cron.days.rule, times, not cron.follows_real_time)
    if schedule.kind == "every":
        return _interval(schedule, zone)
    if schedule.kind == "daily":
        return WallTimes(EVERY_DAY, _times(schedule.times))
    if schedule.kind == "weekly":
        return WallTimes(_weekdays(schedule.days), _times(schedule.times))
    if schedule.kind == "monthly":
        return WallTimes(_month_days(schedule.days), _times(schedule.times))
    if schedule.kind == "hourly":
        first = schedule.minute * MINUTE
        return WallTimes(EVERY_DAY, tuple(range(first, DAY, schedule.hours * HOUR)), fixed=False)
    return Instants((resolved(schedule.at),) if schedule.kind == "at" else ())


def resolved(moment: datetime | str | None) -> int:
    if not isinstance(moment, datetime):
        raise TypeError(f"{moment!r} is not an instant; resolve the schedule first")
    return to_instant(moment)


def _interval(schedule: Every, zone: tzinfo) -> Pattern:
    anchor, step = resolved(schedule.anchor), schedule.interval // MICROSECOND
    if not schedule.keeps_time_of_day:
        return Elapsed(anchor, step)
    stretch = stretch_at(zone, anchor)
    days = EveryNthDay(stretch.day, step // DAY)
    return WallTimes(days, (anchor - stretch.midnight,), anchor=anchor)


def _grid(
    hours: tuple[int, ...], minutes: tuple[int, ...], seconds: tuple[int, ...]
) -> Grid | tuple[int, ...]:
    if len(hours) * len(minutes) * len(seconds) > 24:
        return Grid(hours, minutes, seconds)
    # A short list is quicker both to make and to search.
    return tuple(
        [(h * 3600 + m * 60 + s) * SECOND for h in hours for m in minutes for s in seconds]
    )


def _times(times: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(map(parse_time_of_day, times))


@lru_cache(maxsize=128)
def _weekdays(days: tuple[str, ...]) -> Days:
    return days_of_week(frozenset(map(WEEKDAYS.index, days)))


@lru_cache(maxsize=1024)
def _month_days(days: tuple[int | str, ...]) -> Days:
    return DaysOfMonth(dates_of(days), clamp=True)


def _gaps(values: tuple[int, ...]) -> set[int]:
    return {later - earlier for earlier, later in pairwise(values)}
