"""A schedule as a sentence in the reader's language."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache

from hourhand.i18n import Language, _, language, ngettext
from hourhand.schedule import phrases
from hourhand.schedule.cron import parse_cron
from hourhand.schedule.days import dates_of
from hourhand.schedule.names import WEEKDAYS
from hourhand.schedule.spec import Bounds, Every, Schedule
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.words import duration_in_words, listed, ranges, weekday_name
from hourhand.schedule.zones import LOCAL, load_zone


def describe(schedule: Schedule, bounds: Bounds, timezone_name: str) -> str:
    return _describe(schedule, bounds, load_zone(timezone_name), timezone_name, language())


@lru_cache(maxsize=4096)
def _describe(
    schedule: Schedule, bounds: Bounds, zone: tzinfo, zone_name: str, spoken: Language
) -> str:
    sentence = _timing(schedule, zone)
    for limit in _limits(bounds, zone):
        sentence = _("{schedule}, {limit}", schedule=sentence, limit=limit)
    if not _depends_on_zone(schedule, bounds):
        return sentence
    if zone_name == LOCAL:
        return _("{schedule} (local time)", schedule=sentence)
    return _("{schedule} ({zone})", schedule=sentence, zone=zone)


def _timing(schedule: Schedule, zone: tzinfo) -> str:
    match schedule.kind:
        case "at":
            return _("Once at {time}", time=_moment(schedule.at, zone))
        case "every":
            return _interval(schedule, zone)
        case "hourly":
            return phrases.hourly(schedule.hours, [schedule.minute])
        case "daily":
            return phrases.weekly([], schedule.times)
        case "weekly":
            return phrases.weekly([WEEKDAYS.index(day) for day in schedule.days], schedule.times)
        case "monthly":
            return phrases.monthly(dates_of(schedule.days), schedule.times)
        case "cron":
            return phrases.cron(parse_cron(schedule.expr))
        case "manual":
            return _("Only when asked")


def _interval(schedule: Every, zone: tzinfo) -> str:
    if not schedule.keeps_time_of_day or not isinstance(schedule.anchor, datetime):
        return phrases.every(schedule.interval, days=schedule.keeps_time_of_day)
    anchor = schedule.anchor.astimezone(zone)
    time, days = f"{anchor:%H:%M}", schedule.interval.days
    if days in (1, 7):
        return phrases.weekly([anchor.weekday()] if days == 7 else [], [time])
    if days % 7:
        return _("Every {days} days at {time}", days=days, time=time)
    return _(
        "Every {weeks} weeks on {weekday} at {time}",
        weeks=days // 7,
        weekday=weekday_name(anchor.weekday()),
        time=time,
    )


def _limits(bounds: Bounds, zone: tzinfo) -> Iterator[str]:
    if bounds.active_hours:
        opens, closes = bounds.active_hours.split("-")
        yield _("between {opens} and {closes}", opens=opens, closes=closes)
    if bounds.active_days:
        days = ranges([WEEKDAYS.index(day) for day in bounds.active_days], weekday_name)
        yield _("only on {weekdays}", weekdays=listed(days))
    if bounds.working_days:
        yield _("on working days in {country}", country=bounds.working_days)
    if bounds.start:
        yield _("from {time}", time=_moment(bounds.start, zone).removesuffix(" 00:00"))
    if bounds.end:
        yield _("until {time}", time=_moment(bounds.end, zone).removesuffix(" 23:59:59"))
    if bounds.max_runs:
        yield ngettext("for {count} run", "for {count} runs", bounds.max_runs)
    if bounds.jitter:
        yield _("delayed by up to {duration}", duration=duration_in_words(bounds.jitter))


def _depends_on_zone(schedule: Schedule, bounds: Bounds) -> bool:
    if (
        bounds.start
        or bounds.end
        or bounds.active_hours
        or bounds.active_days
        or bounds.working_days
    ):
        return True
    return schedule.keeps_time_of_day if schedule.kind == "every" else schedule.kind != "manual"


def _moment(moment: datetime | str, zone: tzinfo) -> str:
    return moment if isinstance(moment, str) else format_local(moment, zone)
