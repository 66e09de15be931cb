"""Reminders due at one instant, no two on the same schedule."""

from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.firing import burst_size, reminder_burst
from benchmarks.peers import apscheduler
from benchmarks.timing import apart


def measure(quick: bool) -> Iterator[Figure]:
    count = burst_size(quick)
    ours = reminder_burst(count, distinct=count)
    theirs = apart(apscheduler.burst, count, count)
    label = f"Burst of {count:,}, every schedule distinct"
    yield Figure(label, count / ours, "/s", apscheduler.NAME, count / theirs, at_least=4)
