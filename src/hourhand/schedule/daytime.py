"""Times of day and ranges of them, as microseconds after midnight."""

import re
from functools import lru_cache

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.instants import DAY, HOUR, MINUTE, SECOND
from hourhand.schedule.names import RANGE_MARK
from hourhand.schedule.numerals import in_figures
from hourhand.schedule.text import plain

# For each word, the hours that may go with it and the hour of the day that each then means.
_AM = {hour: hour % 12 for hour in range(13)}
_PM = {hour: hour % 12 + 12 for hour in range(1, 24)}
_PERIODS = {
    word: hours
    for words, hours in {
        "a 午前 凌晨": _AM,
        "morning 上午 早上 早晨 朝": {hour: hour for hour in range(12)},
        "中午 昼": {11: 11, 12: 12, 1: 13, 2: 14, 13: 13, 14: 14},
        "p afternoon 下午 傍晚 夕方": _PM,
        "午後": _PM | {0: 12},
        "evening night 晚上 夜": {hour: _PM[hour] for hour in _PM if _PM[hour] >= 17} | {12: 24},
    }.items()
    for word in words.split()
}
_WORDS = {**dict.fromkeys(("noon", "midday", "正午", "中午"), 12 * HOUR), "midnight": 0}
TIME_OF_DAY = re.compile(
    rf"""(?:(?P<before>{"|".join(word for word in _PERIODS if not word.isascii())})の?\ ?)?
      (?<![0-9:.])(?P<hour>[0-9]{{1,2}})
      (?: (?::|\.?(?=[0-9]{{2}}\ ?[ap]\.?m\b))(?P<minute>[0-9]{{2}})
          (?::(?P<second>[0-9]{{2}})(?:\.(?P<fraction>[0-9]{{1,9}}))?)?(?![0-9])
        | \ ?[時时点點](?:(?P<half>半)|[整钟鐘]
          |(?:\ (?=[0-9]+分))?(?P<minutes>[0-9]{{1,2}})(?:分(?:(?P<seconds>[0-9]{{1,2}})秒)?)?)?
        | (?=\ ?[ap]\.?m\b) )
      (?:\ ?(?P<after>[ap])\.?m\b\.?)?
    | (?<![a-z])(?:12\ )?(?P<word>{"|".join(_WORDS)})""",
    re.VERBOSE,
)
BARE_TIME = re.compile(
    r"(?P<hour>[0-9]{1,2})(?:(?:[.h]|(?<=[0-9]{2}))(?P<minute>[0-9]{2}))?(?:h| o['’]?clock)?"
)
"""`17`, `17.30`, `17h30` or `1730`, each of which is a time only where one is expected."""

_HALF_DAY = 12 * HOUR
_AROUND_RANGE = re.compile("^(?:from |between |从|從)|まで$")
_TWELVE_HOUR = re.compile(r"(?:[1-9]|1[0-2])(?:[:.][0-9]{2}|[時时点點]半?)?")


@lru_cache(maxsize=4096)
def parse_time_of_day(text: str) -> int:
    """From 0 up to a whole day, since `24:00` ends one."""
    cleaned = in_figures(plain(text)).removeprefix("at ")
    match = TIME_OF_DAY.fullmatch(cleaned) or BARE_TIME.fullmatch(cleaned)
    if not match:
        raise Invalid(_("“{text}” is not a time of day. Write it like 09:00 or 5:30pm.", text=text))
    return time_of_day(match)


def time_of_day(match: re.Match[str], part_of_day: str | None = None) -> int:
    """The value of a match of TIME_OF_DAY or BARE_TIME, given with a word such as `evening`."""
    found = {name: value for name, value in match.groupdict().items() if value}
    if word := found.get("word"):
        return DAY if word == "midnight" and part_of_day == "night" else _WORDS[word]
    hour = _hour(match, [found.get("before"), found.get("after"), part_of_day])
    minute = 30 if "half" in found else int(found.get("minute") or found.get("minutes", 0))
    second = int(found.get("second") or found.get("seconds", 0))
    fraction = int(found.get("fraction", "").ljust(6, "0")[:6])
    time = hour * HOUR + minute * MINUTE + second * SECOND + fraction
    if minute > 59 or second > 59 or time > DAY:
        raise Invalid(_("There is no such time of day as {text}.", text=match[0]))
    return time


def _hour(match: re.Match[str], periods: list[str | None]) -> int:
    hour = int(match["hour"])
    meant = {_PERIODS[period].get(hour) for period in periods if period}
    if not meant and re.fullmatch("(?:[1-9]|1[0-2])(?: o.*)?", match[0]):
        raise Invalid(
            _("{hour} could be by day or by night. Write {hour}am or {hour}pm.", hour=hour)
        )
    chosen = meant.pop() if meant else hour
    if chosen is None or meant:
        raise Invalid(
            _("“{text}” does not fit that part of the day. Write it like 21:00.", text=match[0])
        )
    return chosen


def format_time_of_day(time: int) -> str:
    minutes, second = divmod(time // SECOND, 60)
    text = f"{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{second:02}" if second else text


@lru_cache(maxsize=1024)
def parse_hours(text: str) -> tuple[int, int]:
    """When a range opens and closes. It runs overnight if it closes earlier than it opens."""
    ends = re.split(f"{RANGE_MARK.pattern}| and ", _AROUND_RANGE.sub("", plain(text)))
    if len(ends) != 2:
        raise Invalid(_("Write active hours as a range, such as 09:00-18:00 or 22:00-06:00."))
    opens, closes = map(_end_of_range, ends)
    # 9-5 and 1pm-5 would run overnight as written, but hardly anyone means that. 22-6 is clear.
    if _TWELVE_HOUR.fullmatch(ends[1]) and closes < opens < closes + _HALF_DAY:
        raise Invalid(
            _("“{text}” could end by day or by night. Write it like 09:00-17:00.", text=text)
        )
    if _TWELVE_HOUR.fullmatch(ends[0]) and ends[1].rstrip(".").endswith("m"):
        # 9-5pm opens in the morning, and 1-5pm in the afternoon.
        opens = closes - ((closes - opens) % _HALF_DAY or _HALF_DAY)
    if opens == closes or (opens, closes) == (DAY, 0):
        raise Invalid(_("These hours end as they begin. For all day, leave active hours out."))
    return opens % DAY, closes or DAY


def _end_of_range(text: str) -> int:
    whole_hour = re.fullmatch("[0-9]{1,2}", text)
    return parse_time_of_day(f"{text}:00" if whole_hour else text) // SECOND * SECOND
