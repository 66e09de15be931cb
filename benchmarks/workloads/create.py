"""Creating tasks in one REST call, until its whole answer has been read."""

import time
from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.firing import SHARED_SCHEDULES, burst_size, cron_reminders
from benchmarks.install import installed
from benchmarks.peers import apscheduler
from benchmarks.timing import apart, seconds_for


def measure(quick: bool) -> Iterator[Figure]:
    count = burst_size(quick)
    tasks = cron_reminders(int(time.time()) + 3600, count, SHARED_SCHEDULES)
    with installed() as install:
        ours = seconds_for(lambda: install.create(tasks))
        install.expect(count, "tasks WHERE next_run_at IS NOT NULL")
    theirs = apart(apscheduler.create, count, SHARED_SCHEDULES)
    label = f"Creating {count:,} tasks"
    yield Figure(label, count / ours, "/s", apscheduler.NAME, count / theirs, at_least=3)
