"""Reading cron expressions in Debian's dialect, with `L`, `#`, `?` and leading seconds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.days import LAST, Days, DaysOfMonth, days_of_week
from hourhand.schedule.names import MONTH_NUMBERS, WEEKDAY_NUMBERS
from hourhand.schedule.text import plain

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_TERM = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>[0-9]+))?", re.ASCII)
_NTH_WEEKDAY = re.compile(r"(\w+)(?:#([0-9]+)|#?l)", re.ASCII)


@dataclass(frozen=True, eq=False)
class _Field:
    low: int
    high: int
    names: Mapping[str, int] = field(default_factory=dict)


_SECOND = _Field(0, 59)
_MINUTE = _Field(0, 59)
_HOUR = _Field(0, 23)
_DATE = _Field(1, 31)
_MONTH = _Field(1, 12, MONTH_NUMBERS)
_WEEKDAY = _Field(0, 7, {name: (number + 1) % 7 for name, number in WEEKDAY_NUMBERS.items()})


class CronDays(NamedTuple):
    """The three day fields, in the terms of DaysOfMonth. An empty one allows every value."""

    dates: tuple[int, ...]
    months: tuple[int, ...]
    weekdays: tuple[tuple[int, int], ...]
    either: bool
    rule: Days


class CronFields(NamedTuple):
    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: CronDays
    follows_real_time: bool


@lru_cache(maxsize=4096)
def parse_cron(expression: str) -> CronFields:
    second, minute, hour, dates, months, weekdays = _six_fields(plain(expression))
    return CronFields(
        _values(second, _SECOND),
        _values(minute, _MINUTE),
        _values(hour, _HOUR),
        _days(dates, months, weekdays),
        minute[0] == "*" or hour[0] == "*",
    )


def _six_fields(text: str) -> list[str]:
    if text.startswith("@") and text not in _MACROS:
        raise Invalid(
            _(
                "{text} is not a time. Use @hourly, @daily, @weekly, @monthly, @yearly "
                "or an interval.",
                text=text,
            )
        )
    fields = _MACROS.get(text, text).replace(", ", ",").split()
    if len(fields) == 5:
        return ["0", *fields]
    if len(fields) == 6 and not _is_command_or_year(fields[5]):
        return fields
    raise Invalid(
        _(
            "A cron expression has five fields (minute, hour, day, month, weekday), or six with "
            "seconds first, and no year or command. An example is “0 9 * * 1-5”."
        )
    )


def _is_command_or_year(text: str) -> bool:
    return not re.match(r"[*?]|[0-9]{1,3}(?![0-9])|sun|mon|tue|wed|thu|fri|sat|l$", text)


@lru_cache(maxsize=4096)
def _days(date_text: str, month_text: str, weekday_text: str) -> CronDays:
    either = date_text[0] not in "*?" and weekday_text[0] not in "*?"
    dates = _dates("*" if date_text == "?" else date_text)
    months = _values(month_text, _MONTH)
    weekdays = _weekdays("*" if weekday_text == "?" else weekday_text)
    any_date = len(set(dates) - {LAST}) == 31
    any_weekday = sum(not nth for _weekday, nth in weekdays) == 7
    if either and (any_date or any_weekday):
        any_date = any_weekday = True
    if any_weekday:
        weekdays = ()
    rule: Days
    if any_date and len(months) == 12 and not any(nth for _weekday, nth in weekdays):
        rule = days_of_week(frozenset([weekday for weekday, _nth in weekdays] or range(7)))
    else:
        rule = DaysOfMonth(_dates("*") if any_date else dates, months, weekdays, either=either)
        if not rule.ever_matches():
            raise Invalid(_("This never fires: no date matches its day, month and weekday."))
    return CronDays(
        () if any_date else dates, () if len(months) == 12 else months, weekdays, either, rule
    )


@lru_cache(maxsize=1024)
def _dates(text: str) -> tuple[int, ...]:
    if "w" in text and re.search("[0-9l]w", text):
        raise Invalid(
            _(
                "W (the nearest weekday) is not supported. Name a weekday instead, such as 1#1 "
                "for the first Monday or 5L for the last Friday."
            )
        )
    if "l-" in text:
        raise Invalid(_("L-n is not supported. Use L for the last day, or a fixed date."))
    terms = text.split(",")
    dates = sorted({date for term in terms if term != "l" for date in _term(term, _DATE)})
    return (*dates, LAST) if "l" in terms else tuple(dates)


@lru_cache(maxsize=1024)
def _weekdays(text: str) -> tuple[tuple[int, int], ...]:
    found: set[tuple[int, int]] = set()
    for term in text.split(","):
        if match := _NTH_WEEKDAY.fullmatch(term):
            nth = int(match[2]) if match[2] else LAST
            if nth == 0 or nth > 5:
                raise Invalid(_("In “{term}”, the number after # must be 1 to 5.", term=term))
            found.add((_number(match[1], _WEEKDAY), nth))
        else:
            found.update((weekday, 0) for weekday in _term(term, _WEEKDAY))
    # Cron counts from Sunday; everything else here counts from Monday.
    return tuple(sorted({((weekday - 1) % 7, nth) for weekday, nth in found}))


@lru_cache(maxsize=4096)
def _values(text: str, kind: _Field) -> tuple[int, ...]:
    return tuple(sorted({value for term in text.split(",") for value in _term(term, kind)}))


def _term(term: str, kind: _Field) -> range:
    match = _TERM.fullmatch(term)
    if not match:
        raise Invalid(
            _(
                "“{term}” cannot be read in the {field} field. Write it like 5, 1-5, 1,3 or */2.",
                term=term,
                field=_label(kind),
            )
        )
    first = _number(match["first"], kind) if match["first"] else kind.low
    last = first if match["first"] and not match["step"] else kind.high
    if match["last"]:
        last = _number(match["last"], kind)
    if kind is _WEEKDAY and match["last"]:
        # Sunday is 0 where it starts a range and 7 where it ends one.
        first, last = (0, last % 7) if first == 7 else (first, last or (7 if first else 0))
    if first > last:
        raise Invalid(
            _(
                "The range {term} runs backwards. Write {fixed} instead.",
                term=term,
                fixed=f"{first}-{kind.high},{kind.low}-{last}",
            )
        )
    return range(first, last + 1, _step(match["step"], kind))


def _step(text: str | None, kind: _Field) -> int:
    step = int(text or 1)
    size = 7 if kind is _WEEKDAY else kind.high - kind.low + 1
    if step == 0:
        raise Invalid(_("A step must be at least 1."))
    if step > size:
        unit = {_SECOND: "s", _MINUTE: "m", _HOUR: "h"}.get(kind, "d")
        raise Invalid(
            _(
                "A step of {step} does not fit the {field} field, which starts over after {size}. "
                "Use an interval instead, such as every {interval}.",
                step=step,
                field=_label(kind),
                size=size,
                interval=f"{step * 30 if kind is _MONTH else step}{unit}",
            )
        )
    return step


def _number(word: str, kind: _Field) -> int:
    number = int(word) if word.isdigit() else kind.names.get(word)
    if number is None or not kind.low <= number <= kind.high:
        raise Invalid(
            _(
                "The {field} field takes {low} to {high}, not “{text}”.",
                field=_label(kind),
                low=kind.low,
                high=kind.high,
                text=word,
            )
        )
    return number


def _label(kind: _Field) -> str:
    return {
        _SECOND: _("second"),
        _MINUTE: _("minute"),
        _HOUR: _("hour"),
        _DATE: _("day-of-month"),
        _MONTH: _("month"),
        _WEEKDAY: _("weekday"),
    }[kind]
