"""Times, amounts and states as people read them."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from rich.text import Text

from hourhand.cli.output import styled
from hourhand.schedule.wallclock import format_local

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))
_COLOURS = {
    "green": ("active", "succeeded", "sent", "on"),
    "red": ("failed", "disabled", "interrupted", "failure", "incident"),
    "yellow": ("paused", "skipped", "pending", "waiting", "off"),
    "cyan": ("running", "queued"),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}


def colour(word: str) -> str:
    return _STYLES.get(word, "dim")


def state(word: str) -> Text:
    """A task's state or a run's status, in its colour."""
    return styled(word, colour(word))


def span(seconds: float) -> str:
    """The two largest units: `3h 20m`."""
    rest, parts = round(seconds), list[str]()
    for unit, size in _UNITS:
        amount, rest = divmod(rest, size)
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return " ".join(filter(None, parts[:2])) or "0s"


def relative(instant: str | None) -> str:
    """`in 5m` or `2h 10m ago`."""
    if instant is None:
        return ""
    ahead = (datetime.fromisoformat(instant) - datetime.now(UTC)).total_seconds()
    if abs(ahead) < 1:
        return "now"
    return f"in {span(ahead)}" if ahead > 0 else f"{span(-ahead)} ago"


def when(instant: str | None, zone: str | None = None) -> str:
    """`Mon 2027-01-04 09:00 JST`, in the zone or else on this machine's clock."""
    if instant is None:
        return ""
    there = ZoneInfo(zone) if zone and zone != "local" else None
    local = datetime.fromisoformat(instant).astimezone(there)
    return f"{local:%a} {format_local(local, local.tzinfo or UTC)} {local:%Z}"


def money(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object] | None, empty: str = "") -> str:
    return ", ".join(map(str, items or ())) or empty


def limits(budget: Mapping[str, Any] | None) -> str:
    """`$20.00 a day, 10,000,000 tokens a day`."""
    return listed(
        f"{money(most) if name.endswith('cost') else counted(most, 'token')} "
        f"a {'day' if name.startswith('daily') else 'month'}"
        for name, most in (budget or {}).items()
        if most is not None
    )


def gist(text: str | None, longest: int = 100) -> str:
    """The start of a text, on one line."""
    line = " ".join((text or "")[: 4 * longest].split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
