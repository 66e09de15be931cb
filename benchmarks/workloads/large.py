"""Ten times the burst, while a client keeps asking the API for a task."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event

from benchmarks.figure import Figure
from benchmarks.firing import burst_size, reminder_burst
from benchmarks.install import MICROS, Install
from benchmarks.timing import seconds_for

PAUSE = 0.02


def measure(quick: bool) -> Iterator[Figure]:
    count = burst_size(quick)
    answers: list[float] = []
    usual = reminder_burst(count, meanwhile=partial(_asking, []))
    large = reminder_burst(10 * count, meanwhile=partial(_asking, answers))
    yield Figure(f"Burst of {10 * count:,}", large, "s", f"our {count:,}", usual, at_most=11)
    yield Figure("Slowest API answer during that burst", 1000 * max(answers), "ms", at_most=100)


@contextmanager
def _asking(answers: list[float], install: Install) -> Iterator[None]:
    ask, stop = partial(install.server.get, "/tasks/1"), Event()
    due = install.value("SELECT min(next_run_at) FROM tasks") / MICROS

    def keep_asking() -> None:
        ask()
        stop.wait(due - time.time())
        answers[:] = [seconds_for(ask)]
        while not stop.wait(PAUSE):
            answers.append(seconds_for(ask))

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            yield
        finally:
            stop.set()
        asking.result()
