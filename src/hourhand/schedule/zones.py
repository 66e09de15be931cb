"""IANA time zones by name, and `local`, which follows the machine."""

import difflib
import time
from functools import cache, lru_cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from pydantic import AfterValidator

from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.text import plain

LOCAL = "local"
_REREAD_SECONDS = 5
# IANA's EST and MST have no daylight saving, which is seldom what those who type them mean.
_MISLEADING = {"localtime", "EST", "MST"}
_NICKNAMES = {
    nickname: zone
    for zone, nicknames in {
        "America/New_York": "et est edt eastern_time",
        "America/Chicago": "ct cdt central_time",
        "America/Denver": "mt mst mdt mountain_time",
        "America/Los_Angeles": "pt pst pdt pacific_time",
        "Asia/Kolkata": "india delhi mumbai",
        "Asia/Shanghai": "china beijing asia/beijing",
        "Asia/Tokyo": "jst",
    }.items()
    for nickname in nicknames.split()
}


def load_zone(name: str) -> ZoneInfo:
    try:
        canonical = canonical_zone_name(name)
    except Invalid as error:
        raise Invalid(error.message, field="timezone") from None
    return _machine_zone(_period()) if canonical == LOCAL else _named_zone(canonical)


def machine_zone_name() -> str:
    """The machine's IANA zone, or `local` if its zone file has no name."""
    return _names().get(str(load_zone(LOCAL).key).lower(), LOCAL)


@lru_cache(maxsize=1024)
def canonical_zone_name(name: str) -> str:
    key = plain(name).replace(" ", "_")
    if key == LOCAL:
        return LOCAL
    if key in _names():
        return _names()[key]
    if suggestion := _closest(key):
        raise Invalid(
            _("“{name}” is not a time zone. Did you mean {zone}?", name=name, zone=suggestion)
        )
    raise Invalid(
        _("“{name}” is not a time zone. Use a name such as Europe/Berlin, UTC or local.", name=name)
    )


def _closest(key: str) -> str | None:
    # The nearest name to an offset misleads: UTC for UTC+9, or Etc/GMT+9, which is behind UTC.
    if key in _NICKNAMES or any(map(str.isdigit, key)):
        return _NICKNAMES.get(key)
    spellings = {name.rpartition("/")[2]: zone for name, zone in _names().items()} | _names()
    matches = difflib.get_close_matches(key, spellings, n=1, cutoff=0.75)
    return spellings[matches[0]] if matches else None


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - _MISLEADING)}


@cache
def _named_zone(name: str) -> ZoneInfo:
    # ZoneInfo itself keeps only the last eight zones alive.
    return ZoneInfo(name)


def _period() -> int:
    # Wall time, because the monotonic clock stands still while a laptop sleeps.
    return int(time.time() // _REREAD_SECONDS)


@lru_cache(maxsize=1)
def _machine_zone(period: int) -> ZoneInfo:
    try:
        return tzlocal.reload_localzone()
    except (LookupError, ValueError, OSError) as error:
        raise Invalid(
            _(
                "This machine's time zone cannot be read ({cause}). "
                "Name a zone, or correct the TZ variable.",
                cause=error,
            ),
            field="timezone",
        ) from error


ZoneName = Annotated[str, AfterValidator(canonical_zone_name)]
