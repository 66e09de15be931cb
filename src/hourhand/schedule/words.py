"""Lists, dates and durations in the reader's language. English needs no Babel."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from hourhand.i18n import _, language, locale, ngettext
from hourhand.schedule.days import LAST
from hourhand.schedule.names import MONTH_NAMES, WEEKDAY_NAMES


def listed(items: Iterable[str]) -> str:
    words = list(items)
    if len(words) == 1:
        return words[0]
    if language() == "en":
        return f"{', '.join(words[:-1])} and {words[-1]}"
    from babel.lists import format_list

    return format_list(words, locale=locale())


def runs_of(numbers: Sequence[int]) -> list[list[int]]:
    """Sorted numbers, grouped where they follow one another."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def ranges(numbers: Sequence[int], name: Callable[[int], str] = str) -> list[str]:
    """Names the numbers, shortening three or more in a row to their first and last."""
    words: list[str] = []
    for run in runs_of(numbers):
        if len(run) < 3:
            words += map(name, run)
        else:
            words.append(_("{first} to {last}", first=name(run[0]), last=name(run[-1])))
    return words


def weekday_name(weekday: int) -> str:
    if language() == "en":
        return WEEKDAY_NAMES[weekday]
    from babel.dates import get_day_names

    return str(get_day_names(locale=locale())[weekday])


def month_name(month: int) -> str:
    if language() == "en":
        return MONTH_NAMES[month - 1]
    from babel.dates import get_month_names

    return str(get_month_names("abbreviated", locale=locale())[month])


def dates_in_words(dates: Sequence[int]) -> str:
    """`1st, 15th and last day`."""
    words = ranges([date for date in dates if date != LAST], _date_name)
    return listed([*words, _("last day")] if LAST in dates else words)


def _date_name(day: int) -> str:
    ending = 0 if 11 <= day <= 13 else day % 10
    if ending == 1:
        return _("{day}st", day=day)
    if ending == 2:
        return _("{day}nd", day=day)
    return _("{day}rd", day=day) if ending == 3 else _("{day}th", day=day)


def duration_in_words(duration: timedelta, *, days: bool = True) -> str:
    """`1 hour 30 minutes`. Without `days`, hours are the largest unit."""
    whole_days = duration.days if days else 0
    hours, rest = divmod(duration - timedelta(whole_days), timedelta(hours=1))
    minutes, rest = divmod(rest, timedelta(minutes=1))
    seconds = rest.total_seconds()
    parts = [
        whole_days and ngettext("{count} day", "{count} days", whole_days),
        hours and ngettext("{count} hour", "{count} hours", hours),
        minutes and ngettext("{count} minute", "{count} minutes", minutes),
        seconds and _seconds(seconds),
    ]
    return (" " if language() == "en" else "").join(str(part) for part in parts if part)


def _seconds(seconds: float) -> str:
    if seconds.is_integer():
        return ngettext("{count} second", "{count} seconds", int(seconds))
    return _("{number} seconds", number=seconds)
