"""Times of day and ranges of them, as microseconds after midnight."""

import re
from functools import lru_cache

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.instants import DAY, HOUR, MINUTE, SECOND
from hourhand.schedule.names import RANGE_MARK
from hourhand.schedule.text import plain

# For each word, the hours that may go with it and the hour of the day that each then means.
_AM = {hour: hour % 12 for hour in range(13)}
_PM = {hour: hour % 12 + 12 for hour in range(1, 24)}
_PERIODS = {
    word: hours
    for words, hours in {
        "a 午前 凌晨": _AM,
        "上午 早上 早晨 朝": {hour: hour for hour in range(12)},
        "中午": {11: 11, 12: 12, 1: 13},
        "p 下午 傍晚 夕方": _PM,
        "午後": _PM | {0: 12},
        "晚上 夜": {hour: _PM[hour] for hour in _PM if _PM[hour] >= 17} | {12: 24},
    }.items()
    for word in words.split()
}
_WORDS = {"noon": 12 * HOUR, "midday": 12 * HOUR, "正午": 12 * HOUR, "midnight": 0}
TIME_OF_DAY = re.compile(
    rf"""(?:12\ )?(?P<word>{"|".join(_WORDS)})
    | (?:(?P<before>{"|".join(word for word in _PERIODS if not word.isascii())})の?\ ?)?
      (?<![0-9:.])(?P<hour>[0-9]{{1,2}})
      (?: (?::|\.(?=[0-9]{{2}}\ ?[ap]\.?m))(?P<minute>[0-9]{{2}})
          (?::(?P<second>[0-9]{{2}})(?:\.(?P<fraction>[0-9]{{1,9}}))?)?(?![0-9])
        | \ ?[時时点點](?:(?P<half>半)|(?P<minutes>[0-9]{{1,2}})分?|[整钟鐘])?
        | (?=\ ?[ap]\.?m) )
      (?:\ ?(?P<after>[ap])\.?m\b\.?)?""",
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def parse_time_of_day(text: str) -> int:
    """From 0 up to a whole day, since `24:00` ends one."""
    match = TIME_OF_DAY.fullmatch(plain(text))
    if not match:
        raise Invalid(_("“{text}” is not a time of day. Write it like 09:00 or 5:30pm.", text=text))
    return time_of_day(match)


def time_of_day(match: re.Match[str]) -> int:
    """The value of a match of TIME_OF_DAY."""
    if match["word"]:
        return _WORDS[match["word"]]
    hour: int | None = int(match["hour"])
    if period := match["before"] or match["after"]:
        hour = _PERIODS[period].get(int(match["hour"]))
    minute = 30 if match["half"] else int(match["minute"] or match["minutes"] or 0)
    second = int(match["second"] or 0)
    fraction = int((match["fraction"] or "").ljust(6, "0")[:6])
    past_the_hour = minute * MINUTE + second * SECOND + fraction
    if hour is None or minute > 59 or second > 59 or (hour >= 24 and (hour > 24 or past_the_hour)):
        raise Invalid(_("There is no such time of day as {text}.", text=match[0]))
    return hour * HOUR + past_the_hour


def format_time_of_day(time: int) -> str:
    minutes, second = divmod(time // SECOND, 60)
    text = f"{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{second:02}" if second else text


@lru_cache(maxsize=1024)
def parse_hours(text: str) -> tuple[int, int]:
    """When a range opens and closes. It runs overnight if it closes earlier than it opens."""
    ends = RANGE_MARK.split(plain(text))
    if len(ends) != 2:
        raise Invalid(_("Write active hours as a range, such as 09:00-18:00 or 22:00-06:00."))
    if all(re.fullmatch("[0-9]{1,2}", end) for end in ends):
        if int(ends[1]) < int(ends[0]) <= 12:
            raise Invalid(
                _("“{text}” could end by day or by night. Write it like 09:00-17:00.", text=text)
            )
        ends = [f"{end}:00" for end in ends]
    opens, closes = (parse_time_of_day(end) // SECOND * SECOND for end in ends)
    if opens == closes or (opens, closes) == (DAY, 0):
        raise Invalid(_("These hours end as they begin. For all day, leave active hours out."))
    return opens % DAY, closes or DAY
