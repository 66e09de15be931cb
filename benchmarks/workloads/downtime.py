"""Starting after a month off, until every missed time of every task is accounted for."""

import time
from collections.abc import Iterator

from benchmarks.copying import far_off, store_reminders
from benchmarks.figure import Figure
from benchmarks.install import DAY, MICROS, every_from, installed
from benchmarks.timing import verify

ONCE = True
DAYS_OFF = 30


def measure(quick: bool) -> Iterator[Figure]:
    count = 10_000 if quick else 100_000
    usual, large = _start(count // 10), _start(count)
    labels = (f"After a month off with {count:,} tasks, {end}" for end in ("serving", "caught up"))
    for label, small, big, most in zip(labels, usual, large, (2, 11), strict=True):
        yield Figure(label, big, "s", f"{count // 10:,} tasks", small, at_most=most)


def _start(count: int) -> tuple[float, float]:
    """Half are hourly, and skip. Half are daily, so they also catch up and tell their owner."""
    daily = far_off()
    hourly = [every_from("1h", time.time() - 40 * DAY + 1800 + n) for n in range(len(daily))]
    with installed() as install:
        store_reminders(install, count, daily + hourly)
        install.server.close()
        install.change(
            "UPDATE tasks SET next_run_at = next_run_at - :off, created_at = created_at - :off",
            off=DAYS_OFF * DAY * MICROS,
        )
        start = time.time()
        install.server.open().get("/tasks/1")
        serving = time.time() - start
        caught_up = install.when_dispatched(start) - start
        accounted = install.value("SELECT sum(occurrences) FROM runs")
        verify("occurrences", accounted, count // 2 * DAYS_OFF * (1 + 24))
    return serving, caught_up
