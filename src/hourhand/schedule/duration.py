"""Lengths of time, such as `90s`, `1h 30m` or `2 days`."""

import re
from datetime import timedelta
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, PlainSerializer, WithJsonSchema

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.numerals import in_figures
from hourhand.schedule.text import plain

LONGEST_YEARS = 100
_LONGEST_MS = LONGEST_YEARS * 366 * 86_400_000
_MILLISECOND = timedelta(milliseconds=1)
_MS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_SPELLINGS = {
    "w": "w wk wks week weeks 週間 週 周 星期 个星期 個星期",
    "d": "d day days 日 日間 天",
    "h": "h hr hrs hour hours 時間 小时 小時 个小时 個小時",
    "m": "m min mins minute minutes 分 分間 分钟 分鐘",
    "s": "s sec secs second seconds 秒 秒間 秒钟 秒鐘",
    "ms": "ms millisecond milliseconds",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_TERM = re.compile(rf"([0-9]{{1,15}}(?:\.[0-9]{{1,9}})?|\.[0-9]{{1,9}}) ?({_UNIT})(?![a-z])")
_DURATION = re.compile(rf"{_TERM.pattern}(?:,? ?(?:and )?{_TERM.pattern})*\.?")
_ISO_8601 = re.compile(r"p((?:[0-9]+[wd])*)(?:t((?:[0-9.]+[hms])+))?")
_UNEVEN = re.compile(r"[0-9] ?(?:mo|mos|months?|y|yrs?|years?)\b|[月年]")


class Length(NamedTuple):
    elapsed: timedelta
    in_days: bool
    """Typed as whole days or weeks, which keep the time of day across a clock change."""


def is_duration(text: str) -> bool:
    """Whether plain text has the form of a duration, within the limits or not."""
    return bool(_DURATION.fullmatch(_as_terms(text)))


def parse_duration(text: str) -> timedelta:
    return parse_length(text).elapsed


@lru_cache(maxsize=4096)
def parse_length(text: str) -> Length:
    cleaned = _as_terms(plain(text))
    if not _DURATION.fullmatch(cleaned):
        raise Invalid(_why_unreadable(cleaned))
    terms = [(number, _UNITS[word]) for number, word in _TERM.findall(cleaned)]
    total = round(sum((Fraction(n) if "." in n else int(n)) * _MS[unit] for n, unit in terms))
    in_days = total % _MS["d"] == 0 and all(unit in ("d", "w") for _n, unit in terms)
    return Length(_within_limits(total), in_days)


def format_duration(duration: timedelta, *, days: bool = True) -> str:
    """The short spelling, such as `1h30m`. Without `days`, hours are the largest unit."""
    rest = abs(duration) // _MILLISECOND
    text = ""
    for unit in ("d", "h", "m", "s", "ms")[0 if days else 1 :]:
        amount, rest = divmod(rest, _MS[unit])
        if amount:
            text += f"{amount}{unit}"
    return f"-{text}" if text and duration < timedelta(0) else text or "0s"


def _as_terms(text: str) -> str:
    iso = _ISO_8601.fullmatch(text)
    return iso.expand(r"\1\2") if iso else in_figures(text)


def _within_limits(milliseconds: int) -> timedelta:
    if milliseconds <= 0:
        raise Invalid(_("A duration must be longer than zero."))
    if milliseconds > _LONGEST_MS:
        raise Invalid(_("A duration can be at most {years} years.", years=LONGEST_YEARS))
    return milliseconds * _MILLISECOND


def _why_unreadable(text: str) -> str:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return _("{number} has no unit. Write {number}s, {number}m or {number}h.", number=text)
    if text.startswith("-"):
        return _("A duration must be longer than zero.")
    if _UNEVEN.search(text):
        return _("Months and years vary in length. Give days instead, or use a monthly schedule.")
    return _("“{text}” is not a duration. Write it like 90s, 1h30m or 2d.", text=text)


def _validate(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return _within_limits(value // _MILLISECOND)
    return parse_duration(str(value))


def _serialize(value: timedelta) -> str:
    return format_duration(value)


Duration = Annotated[
    timedelta,
    BeforeValidator(_validate),
    PlainSerializer(_serialize, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["90s", "1h30m", "2d"]}),
]
