"""A zone's time line, cut into stretches over which its wall clock runs evenly."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from hourhand.schedule.instants import DAY, MICROSECOND, SECOND, to_datetime, to_instant

_BLOCK = 32 * DAY


class Stretch(NamedTuple):
    """Instants from `start` up to `stop`, all on one local day and at one UTC offset."""

    start: int
    stop: int
    day: int
    midnight: int
    """An instant less this is its time of day."""
    skipped: int
    """How much wall time the clock jumped over at `start`."""
    repeated: bool
    """The clock was set back, and is showing these times for the second time."""


def stretch_at(zone: tzinfo, instant: int) -> Stretch:
    stops, stretches = _block(zone, instant // _BLOCK)
    return stretches[bisect_right(stops, instant)]


def offset_at(zone: tzinfo, instant: int) -> int:
    offset = to_datetime(instant).astimezone(zone).utcoffset()
    return offset // MICROSECOND if offset else 0


def instant_of(zone: tzinfo, wall: int) -> int:
    """When the clock first shows this wall time, or else when it jumps over it."""
    reading = to_datetime(wall).replace(tzinfo=zone)
    instant = to_instant(reading)
    if instant + offset_at(zone, instant) == wall:
        return instant
    return _change_between(zone, to_instant(reading.replace(fold=1)), instant)


def next_change(zone: tzinfo, start: int, stop: int) -> int | None:
    """The first instant after `start`, and up to `stop`, at which the clocks change."""
    offset = offset_at(zone, start)
    while start < stop:
        later = min(start + 7 * DAY, stop)
        if offset_at(zone, later) != offset:
            return _change_between(zone, start, later)
        start = later
    return None


def format_local(moment: datetime, zone: tzinfo) -> str:
    wall = moment.astimezone(zone).replace(tzinfo=None)
    return wall.isoformat(" ", "seconds" if wall.second else "minutes")


@lru_cache(maxsize=512)
def _block(zone: tzinfo, number: int) -> tuple[list[int], list[Stretch]]:
    start = number * _BLOCK
    # Begin early, in case the block opens in the middle of a repeated hour.
    stretches = [s for s in _cut(zone, start - 2 * DAY, start + _BLOCK) if s.stop > start]
    return [stretch.stop for stretch in stretches], stretches


def _cut(zone: tzinfo, start: int, until: int) -> Iterator[Stretch]:
    offset = offset_at(zone, start)
    repeats_until = start
    while start < until:
        jump = (current := offset_at(zone, start)) - offset
        offset = current
        if jump < 0:
            repeats_until = start - jump
        day = (start + offset) // DAY
        midnight = day * DAY - offset
        repeated = start < repeats_until
        stop = min(midnight + DAY, repeats_until) if repeated else midnight + DAY
        if offset_at(zone, stop) != offset:
            stop = _change_between(zone, start, stop)
        yield Stretch(start, stop, day, midnight, max(jump, 0), repeated)
        start = stop


def _change_between(zone: tzinfo, before: int, after: int) -> int:
    """The instant at which the offset changes, which is always a whole second."""
    offset = offset_at(zone, before)
    seconds = range(before // SECOND, after // SECOND + 1)
    unchanged = bisect_right(seconds, False, key=lambda s: offset_at(zone, s * SECOND) != offset)
    return seconds[unchanged] * SECOND
