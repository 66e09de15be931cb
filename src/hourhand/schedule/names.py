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
    "weds": 2,
    **{day + end: n for n, day in enumerate("月火水木金土日") for end in ("", "曜", "曜日")},
    **{
        week + day: min(number, 6)
        for number, day in enumerate("一二三四五六日天")
        for week in ("周", "週", "星期", "礼拜", "禮拜")
    },
}
_GROUPS = {
    **dict.fromkeys(("weekday", "workday", "平日", "工作日"), range(5)),
    **dict.fromkeys(("weekend", "週末", "周末"), range(5, 7)),
}
_EVERY_DAY = ("daily", "every day", "everyday", "all", "毎日", "每天")
RANGE_MARK = re.compile(r" ?(?:-|~|\.\.|至|到|から) ?| (?:to|through|thru|till?|until) ")
LIST_MARK = re.compile(r"(?:[,;&+ ・と和]|\band\b)+")
_FILLER = re.compile(r"\b(?:every|each|all|on)\b|毎週|每(?=[周週星])|まで")
# 月水金 and 周一三五 are lists with nothing between their days.
_RUN_OF_DAYS = re.compile("[月火水木金土日]{2,}|(?:周|週|星期)([一二三四五六日天]{2,})")


def parse_weekdays(text: str) -> set[int]:
    """Reads `mon,wed`, `Monday and Friday`, `mon-fri`, `fri-mon` or `weekends`. Monday is 0."""
    text = plain(text).replace("/", ",")
    if text in _EVERY_DAY:
        return set(range(7))
    days: set[int] = set()
    for item in LIST_MARK.split(RANGE_MARK.sub("-", _FILLER.sub("", text))):
        if group := _GROUPS.get(item.removesuffix("s")):
            days.update(group)
        elif run := _RUN_OF_DAYS.fullmatch(item):
            days.update(map(_weekday, run[1] or run[0]))
        elif item:
            start, dash, stop = item.partition("-")
            first, last = _weekday(start), _weekday(stop if dash else start)
            days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return days


def _weekday(typed: str) -> int:
    """Among days of the week, `f`, `tu`, `mondays` and `五` are clear too."""
    word = typed.rstrip(".").replace("days", "day")
    begun = [number for number, name in enumerate(WEEKDAYS) if name.startswith(word)]
    if len(begun) == 1:
        return begun[0]
    number = WEEKDAY_NUMBERS.get(word, WEEKDAY_NUMBERS.get(f"周{word}"))
    if number is None:
        raise Invalid(
            _("“{text}” is not a day of the week. Write it like mon or mon-fri.", text=typed)
        )
    return number
