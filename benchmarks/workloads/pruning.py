"""Forgetting a long history while a steady stream of tasks fires."""

import time
from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.history import with_history
from benchmarks.lateness import steady_stream
from benchmarks.timing import p99_ms
from hourhand.store.pruning import KEPT_PER_TASK

ONCE = True
TASKS = 100


def measure(quick: bool) -> Iterator[Figure]:
    runs, seconds = (100_000, 2) if quick else (1_000_000, 10)
    with with_history(TASKS, runs, days_ago=(200, 100)) as install:
        newest = install.value("SELECT max(id) FROM runs")
        last_to_go = newest - TASKS * KEPT_PER_TASK
        start = time.time()
        install.server.open()
        late = steady_stream(install, seconds)
        taken = install.when_none("runs WHERE id = :id", poll=0.05, id=last_to_go) - start
        install.expect(
            TASKS * KEPT_PER_TASK, "runs WHERE occurrences = 1 AND id <= :newest", newest=newest
        )
    yield Figure(f"Pruning {runs:,} runs", taken, "s")
    yield Figure("While pruning, p99 lateness to commit", p99_ms(late.committed), "ms", at_most=100)
