"""Times as people type them. The grammar is strict: what could mean two things is refused."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.dates import is_date, possible_dates
from hourhand.schedule.dates import parse_date as parse_date
from hourhand.schedule.daytime import TIME_OF_DAY, time_of_day
from hourhand.schedule.duration import DURATION, parse_length
from hourhand.schedule.instants import (
    DAY,
    HOUR,
    MICROSECOND,
    in_range,
    to_date,
    to_datetime,
    to_day,
    to_instant,
)
from hourhand.schedule.text import plain
from hourhand.schedule.wallclock import format_local, instant_of, offset_at
from hourhand.schedule.zones import canonical_zone_name, load_zone

Edge = Literal["start", "end"]

_PHRASES = {
    "half an hour": "30m",
    "an hour": "1h",
    "a minute": "1m",
    "a day": "1d",
    "a week": "1w",
    "時間半": ".5h",
    "个半小时": ".5h",
    "個半小時": ".5h",
    "半小时": "30m",
    "半小時": "30m",
    "今夜": "今日夜",
    "今晩": "今日夜",
    "今朝": "今日朝",
    "今晚": "今天晚上",
    "明晚": "明天晚上",
    "明早": "明天早上",
}
_PHRASE = re.compile(f"(?<![a-z])(?:{'|'.join(_PHRASES)})")
_DIGITS = {digit: n for n, digit in enumerate("一二三四五六七八九", 1)} | {"两": 2, "兩": 2}
_DIGIT = f"[{''.join(_DIGITS)}]"
_NUMERAL = re.compile(rf"(?<![周週期拜])(?:({_DIGIT})?(十))?({_DIGIT})?(?=[点點時时分小个個天秒])")
_RELATIVE = re.compile(
    r"(?:in |after |\+ ?|(?P<minus>- ?))?(?P<length>[0-9.].*?)"
    r"(?: from now| later|[之以]?[後后]に?|(?P<ago> ago|[之以]?前))?"
)
_ZONE = re.compile(
    r"(?:(?P<utc>z|utc|gmt)|(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>[01]?[0-9])"
    r"(?::?(?P<minutes>[0-5][0-9]))?|(?P<name>[a-z]+/[a-z0-9_/+-]+))"
)
_FILLER = re.compile(r"^(?:on|at|@)(?: |$)|(?:(?:^| )(?:at|@)|(?<=[0-9])t|の|的)$|^に$")


def parse_time(text: str, now: datetime, zone: tzinfo, *, past: bool = False) -> datetime:
    """The coming time that the text names. With `past`, any time, and the latest `9am` so far."""
    moment = read_time(text, now, zone, backwards=past)
    if not past:
        refuse_past(moment, now, zone)
    return moment


def refuse_past(moment: datetime, now: datetime, zone: tzinfo, field: str | None = None) -> None:
    if moment <= now:
        raise Invalid(
            _("{time} is in the past. Give a later time.", time=format_local(moment, zone)),
            field=field,
        )


def read_time(
    text: str, now: datetime, zone: tzinfo, *, backwards: bool = False, edge: Edge | None = None
) -> datetime:
    """Any time that the text names. With an `edge`, a date alone means that edge of its day."""
    present = _checked(to_instant(now))
    text = _NUMERAL.sub(_digits, plain(text))
    text = _PHRASE.sub(lambda match: _PHRASES[match[0]], text)
    if text in ("now", "今", "现在", "現在"):
        return to_datetime(present)
    match = _RELATIVE.fullmatch(text)
    if match and DURATION.fullmatch(match["length"]):
        sign = -1 if match["minus"] or match["ago"] else 1
        return to_datetime(shifted(present, match["length"], zone, sign))
    readings = _readings(text, present, zone, edge)
    if backwards:
        return to_datetime(max((t for t in readings if t <= present), default=readings[0]))
    # A start of "friday", typed on a Friday, is the one already under way.
    horizon = present - DAY if edge == "start" and not TIME_OF_DAY.search(text) else present
    return to_datetime(min((t for t in readings if t > horizon), default=readings[-1]))


def shifted(instant: int, duration: str, zone: tzinfo, sign: int = 1) -> int:
    """The instant a typed duration away. Days and weeks keep the time of day."""
    length = parse_length(duration)
    moved = _checked(instant + sign * (length.elapsed // MICROSECOND))
    return instant_of(zone, moved + offset_at(zone, instant)) if length.in_days else moved


def _readings(text: str, present: int, zone: tzinfo, edge: Edge | None) -> list[int]:
    clock = TIME_OF_DAY.search(text)
    if not clock:
        return _day_edges(text, present, zone, edge)
    time = time_of_day(clock)
    before, after = text[: clock.start()], text[clock.end() :].strip(" ,")
    if text.startswith("-", clock.end()) and not (clock["second"] or before.endswith("t")):
        # 10:00-11:00 is far more often a range than a time eleven hours behind UTC.
        raise Invalid(_("Give one time, not a range. Write an offset like 10:00 UTC-5."))
    abbreviation = None
    if stated := _ZONE.fullmatch(after):
        zone, after = _stated_zone(stated), ""
    elif re.fullmatch("[a-z]{1,3}t|msk", after) and after != "sat":
        abbreviation, after = after.upper(), ""
    words = " ".join(filter(None, (_FILLER.sub("", part.strip(" ,")) for part in (before, after))))
    words = words.strip(" ,")
    if words and clock["word"] == "midnight":
        raise Invalid(_("Midnight could begin or end that day. Write 00:00 or 24:00."))
    if words == "tonight" and time < 12 * HOUR:
        raise Invalid(_("For tonight, give an evening time, such as 9pm or 21:00."))
    days = _days("today" if words == "tonight" else words, present, zone)
    readings = _instants([day * DAY + time for day in days], zone)
    return _abbreviated(readings, abbreviation, zone) if abbreviation else readings


def _day_edges(text: str, present: int, zone: tzinfo, edge: Edge | None) -> list[int]:
    if re.fullmatch("[0-9]+", text):
        raise Invalid(
            _("{number} has no unit. Write a duration like 5m, or a time like 17:00.", number=text)
        )
    if not text or not is_date(text):
        raise Invalid(
            _(
                "“{text}” is not a time. Write it like 5m, 17:00, tomorrow 9am "
                "or 2027-10-30 10:00.",
                text=text,
            )
        )
    days = _days(text, present, zone)
    if edge is None:
        raise Invalid(_("Give a time of day too, as in “{text} 09:00”.", text=text))
    if edge == "start":
        return _instants([day * DAY for day in days], zone)
    return [instant - 1 for instant in _instants([(day + 1) * DAY for day in days], zone)]


def _days(words: str, present: int, zone: tzinfo) -> list[int]:
    today = (present + offset_at(zone, present)) // DAY
    if not words:
        return [today - 1, today, today + 1]
    match = _RELATIVE.fullmatch(words)
    if match and DURATION.fullmatch(match["length"]) and parse_length(match["length"]).in_days:
        days = parse_length(match["length"]).elapsed.days
        return [today - days if match["minus"] or match["ago"] else today + days]
    return [to_day(date) for date in possible_dates(words, to_date(today))]


def _instants(walls: list[int], zone: tzinfo) -> list[int]:
    usable = [wall for wall in walls if in_range(wall)] or walls
    return [_checked(instant_of(zone, _checked(wall))) for wall in usable]


def _abbreviated(readings: list[int], abbreviation: str, zone: tzinfo) -> list[int]:
    """An abbreviation is taken only where it is the zone's own, since many name several zones."""
    own = [t for t in readings if to_datetime(t).astimezone(zone).tzname() == abbreviation]
    if own != readings:
        raise Invalid(
            _(
                "Abbreviations such as {name} can name several zones. Leave it out, or give an "
                "offset such as +09:00 or a zone such as America/Chicago.",
                name=abbreviation,
            )
        )
    return readings


def _stated_zone(match: re.Match[str]) -> tzinfo:
    if match["name"]:
        return load_zone(canonical_zone_name(match["name"]))
    if match["utc"]:
        return UTC
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)


def _digits(numeral: re.Match[str]) -> str:
    tens = _DIGITS.get(numeral[1], 1) if numeral[2] else 0
    return str(10 * tens + _DIGITS.get(numeral[3], 0)) if numeral[0] else ""


def _checked(instant: int) -> int:
    if not in_range(instant):
        raise Invalid(_("That time is too far away."))
    return instant
