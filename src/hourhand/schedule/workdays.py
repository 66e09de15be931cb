"""A country's working days. The holiday calendars are slow to import, so they load on first use."""

import warnings
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from hourhand.errors import Invalid
from hourhand.i18n import Language, _, language
from hourhand.schedule.instants import to_date


class _Year(NamedTuple):
    days_off: dict[int, str]
    """By ordinal date: the holiday's name, or nothing for a weekend."""
    complete: bool


@cache
def load_country(country: str) -> None:
    """Refuses an unknown country. Call it in a thread to keep the import off the event loop."""
    import holidays

    try:
        holidays.country_holidays(country)
    except NotImplementedError:
        raise Invalid(
            _("There is no holiday calendar for the country code {country}.", country=country),
            field="bounds.working_days",
        ) from None


def day_off(country: str, day: int) -> str | None:
    """None on a working day; otherwise the holiday's name, which is empty for a weekend."""
    today = to_date(day)
    return _year(country, today.year, language()).days_off.get(today.toordinal())


def has_holiday_data(country: str, year: int) -> bool:
    return _year(country, year, language()).complete


@lru_cache(maxsize=512)
def _year(country: str, year: int, spoken: Language) -> _Year:
    import holidays

    load_country(country)
    tongue = spoken.replace("-", "_")
    if tongue not in holidays.country_holidays(country).supported_languages:
        tongue = "en_US"
    # Some calendars, such as India's, only warn about the years that they lack.
    with warnings.catch_warnings(record=True) as gaps:
        warnings.simplefilter("always", UserWarning)
        calendar = holidays.country_holidays(country, years=year, language=tongue)
    complete = calendar.start_year <= year <= calendar.end_year
    complete &= not any(gap.category is UserWarning for gap in gaps)
    if country == "CN":
        # China announces each year's make-up days late in the year before.
        complete &= any(day.year == year for day in calendar.weekend_workdays)
    ordinals = range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1)
    days = map(date.fromordinal, ordinals)
    days_off = {d.toordinal(): calendar.get(d, "") for d in days if not calendar.is_working_day(d)}
    return _Year(days_off, complete)
