"""What a schedule will do, from the code that fires it, with notes on what may surprise."""

import calendar
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from pydantic import BaseModel

from hourhand.i18n import _
from hourhand.schedule.cron import parse_cron
from hourhand.schedule.describe import describe
from hourhand.schedule.instants import DAY, HOUR, LATEST, to_datetime, to_instant
from hourhand.schedule.patterns import WallTimes, pattern_of
from hourhand.schedule.resolve import resolve
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.wallclock import next_change, offset_at
from hourhand.schedule.workdays import has_holiday_data
from hourhand.schedule.zones import load_zone

_YEAR = 366 * DAY


class Preview(BaseModel):
    description: str
    next: list[datetime]
    notes: list[str]
    runs_per_month: float


def preview(
    schedule: Schedule,
    bounds: Bounds,
    timezone_name: str,
    now: datetime,
    count: int = 6,
    seed: int = 0,
) -> Preview:
    zone = load_zone(timezone_name)
    schedule, bounds = resolve(schedule, bounds, zone, now)
    timetable = Timetable(schedule, bounds, zone, seed)
    times = timetable.upcoming(now, min(count, bounds.max_runs or count))
    notes = list(_day_notes(schedule))
    if times:
        # Notes look a year ahead, or as far as the listed times go, but not past the last run.
        start, shown = to_instant(times[0]), to_instant(times[-1])
        stop = min(max(shown, start + _YEAR), LATEST)
        if isinstance(bounds.end, datetime):
            stop = min(stop, to_instant(bounds.end))
        if schedule.kind == "at" or len(times) == bounds.max_runs:
            stop = shown
        notes += _clock_notes(schedule, zone, max(to_instant(now), start - DAY), shown, stop)
        notes += _holiday_notes(bounds.working_days, zone, start, stop)
    per_month = timetable.per_month(now)
    return Preview(
        description=describe(schedule, bounds, timezone_name),
        next=times,
        notes=notes,
        runs_per_month=round(min(per_month, bounds.max_runs or per_month), 2),
    )


def _day_notes(schedule: Schedule) -> Iterator[str]:
    if schedule.kind == "monthly" and (late := {29, 30, 31}.intersection(schedule.days)):
        yield _("In a month with fewer than {days} days, it runs on the last day.", days=max(late))
    if schedule.kind != "cron":
        return
    days = parse_cron(schedule.expr).days
    if days.either:
        yield _(
            "Both day fields are set, so it runs when either the day of the month or the weekday "
            "matches, not only when both do."
        )
    if days.dates and min(days.dates) > 28:
        months = days.months or range(1, 13)
        if any(calendar.monthrange(2001, month)[1] < days.dates[0] for month in months):
            yield _("Months without that day are left out. Use L for the last day of each month.")


def _clock_notes(
    schedule: Schedule, zone: tzinfo, start: int, shown: int, stop: int
) -> Iterator[str]:
    """Each change that upsets one of the times, and the first among the listed times."""
    pattern = pattern_of(schedule, zone)
    plain_noted = False
    stop = min(stop, start + _YEAR)
    while change := next_change(zone, start, stop):
        start = change + 1
        if isinstance(pattern, WallTimes) and (note := _upset(pattern, zone, change)):
            yield note
        elif change <= shown and schedule.kind != "at" and not plain_noted:
            plain_noted = True
            yield _plain_change(isinstance(pattern, WallTimes), _date(change, zone))


def _upset(pattern: WallTimes, zone: tzinfo, change: int) -> str | None:
    if not pattern.fixed and _hourly(pattern):
        return None
    before, after = offset_at(zone, change - 1), offset_at(zone, change)
    # On a UTC clock, instants are wall times: these are the ones skipped or repeated.
    walls = change + min(before, after), change + max(before, after)
    if not any(pattern._replace(anchor=None).batches(UTC, *walls)):
        return None
    date, time = _date(change, zone), f"{to_datetime(change + after):%H:%M}"
    if after > before and pattern.fixed:
        return _(
            "On {date}, daylight saving skips a scheduled time, so it runs once at {time} instead.",
            date=date,
            time=time,
        )
    if after > before:
        return _("On {date}, daylight saving skips some times, and they do not run.", date=date)
    if pattern.fixed:
        return _(
            "On {date}, daylight saving repeats a scheduled time. It runs only the first time.",
            date=date,
        )
    return _(
        "On {date}, daylight saving repeats some times, and they run on both passes.", date=date
    )


def _hourly(pattern: WallTimes) -> bool:
    """Whether it fires in every hour, and so keeps its pace when the clocks change."""
    times = pattern.times
    return len({times[k] // HOUR for k in range(0, len(times), len(times) // 24 or 1)}) == 24


def _plain_change(keeps_wall_time: bool, date: str) -> str:
    if keeps_wall_time:
        return _(
            "Daylight saving changes the clocks on {date}. Local times stay the same.", date=date
        )
    return _(
        "Daylight saving changes the clocks on {date}. The interval is elapsed time, "
        "so its local times shift.",
        date=date,
    )


def _holiday_notes(country: str | None, zone: tzinfo, start: int, stop: int) -> Iterator[str]:
    if country is None:
        return
    first, last = (to_datetime(instant).astimezone(zone).year for instant in (start, stop))
    year = next((y for y in range(first, last + 1) if not has_holiday_data(country, y)), None)
    if year:
        yield _(
            "Holiday data for {country} is missing or incomplete for {year}, so working days in "
            "that year may be wrong. A later release of the holidays package may have it.",
            country=country,
            year=year,
        )


def _date(instant: int, zone: tzinfo) -> str:
    return to_datetime(instant).astimezone(zone).date().isoformat()
