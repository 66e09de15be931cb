"""The occurrences of a resolved schedule within its bounds."""

import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import islice, pairwise
from typing import NamedTuple

from hourhand.i18n import _
from hourhand.schedule.instants import (
    DAY,
    EARLIEST,
    LATEST,
    MICROSECOND,
    MINUTE,
    SECOND,
    to_datetime,
    to_instant,
)
from hourhand.schedule.opening import Opening, opening_of
from hourhand.schedule.patterns import LONGEST_WAIT, Batch, pattern_of, resolved
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.wallclock import format_local, offset_at

# A search gives up when the bounds have shut out the schedule this many times running.
_MOST_MISSES = 3000

_GAP_SAMPLE = 400
_YEAR = 365 * DAY
_CATCH_UP_GAP = timedelta(hours=12)


class Span(NamedTuple):
    count: int  # type: ignore[assignment]
    last: datetime
    before_last: datetime | None


class Timetable:
    """Bounds are judged before jitter, which then delays every occurrence by the same amount."""

    __slots__ = ("_delay", "_kind", "_opening", "_pattern", "_start", "_stop", "_zone")

    def __init__(self, schedule: Schedule, bounds: Bounds, zone: tzinfo, seed: int = 0) -> None:
        self._kind = schedule.kind
        self._pattern = pattern_of(schedule, zone)
        self._zone = zone
        self._start = resolved(bounds.start) if bounds.start else EARLIEST
        self._stop = resolved(bounds.end) + 1 if bounds.end else LATEST
        self._opening = opening_of(bounds.active_hours, bounds.active_days, bounds.working_days)
        self._delay = _delay(bounds.jitter, seed) if bounds.jitter else 0

    def next_after(self, moment: datetime) -> datetime | None:
        for origin, offsets, i, _j in self._batches(to_instant(moment) + 1, LATEST):
            return to_datetime(origin + offsets[i] + self._delay)
        return None

    def upcoming(self, after: datetime, count: int) -> list[datetime]:
        instants = _flatten(self._batches(to_instant(after) + 1, LATEST))
        return [to_datetime(instant + self._delay) for instant in islice(instants, count)]

    def span(self, first: datetime, until: datetime) -> Span:
        """The occurrences from `first` to `until`, both included.

        `first` always counts: it was due, even if the zone's rules have changed since.
        """
        count = 1
        earlier: Batch | None = None
        latest: Batch | None = None
        for batch in self._batches(to_instant(first) + 1, to_instant(until) + 1):
            count += batch[3] - batch[2]
            earlier, latest = latest, batch
        tail = [first] + [
            to_datetime(origin + offsets[k] + self._delay)
            for origin, offsets, i, j in filter(None, (earlier, latest))
            for k in range(max(i, j - 2), j)
        ]
        return Span(count, tail[-1], tail[-2] if count > 1 else None)

    def shortest_gap(self, now: datetime) -> timedelta | None:
        """The least time between occurrences within the active hours and days.

        It is measured on a clock that never changes, and so is 24 hours for a daily schedule.
        """
        least = self._pattern.shortest_gap()
        if least is None:
            return None
        if self._opening:
            least = self._shortest_open_gap(self._opening, self._first_counted(now), least)
        return least * MICROSECOND

    def catches_up_by_default(self, now: datetime) -> bool:
        if self._kind in ("every", "cron"):
            return (self.shortest_gap(now) or _CATCH_UP_GAP) > _CATCH_UP_GAP
        return self._kind not in ("hourly", "manual")

    def per_month(self, now: datetime) -> float:
        """The average over the first year from now, or over what is left if it ends sooner."""
        first = self.next_after(now)
        if first is None:
            return 0.0
        if self._kind == "at":
            return 1.0
        start = to_instant(first)
        length = min(_YEAR, self._stop - start + self._delay)
        count = sum(j - i for _origin, _offsets, i, j in self._batches(start, start + length))
        return count / max(1.0, 12 * length / _YEAR)

    def why_not(self, moment: datetime) -> str | None:
        """Why this is not an occurrence, or None if it is one."""
        instant = to_instant(moment)
        if any(self._batches(instant, instant + 1)):
            return None
        if self._kind == "manual":
            return _("This schedule is manual, so no time is ever due.")
        due = instant - self._delay if self._on_pattern(instant - self._delay) else instant
        if reason := self.why_out_of_bounds(due):
            return reason
        if self._on_pattern(due):
            return _("Jitter moves that time to {time}.", time=self._local(due + self._delay))
        return _("That time is not on the schedule.")

    def why_out_of_bounds(self, instant: int) -> str | None:
        if not EARLIEST <= instant < LATEST:
            return _("That time is too far away.")
        if instant < self._start:
            return _("That time is before the start, {time}.", time=self._local(self._start))
        if instant >= self._stop:
            return _("That time is after the end, {time}.", time=self._local(self._stop - 1))
        return self._opening.why_closed(self._zone, instant) if self._opening else None

    def _on_pattern(self, instant: int) -> bool:
        return EARLIEST <= instant < LATEST and any(
            self._pattern.batches(self._zone, instant, instant + 1)
        )

    def _local(self, instant: int) -> str:
        return format_local(to_datetime(min(instant, LATEST)), self._zone)

    def _first_counted(self, now: datetime) -> int:
        return min(max(to_instant(now), self._start), LATEST)

    def _batches(self, start: int, stop: int) -> Iterator[Batch]:
        """Occurrences that fire from `start` up to `stop`, as they are before jitter."""
        start = max(start - self._delay, self._start)
        stop = min(stop - self._delay, self._stop, LATEST - self._delay)
        if self._opening:
            return self._open_batches(self._opening, self._zone, start, stop)
        return self._pattern.batches(self._zone, start, stop)

    def _open_batches(
        self, opening: Opening, zone: tzinfo, start: int, stop: int
    ) -> Iterator[Batch]:
        """Leaps to the pattern's next time, then past what is closed there, and so on in turn."""
        misses = 0
        give_up = stop
        while batch := next(self._pattern.batches(zone, start, stop), None):
            origin, offsets, i, _j = batch
            first = origin + offsets[i]
            if misses == 0:
                give_up = first + LONGEST_WAIT
            elif misses > _MOST_MISSES or first > give_up:
                return
            is_open, start = opening.state_at(zone, first)
            misses = 0 if is_open else misses + 1
            if is_open:
                yield from self._pattern.batches(zone, first, min(start, stop))

    def _shortest_open_gap(self, opening: Opening, start: int, least: int) -> int:
        steady = timezone(offset_at(self._zone, start) * MICROSECOND)
        batches = self._open_batches(opening, steady, start, LATEST)
        shortest = None
        for earlier, later in pairwise(islice(_flatten(batches), _GAP_SAMPLE)):
            shortest = min(later - earlier, shortest or LATEST)
            if shortest <= least or later > start + 2 * _YEAR:
                break
        return max(shortest or least, least)


def _flatten(batches: Iterator[Batch]) -> Iterator[int]:
    return (origin + offsets[k] for origin, offsets, i, j in batches for k in range(i, j))


def _delay(jitter: timedelta, seed: int) -> int:
    """Less than the jitter, and in whole seconds where that leaves enough choices."""
    longest = jitter // MICROSECOND
    unit = SECOND if longest >= MINUTE else SECOND // 1000
    return (zlib.crc32(b"%d" % seed) * (longest // unit) >> 32) * unit
