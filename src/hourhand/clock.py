"""The wall clock, as a value that tests can replace. Deadlines use monotonic time instead."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)
