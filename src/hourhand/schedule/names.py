"""Weekdays and months as people spell them."""

import re

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.text import plain

WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = tuple(name[:3].lower() for name in WEEKDAY_NAMES)


def _abbreviations(names: tuple[str, ...], first: int) -> dict[str, int]:
    return {
        name[:length].lower(): number
        for number, name in enumerate(names, first)
        for length in range(3, len(name) + 1)
    }


MONTH_NUMBERS = _abbreviations(MONTH_NAMES, 1)
WEEKDAY_NUMBERS = {
    **_abbreviations(WEEKDAY_NAMES, 0),
    **{f"{name.lower()}s": number for number, name in enumerate(WEEKDAY_NAMES)},
    **{day + end: n for n, day in enumerate("月火水木金土日") for end in ("", "曜", "曜日")},
    **{
        week + day: min(number, 6)
        for number, day in enumerate("一二三四五六日天")
        for week in ("周", "週", "星期", "礼拜", "禮拜")
    },
}
_GROUPS = {
    **dict.fromkeys(("weekday", "weekdays", "平日"), range(5)),
    **dict.fromkeys(("weekend", "weekends", "週末", "周末"), range(5, 7)),
}
RANGE_MARK = re.compile(r" ?(?:-|~|\.\.|至|到) ?| (?:to|through) ")


def parse_weekdays(text: str) -> set[int]:
    """Reads `mon,wed`, `Monday and Friday`, `mon-fri`, `fri-mon` or `weekends`. Monday is 0."""
    days: set[int] = set()
    for item in re.split(r"(?:[,;/& ]|\band\b)+", RANGE_MARK.sub("-", plain(text))):
        if item in _GROUPS:
            days.update(_GROUPS[item])
        elif item:
            start, dash, stop = item.partition("-")
            first, last = _weekday(start), _weekday(stop if dash else start)
            days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return days


def _weekday(word: str) -> int:
    number = WEEKDAY_NUMBERS.get(word.rstrip("."))
    if number is None:
        raise Invalid(
            _("“{text}” is not a day of the week. Write it like mon or mon-fri.", text=word)
        )
    return number
