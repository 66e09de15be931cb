"""Reminders due at one instant, on a few schedules."""

from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.firing import SHARED_SCHEDULES, burst_size, reminder_burst
from benchmarks.peers import apscheduler
from benchmarks.timing import apart


def measure(quick: bool) -> Iterator[Figure]:
    count = burst_size(quick)
    ours = reminder_burst(count)
    theirs = apart(apscheduler.burst, count, SHARED_SCHEDULES)
    label = f"Burst of {count:,} reminders"
    yield Figure(label, count / ours, "/s", apscheduler.NAME, count / theirs, at_least=10)
