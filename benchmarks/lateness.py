"""A steady stream of reminders, and how late each one is."""

import time
from typing import NamedTuple

from benchmarks.install import MICROS, Install, every_from, task
from benchmarks.timing import verify, when
from tests.support.api import reminder

EACH_SECOND = 20
LEAD = 2
POLL = 0.0005


class Lateness(NamedTuple):
    """Seconds after the due time, for each run."""

    started: list[float]
    committed: list[float]
    """Until this process, which is not the server, could read the run."""


def steady_stream(install: Install, seconds: int) -> Lateness:
    """EACH_SECOND new tasks fall due together on each second."""
    before = install.value("SELECT coalesce(max(id), 0) FROM runs")
    first, count = int(time.time()) + LEAD, seconds * EACH_SECOND
    due = [first + number // EACH_SECOND for number in range(count)]
    install.create([task(n, every_from("1h", at), reminder()) for n, at in enumerate(due)])
    seen: dict[int, float] = {}

    def look() -> int:
        new = install.rows("SELECT id FROM runs WHERE id > :last", last=max(seen, default=before))
        seen.update(dict.fromkeys((row.id for row in new), time.time()))
        return len(seen)

    for second in range(seconds):
        time.sleep(max(0, first + second - time.time()))
        when(lambda wanted=(second + 1) * EACH_SECOND: look() >= wanted, POLL)
    runs = install.rows(
        "SELECT runs.id, scheduled_for, started_at FROM runs JOIN inbox ON run_id = runs.id"
        " WHERE runs.id > :before AND status = 'succeeded' ORDER BY scheduled_for",
        before=before,
    )
    verify("due times", [run.scheduled_for / MICROS for run in runs], due)
    return Lateness(
        [(run.started_at - run.scheduled_for) / MICROS for run in runs],
        [seen[run.id] - run.scheduled_for / MICROS for run in runs],
    )
