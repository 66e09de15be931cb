"""Times as people type them. The grammar is strict: what could mean two things is refused."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal, NamedTuple

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.dates import is_date, possible_dates
from hourhand.schedule.daytime import BARE_TIME, TIME_OF_DAY, time_of_day
from hourhand.schedule.instants import DAY, in_range, to_date, to_datetime, to_day, to_instant
from hourhand.schedule.numerals import in_figures
from hourhand.schedule.relative import away, checked, is_whole_days
from hourhand.schedule.text import plain
from hourhand.schedule.wallclock import format_local, instant_of, offset_at
from hourhand.schedule.zones import canonical_zone_name, load_zone

Edge = Literal["start", "end"]

_NOW = ("now", "今", "现在", "現在")
_SHORTHAND = [
    (re.compile(short), long)
    for short, long in (
        (r"\btonight\b", "today night"),
        (r"\blast night\b", "yesterday night"),
        (r"\bthis (?=morning|afternoon|evening)", "today "),
        ("今[夜晩晚]", "今日夜"),
        ("今[朝早]", "今日朝"),
        ("明晚", "明天晚上"),
        ("明早", "明天早上"),
        (r"^([0-9]{8}t[0-9]{2})([0-9]{2})([0-9]{2})", r"\1:\2:\3"),
        # Programs repeat an offset in words: +09:00[Asia/Tokyo], +0900 (Japan Standard Time).
        (r"([+-][0-9]{2}:?[0-9]{2}) ?(?:\[[^]]*\]|\([a-z ]+\))$", r"\1"),
        (r"(?<=[a-z])\.$|。$", ""),
    )
]
_PART_OF_DAY = re.compile(r"(?:^| )(?:in the |at )?(morning|afternoon|evening|night)\b")
# A bare hour needs its `at`, since `friday 13` may be a date.
_LAST_WORD = re.compile(rf"(?:\bat | (?![0-9]{{1,2}}$))(?={BARE_TIME.pattern}$)")
_ZONE = re.compile(
    r"(?:in )?\(?(?:(?P<name>[a-z]+/[a-z0-9_/+-]+)"
    r"|(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>[01]?[0-9])(?::?(?P<minutes>[0-5][0-9]))?"
    r"(?! days?| weeks?)|z|utc|gmt"
    r"|(?!at|sat|oct|sept|next|last)(?P<abbreviation>[a-z]{1,3}t|msk))\)?(?: |$)"
)
_FILLER = re.compile(
    r"^(?:on|at|by|@|-)(?: |$)|(?:(?:^| )(?:at|by|-)|@|(?<=[0-9])[t_]|の|的)$"
    r"|^(?:に|から|まで|ごろ|頃|左右|h|hrs)$"
)


class _Pieces(NamedTuple):
    day: str
    time: int
    zone: tzinfo
    abbreviation: str | None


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
    typed: str, now: datetime, zone: tzinfo, *, backwards: bool = False, edge: Edge | None = None
) -> datetime:
    """Any time that the text names. With an `edge`, a date alone means that edge of its day."""
    present = checked(to_instant(now))
    text = in_figures(plain(typed))
    for short, long in _SHORTHAND:
        text = short.sub(long, text)
    if (instant := present if text in _NOW else away(text, present, zone)) is not None:
        return to_datetime(instant)
    if is_date(day := _FILLER.sub("", text)):
        edges = _edges(_days(day, present, zone), zone, edge, typed)
        # A start of "friday", typed on a Friday, is the one already under way.
        return _nearest(edges, present - DAY if edge == "start" else present, backwards)
    if not (pieces := _take_apart(text, zone)):
        raise Invalid(_why_unreadable(plain(typed)))
    walls = [day * DAY + pieces.time for day in _days(pieces.day, present, pieces.zone)]
    moment = _nearest(_instants(walls, pieces.zone), present, backwards)
    if pieces.abbreviation and moment.astimezone(zone).tzname() != pieces.abbreviation:
        raise Invalid(
            _(
                "Abbreviations such as {name} can name several zones. Leave it out, or give an "
                "offset such as +09:00 or a zone such as America/Chicago.",
                name=pieces.abbreviation,
            )
        )
    return moment


def _nearest(readings: list[int], present: int, backwards: bool) -> datetime:
    if backwards:
        return to_datetime(max((t for t in readings if t <= present), default=readings[0]))
    return to_datetime(min((t for t in readings if t > present), default=readings[-1]))


def _take_apart(text: str, zone: tzinfo) -> _Pieces | None:
    part = _PART_OF_DAY.search(text)
    text = _PART_OF_DAY.sub("", text, count=1).strip()
    if not (clock := TIME_OF_DAY.search(text) or _bare_time(text, bool(part))):
        return None
    before, after = text[: clock.start()], text[clock.end() :]
    if after.startswith("-") and not (before.endswith("t") or clock[0].count(":") == 2):
        # 10:00-11:00 is far more often a range than a time eleven hours behind UTC.
        raise Invalid(_("Give one time, not a range. Write an offset like 10:00 UTC-5."))
    after, abbreviation = after.strip(" ,"), None
    if stated := _ZONE.match(after):
        after, abbreviation = after[stated.end() :], stated["abbreviation"]
        zone = zone if abbreviation else _stated_zone(stated)
    sides = (_FILLER.sub("", side.strip(" ,")).strip(" ,") for side in (before, after))
    day = " ".join(filter(None, sides))
    if day and not (is_date(day) or is_whole_days(day)):
        return None
    if day and clock[0].endswith("midnight") and not part:
        raise Invalid(_("Midnight could begin or end that day. Write 00:00 or 24:00."))
    time = time_of_day(clock, part and part[1])
    return _Pieces(day, time, zone, abbreviation and abbreviation.upper())


def _bare_time(text: str, has_part_of_day: bool) -> re.Match[str] | None:
    """A time such as `17.30`, where the words around it show that it is one."""
    if lead := _LAST_WORD.search(text):
        return BARE_TIME.match(text, lead.end())
    return BARE_TIME.fullmatch(text, text.rfind(" ") + 1) if has_part_of_day else None


def _why_unreadable(text: str) -> str:
    if re.fullmatch("[0-9]+", text):
        return _(
            "{number} has no unit. Write a duration like 5m, or a time like 17:00.", number=text
        )
    return _(
        "“{text}” is not a time. Write it like 5m, 17:00, tomorrow 9am or 2027-10-30 10:00.",
        text=text,
    )


def _edges(days: list[int], zone: tzinfo, edge: Edge | None, typed: str) -> list[int]:
    if edge is None:
        raise Invalid(_("Give a time of day too, as in “{text} 09:00”.", text=plain(typed)))
    if edge == "start":
        return _instants([day * DAY for day in days], zone)
    return [instant - 1 for instant in _instants([(day + 1) * DAY for day in days], zone)]


def _days(words: str, present: int, zone: tzinfo) -> list[int]:
    today = _day_at(present, zone)
    if not words:
        return [today - 1, today, today + 1]
    if (instant := away(words, present, zone)) is not None:
        return [_day_at(instant, zone)]
    return [to_day(date) for date in possible_dates(words, to_date(today))]


def _day_at(instant: int, zone: tzinfo) -> int:
    return (instant + offset_at(zone, instant)) // DAY


def _instants(walls: list[int], zone: tzinfo) -> list[int]:
    usable = [wall for wall in walls if in_range(wall)] or walls
    return [checked(instant_of(zone, checked(wall))) for wall in usable]


def _stated_zone(match: re.Match[str]) -> tzinfo:
    if match["name"]:
        return load_zone(canonical_zone_name(match["name"]))
    if not match["sign"]:
        return UTC
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)
