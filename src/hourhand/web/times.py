"""Dates and times in the reader's zone and language."""

from datetime import date, datetime, timedelta
from functools import lru_cache

from markupsafe import Markup

from hourhand.i18n import _, locale
from hourhand.schedule.words import duration_in_words
from hourhand.schedule.zones import load_zone

_TIME = Markup('<time datetime="{}" title="{}"{}>{}</time>')


class Times:
    def __init__(self, zone_name: str, now: datetime) -> None:
        self.zone = load_zone(zone_name)
        self.now = now.astimezone(self.zone)

    def day(self, day: date, skeleton: str = "MMMEd") -> str:
        return _day(date(day.year, day.month, day.day), skeleton, locale())

    def clock(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local:%H:%M:%S}" if local.second else f"{local:%H:%M}"

    def date_of(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return self.day(local, "MMMEd" if local.year == self.now.year else "yMMMEd")

    def plain(self, moment: datetime) -> str:
        return f"{self.date_of(moment)} {self.clock(moment)}"

    def brief(self, moment: datetime) -> str:
        """The time if it is today, or else the day."""
        local = moment.astimezone(self.zone)
        return f"{local:%H:%M}" if local.date() == self.now.date() else self.day(local, "MMMd")

    def at(self, moment: datetime) -> Markup:
        return _TIME.format(moment.isoformat(), self.zone.key or "", "", self.plain(moment))

    def relative(self, moment: datetime) -> Markup:
        """The page's script keeps it counting."""
        from babel.dates import format_timedelta

        words = format_timedelta(
            moment - self.now, add_direction=True, threshold=1.5, locale=locale()
        )
        return _TIME.format(moment.isoformat(), self.plain(moment), " data-relative", words)

    def lasted(self, start: datetime | None, end: datetime | None) -> str:
        if not (start and end):
            return ""
        if (seconds := (end - start).total_seconds()) < 60:
            return _("{seconds} s", seconds=round(seconds, 1) or "<0.1")
        return duration_in_words(timedelta(seconds=round(seconds)))


@lru_cache(maxsize=1024)
def _day(day: date, skeleton: str, name: str) -> str:
    from babel import Locale
    from babel.dates import format_date

    return format_date(day, Locale.parse(name).datetime_skeletons[skeleton], locale=name)
