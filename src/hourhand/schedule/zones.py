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
    spellings = {name.rpartition("/")[2]: zone for name, zone in _names().items()} | _names()
    # Etc/GMT+9 is nine hours behind UTC, so it would mislead someone who typed GMT+9.
    candidates = [spelling for spelling in spellings if "gmt" not in spelling]
    matches = difflib.get_close_matches(key, candidates, n=1, cutoff=0.75)
    return spellings[matches[0]] if matches else None


@cache
def _names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime"})}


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
