"""Field types of schedules: each takes people's spellings and keeps one canonical form."""

import re
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.cron import parse_cron
from hourhand.schedule.daytime import format_time_of_day, parse_hours, parse_time_of_day
from hourhand.schedule.duration import format_duration, parse_length
from hourhand.schedule.instants import DAY, in_range, to_instant
from hourhand.schedule.names import LIST_MARK, RANGE_MARK, WEEKDAYS, parse_weekdays
from hourhand.schedule.numerals import in_figures
from hourhand.schedule.text import plain

MOST_ITEMS = 100
_SHORTEST_INTERVAL = timedelta(seconds=1)
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
_SHORT_DURATION = re.compile(r"([1-9][0-9]*[wdhms])+")
_CLOCK_TIME = re.compile(r"([01][0-9]|2[0-3]):[0-5][0-9]")
_BETWEEN_TIMES = re.compile(
    r"[,，、;&と和]|\band\b|(?:(?<=:[0-9]{2})|(?<=[ap]m)) (?=[0-9])", re.IGNORECASE
)
_EVERY = re.compile("^(?:every |each |[每毎]隔?)|ごとに?$")
_INTERVALS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "other day": "2d", "other week": "2w"}
_ONE_UNIT = re.compile("second|minute|hour|day|week|month|year|分[钟鐘]?|小[时時]|[日天周週月年]")
_DATE = r"([0-9]{1,2})(?:st|nd|rd|th|[.日号號])?"
_DATES = re.compile(f"{_DATE}(?:-{_DATE})?")
_DATE_FILLER = re.compile(r"\b(?:on|the|day|of (?:the |each |every )?month)\b|[毎每]月|まで")
# Neither the 1st in `twenty-first`, nor two days in `2nd last`.
_FIRST = re.compile(r"(?<![0-9][ -])\bfirst\b")
_NTH_LAST = re.compile(r"(?<=[0-9](?:st|nd|rd|th)) (?=last)")
_LAST_DAY = {"last", "l", "end", "eom", "月末", "末日", "月底", "最后1天", "最後1天"}


def _joined(value: object) -> str:
    """A list, or one item by itself, as comma-separated text."""
    if not isinstance(value, list | tuple | set | frozenset):
        return _scalar(value)
    if len(value) > MOST_ITEMS:
        raise Invalid(_("This list can have at most {limit} items.", limit=MOST_ITEMS))
    return ",".join(map(_scalar, value))


def _scalar(value: object) -> str:
    if not isinstance(value, str | int | float | date | time):
        raise Invalid(_("Give this as text."))
    return str(value)


def _moment(value: object) -> datetime | str:
    if isinstance(value, str) and _RFC_3339.fullmatch(value):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise Invalid(_("There is no such time as {text}.", text=value)) from None
    if not isinstance(value, datetime) or value.tzinfo is None:
        return plain(_scalar(value))
    if not in_range(to_instant(value)):
        raise Invalid(_("That time is too far away."))
    return value.astimezone(UTC)


def _interval(value: object) -> str:
    text = format_duration(value) if isinstance(value, timedelta) else _scalar(value)
    text = _EVERY.sub("", plain(text))
    text = f"1 {text}" if _ONE_UNIT.fullmatch(text) else _INTERVALS.get(text, text)
    length = parse_length(text)
    if length.elapsed < _SHORTEST_INTERVAL:
        raise Invalid(_("An interval must be at least one second."))
    if _SHORT_DURATION.fullmatch(text):
        return text
    return format_duration(length.elapsed, days=length.in_days)


def _times(value: object) -> tuple[str, ...]:
    # YAML 1.1 makes 1020 of an unquoted 17:00, which must not come out as 10:20.
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, int | float) for item in items):
        raise Invalid(_("Give this as text."))
    times = {_time(item) for item in _BETWEEN_TIMES.split(_joined(value)) if item.strip()}
    if not times:
        raise Invalid(_("Give at least one time of day, such as 09:00."))
    if len(times) > MOST_ITEMS:
        raise Invalid(_("This list can have at most {limit} items.", limit=MOST_ITEMS))
    return tuple(sorted(times))


def _time(text: str) -> str:
    if _CLOCK_TIME.fullmatch(text):
        return text
    after_midnight = parse_time_of_day(text.strip())
    if after_midnight == DAY:
        raise Invalid(_("{text} belongs to the next day. Write 00:00.", text=text))
    return format_time_of_day(after_midnight)


@lru_cache(maxsize=1024)
def _weekdays(text: str) -> tuple[str, ...]:
    days = parse_weekdays(text)
    if not days:
        raise Invalid(_("Give at least one day of the week, such as mon or mon-fri."))
    return tuple(WEEKDAYS[day] for day in sorted(days))


@lru_cache(maxsize=1024)
def _month_days(text: str) -> tuple[int | str, ...]:
    text = _DATE_FILLER.sub("", _NTH_LAST.sub("-", _FIRST.sub("1", in_figures(plain(text)))))
    if re.search(f"(?:{'|'.join(WEEKDAYS)})(?!th)", text):
        raise Invalid(
            _(
                "For a weekday of the month, use a cron: “0 9 * * 1#1” is the first Monday, "
                "and “0 9 * * 5L” the last Friday."
            )
        )
    items = set(LIST_MARK.split(RANGE_MARK.sub("-", text))) - {""}
    last = items & _LAST_DAY
    if not items:
        raise Invalid(_("Give at least one day of the month, such as 1 or last."))
    dates = sorted({number for item in sorted(items - last) for number in _date_range(item)})
    return (*dates, "last") if last else tuple(dates)


def _date_range(text: str) -> range:
    match = _DATES.fullmatch(text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= 31:
        raise Invalid(_("“{text}” is not a day of the month. Use 1 to 31, or last.", text=text))
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _hour_step(hours: int) -> int:
    if hours not in (1, 2, 3, 4, 6, 8, 12):
        raise Invalid(
            _("Use 1, 2, 3, 4, 6, 8 or 12 hours, which divide a day evenly, or else an interval.")
        )
    return hours


def _cron(expression: str) -> str:
    tidy = " ".join(expression.split())
    parse_cron(tidy)
    return tidy


@lru_cache(maxsize=1024)
def _active_hours(text: str) -> str:
    return "-".join(map(format_time_of_day, parse_hours(text)))


def _country(text: str) -> str:
    code = plain(text).upper()
    if not re.fullmatch("[A-Z]{2}", code):
        raise Invalid(_("Give a two-letter country code, such as US, DE or JP."))
    return "GB" if code == "UK" else code


Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

Moment = Annotated[
    datetime | str,
    BeforeValidator(_moment),
    WithJsonSchema({"type": "string", "examples": ["2027-10-30T10:00:00+09:00", "tomorrow 9am"]}),
]
"""An instant, or typed text that `resolve` has yet to turn into one."""

Interval = Annotated[str, BeforeValidator(_interval), Field(examples=["90m", "24h", "1d"])]
Times = Annotated[tuple[str, ...], BeforeValidator(_times), Field(examples=[["09:00", "17:30"]])]
Weekdays = Annotated[tuple[Weekday, ...], BeforeValidator(lambda days: _weekdays(_joined(days)))]
MonthDays = Annotated[
    tuple[int | Literal["last"], ...], BeforeValidator(lambda days: _month_days(_joined(days)))
]
HourStep = Annotated[
    int, AfterValidator(_hour_step), Field(json_schema_extra={"enum": [1, 2, 3, 4, 6, 8, 12]})
]
CronExpression = Annotated[str, AfterValidator(_cron), Field(examples=["0 9 * * 1-5"])]
ActiveHours = Annotated[str, AfterValidator(_active_hours), Field(examples=["09:00-18:00"])]
Country = Annotated[str, AfterValidator(_country), Field(examples=["JP"])]
