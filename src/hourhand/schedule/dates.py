"""Dates as people type them, in English, Japanese and Chinese."""

import calendar
import re
from datetime import date, timedelta

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.names import MONTH_NUMBERS, WEEKDAY_NUMBERS

_DAYS_AWAY = {
    word: days
    for days, words in {
        -2: "day before yesterday,the day before yesterday,一昨日,おととい,前天",
        -1: "yesterday,昨日,きのう,昨天",
        0: "today,今日,きょう,本日,今天",
        1: "tomorrow,tmr,tmrw,明日,あした,あす,明天",
        2: "day after tomorrow,the day after tomorrow,明後日,あさって,后天,後天",
        3: "しあさって,大后天,大後天",
    }.items()
    for word in words.split(",")
}
_WEEKS_AWAY = {
    word: weeks
    for weeks, words in {
        -1: "last week,先週,上",
        0: "this week,今週,这,這,本",
        1: "next week,来週,下",
        2: "再来週,下下",
    }.items()
    for word in words.split(",")
}
_MONTHS_AWAY = {"今月": 0, "本月": 0, "来月": 1, "下月": 1, "下个月": 1, "下個月": 1}
_WEEKDAY = "|".join(sorted(WEEKDAY_NUMBERS, key=len, reverse=True))
_WEEK = "|".join(_WEEKS_AWAY)
_NAMED_DAY = re.compile(
    rf"(?:(?P<which>{_WEEK}|next|last|this|(?:this )?coming|今度|次)(?:[の个個]|,? (?:on )?)?)?"
    rf"(?P<weekday>{_WEEKDAY})\.?(?(which)|(?:,? (?:of )?(?P<week>{_WEEK}))?)"
)
_STATED_WEEKDAY = re.compile(
    rf"^({_WEEKDAY})[.,]* |(?: ?\(|,? |(?<=[0-9][日号號]))({_WEEKDAY})\)?$", re.ASCII
)
_YEAR = r"(?P<year>[0-9]{4})"
_MONTH = r"(?P<month>[0-9]{1,2})"
_MONTH_NAME = rf"(?P<month>{'|'.join(MONTH_NUMBERS)})\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?"
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"{_YEAR}(?:[-/]|\. ?){_MONTH}(?:[-/]|\. ?){_DAY}",
        r"(?P<year>20[0-9]{2})(?P<month>[0-9]{2})(?P<day>[0-9]{2})",
        rf"(?:{_YEAR} ?年 ?)?{_MONTH} ?月 ?{_DAY} ?[日号號]",
        rf"(?P<day>[0-9]{{1,2}})\. ?{_MONTH}\.(?: ?{_YEAR})?",
        rf"(?:the )?{_DAY}(?: of |[- ])?{_MONTH_NAME}(?:,?[- ]?{_YEAR})?",
        rf"{_MONTH_NAME} ?(?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?",
        rf"{_YEAR}[- ]{_MONTH_NAME}[- ]{_DAY}",
    )
]
_EITHER_ORDER = re.compile(rf"([0-9]{{1,2}})[-/]([0-9]{{1,2}})(?:[-/]{_YEAR})?")
_DAY_OF_MONTH = re.compile(
    rf"(?:the |(?P<month>{'|'.join(_MONTHS_AWAY)})の?)?"
    r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th| ?[日号號])"
)


def is_date(text: str) -> bool:
    """Whether plain text has the form of a date, real or not."""
    dated = _STATED_WEEKDAY.sub("", text)
    forms = (_DAY_OF_MONTH, _EITHER_ORDER, *_SPELLINGS)
    named = text in _DAYS_AWAY or _NAMED_DAY.fullmatch(text)
    return bool(named) or any(form.fullmatch(dated) for form in forms)


def possible_dates(text: str, today: date) -> list[date]:
    """What plain text could mean, in order: `friday` and `30 oct` recur, so they give several."""
    if text in _DAYS_AWAY:
        return [today + timedelta(_DAYS_AWAY[text])]
    if match := _NAMED_DAY.fullmatch(text):
        return _named_days(match, today)
    return _calendar_dates(text, today)


def _named_days(match: re.Match[str], today: date) -> list[date]:
    this_week = today + timedelta(WEEKDAY_NUMBERS[match["weekday"]] - today.weekday())
    week = timedelta(weeks=1)
    which = match["which"] or match["week"]
    if which in _WEEKS_AWAY:
        return [this_week + _WEEKS_AWAY[which] * week]
    if which == "last":
        return [this_week if this_week < today else this_week - week]
    if which == "next" and this_week > today:
        raise Invalid(
            _(
                "“{text}” could be {sooner} or {later}. Give the date.",
                text=match[0],
                sooner=this_week,
                later=this_week + week,
            )
        )
    if which == "this" and this_week == today:
        return [today]
    if which and which != "this":
        return [this_week if this_week > today else this_week + week]
    return [this_week + n * week for n in (-1, 0, 1)]


def _calendar_dates(text: str, today: date) -> list[date]:
    candidates = _candidates(_STATED_WEEKDAY.sub("", text), today)
    dates = [date(*numbers) for numbers in candidates if _exists(*numbers)]
    if not dates:
        raise Invalid(_("There is no such date as {text}.", text=text))
    if stated := _STATED_WEEKDAY.search(text):
        dates = [d for d in dates if d.weekday() == WEEKDAY_NUMBERS[stated[1] or stated[2]]]
    if not dates:
        raise Invalid(_("In “{text}”, the date does not fall on that weekday.", text=text))
    # Today's date with an hour that has passed is a slip, not a plan for next year.
    return [today] if today in dates else dates


def _candidates(text: str, today: date) -> list[tuple[int, int, int]]:
    """Years, months and days around today, for what the text leaves out."""
    if match := _DAY_OF_MONTH.fullmatch(text):
        steps = [_MONTHS_AWAY[match["month"]]] if match["month"] else range(-2, 3)
        months = (divmod(today.year * 12 + today.month - 1 + step, 12) for step in steps)
        return [(year, month + 1, int(match["day"])) for year, month in months]
    year, month, day = _numbers(text)
    if year is not None:
        return [(year, month, day)]
    reach = 8 if (month, day) == (2, 29) else 1
    return [(today.year + step, month, day) for step in range(-reach, reach + 1)]


def _exists(year: int, month: int, day: int) -> bool:
    return (
        1 <= year <= 9999 and 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
    )


def _numbers(text: str) -> tuple[int | None, int, int]:
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(text):
            month = MONTH_NUMBERS.get(match["month"]) or int(match["month"])
            return int(match["year"]) if match["year"] else None, month, int(match["day"])
    if not (match := _EITHER_ORDER.fullmatch(text)):
        raise Invalid(_("“{text}” is not a date. Write it like 2027-10-30.", text=text))
    month, day = sorted((int(match[1]), int(match[2])))
    if 0 < month < day <= 12:
        raise Invalid(
            _(
                "In {text}, the day and month could be either way round. "
                "Put the year first, as in 2027-10-30, or name the month.",
                text=text,
            )
        )
    return int(match["year"]) if match["year"] else None, month, day
