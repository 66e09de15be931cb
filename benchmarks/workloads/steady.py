"""How late a steady stream is, among many stored tasks. APScheduler stores a tenth as many."""

from collections.abc import Iterator

from benchmarks.copying import far_off, store_reminders
from benchmarks.figure import Figure
from benchmarks.install import installed
from benchmarks.lateness import EACH_SECOND, steady_stream
from benchmarks.peers import apscheduler
from benchmarks.timing import apart, p99_ms


def measure(quick: bool) -> Iterator[Figure]:
    stored, seconds = (5000, 3) if quick else (100_000, 10)
    with installed() as install:
        store_reminders(install, stored, far_off())
        ours = steady_stream(install, seconds)
    theirs = apart(apscheduler.steady, stored // 10, seconds, EACH_SECOND)
    for end, mine, its in zip(("start", "commit"), ours, theirs, strict=True):
        label = f"Steady among {stored:,} tasks, p99 lateness to {end}"
        yield Figure(label, p99_ms(mine), "ms", apscheduler.NAME, p99_ms(its), at_most=1)
