"""A slow, plain reading of the rules: watch the wall clock tick and test every reading."""

import calendar
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from cronsim import CronSim

TICK = timedelta(minutes=5)
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def wall(instant, zone):
    return instant.astimezone(zone).replace(tzinfo=None)


def clock_changes(zone, year):
    days = [datetime(year, 1, 1, tzinfo=UTC) + timedelta(n) for n in range(366)]
    offset = [day.astimezone(zone).utcoffset() for day in days]
    return [days[n] for n in range(365) if offset[n] != offset[n + 1]]


def occurrences(schedule, bounds, zone, start, stop):
    ticks = [start + n * TICK for n in range(-300, (stop - start) // TICK + 1)]
    found = _unbounded(schedule, zone, ticks)
    return [t for t in found if start <= t <= stop and _within(bounds, t, wall(t, zone))]


def _unbounded(schedule, zone, ticks):
    if schedule.kind == "manual":
        return []
    if schedule.kind == "at":
        return [t for t in ticks if t == schedule.at]
    if schedule.kind != "every":
        return _watch(*_rule(schedule, wall(ticks[0], zone), wall(ticks[-1], zone)), zone, ticks)
    anchor, interval = schedule.anchor, schedule.interval
    if schedule.every[-1] not in "dw":
        return [t for t in ticks if t >= anchor and not (t - anchor) % interval]
    first = wall(anchor, zone)
    later = _watch(lambda w: not (w - first) % interval, True, zone, ticks)
    return [anchor] + [t for t in later if t > anchor]


def _rule(schedule, first, last):
    if schedule.kind == "hourly":
        return lambda w: w.minute == schedule.minute and w.hour % schedule.hours == 0, False
    if schedule.kind == "cron":
        walls = set(takewhile(lambda w: w <= last, CronSim(schedule.expr, first)))
        return walls.__contains__, not any(f[0] == "*" for f in schedule.expr.split()[:2])
    return lambda w: f"{w.hour:02}:{w.minute:02}" in schedule.times and _on_day(schedule, w), True


def _on_day(schedule, w):
    if schedule.kind == "monthly":
        length = calendar.monthrange(w.year, w.month)[1]
        return any(w.day == (length if d == "last" else min(d, length)) for d in schedule.days)
    return schedule.kind == "daily" or WEEKDAYS[w.weekday()] in schedule.days


def _watch(matches, fixed, zone, ticks):
    found = []
    highest = wall(ticks[0], zone)
    for tick in ticks[1:]:
        now = wall(tick, zone)
        newly_passed = [highest + TICK * (n + 1) for n in range((now - highest) // TICK)]
        if any(map(matches, newly_passed if fixed else [now])):
            found.append(tick)
        highest = max(highest, now)
    return found


def _within(bounds, instant, w):
    if (bounds.start and instant < bounds.start) or (bounds.end and instant > bounds.end):
        return False
    opens, closes = (bounds.active_hours or "00:00-24:00").split("-")
    time = f"{w:%H:%M}"
    if closes < opens and time < closes:
        w -= timedelta(1)
    elif time < opens or opens < closes <= time:
        return False
    return WEEKDAYS[w.weekday()] in (bounds.active_days or WEEKDAYS)
