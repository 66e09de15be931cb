"""Times that are typed as a distance from now: `5m`, `in 2 months`, `3 days ago`, `30分後`."""

import calendar
import re
from datetime import date, tzinfo

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.duration import is_duration, parse_length
from hourhand.schedule.instants import DAY, MICROSECOND, in_range, to_date, to_day
from hourhand.schedule.wallclock import instant_of, offset_at

_DISTANCE = re.compile(
    r"(?:(?:now ?)?(?:\+|(?P<minus>-)) ?|in |after |あと|[过過])?(?P<length>[0-9.p].*?)"
    r"(?: from now| from today| later|['’]?s? time|[之以]?[後后]に?|(?P<ago> ago|[之以]?前))?"
)
_MONTHS = re.compile(
    r"(?P<count>[0-9]{1,4}) ?(?:mos?|months?|[ヶヵかカ个個]月|(?P<years>y|yrs?|years?|年))"
)
# With no word such as 後, these are the 15th of the month and the year 2028.
_DATE_ALONE = re.compile("[0-9]+ ?[日年]")


def away(text: str, present: int, zone: tzinfo) -> int | None:
    """The instant that plain text names, if it is a distance."""
    if not (match := _distance(text)):
        return None
    sign = -1 if match["minus"] or match["ago"] else 1
    if not (months := _MONTHS.fullmatch(match["length"])):
        return shifted(present, match["length"], zone, sign)
    today, time = divmod(present + offset_at(zone, present), DAY)
    count = sign * int(months["count"]) * (12 if months["years"] else 1)
    return instant_of(zone, checked(_months_on(today, count) * DAY + time))


def is_whole_days(text: str) -> bool:
    """Whether plain text is a distance that can take a time of day, as `in 2 days` can."""
    if not (match := _distance(text)):
        return False
    return bool(_MONTHS.fullmatch(match["length"])) or parse_length(match["length"]).in_days


def shifted(instant: int, duration: str, zone: tzinfo, sign: int = 1) -> int:
    """The instant a typed duration away. Days and weeks keep the time of day."""
    length = parse_length(duration)
    moved = checked(instant + sign * (length.elapsed // MICROSECOND))
    return instant_of(zone, moved + offset_at(zone, instant)) if length.in_days else moved


def checked(instant: int) -> int:
    if not in_range(instant):
        raise Invalid(_("That time is too far away."))
    return instant


def _distance(text: str) -> re.Match[str] | None:
    match = _DISTANCE.fullmatch(text)
    if not match or _DATE_ALONE.fullmatch(text):
        return None
    return match if is_duration(match["length"]) or _MONTHS.fullmatch(match["length"]) else None


def _months_on(day: int, count: int) -> int:
    """The same date that many months on, or the last day of a shorter month."""
    start = to_date(day)
    year, month = divmod(start.year * 12 + start.month - 1 + count, 12)
    if not date.min.year <= year <= date.max.year:
        raise Invalid(_("That time is too far away."))
    return to_day(date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1])))
