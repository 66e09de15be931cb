"""Wording days and times of day, for crons and for the presets that mean the same."""

from collections.abc import Sequence
from datetime import timedelta

from hourhand.i18n import _
from hourhand.schedule.cron import CronDays, CronFields
from hourhand.schedule.days import LAST
from hourhand.schedule.daytime import format_time_of_day
from hourhand.schedule.instants import HOUR, MINUTE, SECOND
from hourhand.schedule.words import (
    dates_in_words,
    duration_in_words,
    listed,
    month_name,
    ranges,
    runs_of,
    weekday_name,
)

_MOST_LISTED_TIMES = 8


def every(interval: timedelta, *, days: bool = False) -> str:
    single = {1: _("Every second"), 60: _("Every minute"), 3600: _("Every hour")}
    if interval.total_seconds() in single:
        return single[interval.seconds]
    return _("Every {duration}", duration=duration_in_words(interval, days=days))


def hourly(hours: int, minutes: Sequence[int]) -> str:
    if list(minutes) == [0]:
        if hours == 1:
            return _("Every hour on the hour")
        return _("Every {hours} hours on the hour", hours=hours)
    past = listed(ranges(minutes, lambda minute: _(":{minute:02}", minute=minute)))
    if hours == 1:
        return _("Every hour at {minutes}", minutes=past)
    return _("Every {hours} hours at {minutes}", hours=hours, minutes=past)


def weekly(weekdays: Sequence[int], times: Sequence[str]) -> str:
    if len(weekdays) in (0, 7):
        return _("Every day at {times}", times=listed(times))
    if list(weekdays) == [0, 1, 2, 3, 4]:
        return _("Every weekday at {times}", times=listed(times))
    days = listed(ranges(weekdays, weekday_name))
    return _("Every {weekdays} at {times}", weekdays=days, times=listed(times))


def monthly(dates: Sequence[int], times: Sequence[str]) -> str:
    return _(
        "On the {dates} of every month at {times}", dates=dates_in_words(dates), times=listed(times)
    )


def cron(fields: CronFields) -> str:
    days = fields.days
    times = _listed_times(fields)
    by_week = not days.dates and not days.months and not any(nth for _day, nth in days.weekdays)
    if times and by_week:
        return weekly([weekday for weekday, _nth in days.weekdays], times)
    if times and not days.months and not days.weekdays:
        return monthly(days.dates, times)
    if times:
        return _("At {times} on {days}", times=listed(times), days=_days(days))
    if by_week and not days.weekdays:
        return _frequency(fields)
    return _("{how_often} on {days}", how_often=_frequency(fields), days=_days(days))


def _listed_times(fields: CronFields) -> list[str]:
    """The times of day, if there are few enough to list."""
    count = len(fields.hours) * len(fields.minutes) * len(fields.seconds)
    if count > _MOST_LISTED_TIMES or (_step(fields.hours, 24) and len(fields.hours) > 2):
        return []
    return [
        format_time_of_day(hour * HOUR + minute * MINUTE + second * SECOND)
        for hour in fields.hours
        for minute in fields.minutes
        for second in fields.seconds
    ]


def _frequency(fields: CronFields) -> str:
    seconds, minutes, hours = fields.seconds, fields.minutes, fields.hours
    if seconds == (0,) and not _step(minutes, 60) and (step := _step(hours, 24)):
        return hourly(step, minutes)
    often = _within_an_hour(seconds, minutes)
    if len(hours) == 24:
        return often
    windows = [
        _(
            "{first} to {last}",
            first=f"{run[0]:02}:{minutes[0]:02}",
            last=f"{run[-1]:02}:{minutes[-1]:02}",
        )
        for run in runs_of(hours)
    ]
    if len(windows) <= 2 and all(len(run) * len(minutes) > 1 for run in runs_of(hours)):
        return _("{how_often} from {hours}", how_often=often, hours=listed(windows))
    return _("{how_often} during hours {hours}", how_often=often, hours=listed(ranges(hours)))


def _within_an_hour(seconds: Sequence[int], minutes: Sequence[int]) -> str:
    if step := _step(seconds, 60):
        often = every(timedelta(seconds=step))
        if len(minutes) == 60:
            return often
        return _(
            "{how_often} during minute {minutes}", how_often=often, minutes=listed(ranges(minutes))
        )
    step = _step(minutes, 60)
    often = every(timedelta(minutes=step)) if step else hourly(1, minutes)
    if list(seconds) == [0]:
        return often
    return _("{how_often} at second {seconds}", how_often=often, seconds=listed(ranges(seconds)))


def _step(values: Sequence[int], cycle: int) -> int | None:
    """The step, if the values start at 0 and stay evenly spaced as the cycle starts over."""
    if len(values) < 2 or cycle % values[1]:
        return None
    return values[1] if list(values) == list(range(0, cycle, values[1])) else None


def _days(days: CronDays) -> str:
    months = listed(ranges(days.months, month_name)) if days.months else _("every month")
    dates = dates_in_words(days.dates) if days.dates else None
    weekdays = _weekdays(days.weekdays) if days.weekdays else None
    if dates and weekdays and days.either:
        return _(
            "the {dates} or {weekdays} of {months}", dates=dates, weekdays=weekdays, months=months
        )
    if dates and weekdays:
        return _(
            "the {dates} of {months}, only where that falls on {weekdays}",
            dates=dates,
            weekdays=weekdays,
            months=months,
        )
    if dates and len(days.months) <= 1:
        return _("the {dates} of {month}", dates=dates, month=months)
    if dates:
        return _("the {dates} of {months}", dates=dates, months=months)
    if not weekdays:
        return _("every day of {months}", months=months)
    if days.months or any(nth for _weekday, nth in days.weekdays):
        return _("{weekdays} of {months}", weekdays=weekdays, months=months)
    return listed(ranges([weekday for weekday, _nth in days.weekdays], weekday_name))


def _weekdays(weekdays: Sequence[tuple[int, int]]) -> str:
    each = [weekday for weekday, nth in weekdays if not nth]
    words = [_("any {weekdays}", weekdays=listed(ranges(each, weekday_name)))] if each else []
    return listed(words + [_nth(weekday_name(weekday), nth) for weekday, nth in weekdays if nth])


def _nth(weekday: str, nth: int) -> str:
    return {
        1: _("the first {weekday}", weekday=weekday),
        2: _("the second {weekday}", weekday=weekday),
        3: _("the third {weekday}", weekday=weekday),
        4: _("the fourth {weekday}", weekday=weekday),
        5: _("the fifth {weekday}", weekday=weekday),
        LAST: _("the last {weekday}", weekday=weekday),
    }[nth]
