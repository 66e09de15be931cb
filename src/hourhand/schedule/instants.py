"""Instants as whole microseconds since 1970, and days as whole days since then.

Integer arithmetic is exact and fast, and cannot overflow on the way to a result.
"""

from datetime import UTC, date, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MICROSECOND = timedelta(microseconds=1)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_ORDINAL = _EPOCH.toordinal()


def to_instant(moment: datetime) -> int:
    return (moment - _EPOCH) // MICROSECOND


def to_datetime(instant: int) -> datetime:
    return _EPOCH + MICROSECOND * instant


def to_day(calendar_date: date) -> int:
    return calendar_date.toordinal() - _EPOCH_ORDINAL


def to_date(day: int) -> date:
    return date.fromordinal(day + _EPOCH_ORDINAL)


def weekday_of(day: int) -> int:
    """Monday is 0."""
    return (day + 3) % 7


# A year inside what datetime can hold, which leaves room for any zone's offset.
EARLIEST = to_day(date(2, 1, 1)) * DAY
LATEST = to_day(date(9999, 1, 1)) * DAY


def in_range(instant: int) -> bool:
    return EARLIEST <= instant < LATEST
