"""What a server costs while nothing is due."""

import time
from collections.abc import Iterator

from benchmarks.copying import far_off, store_reminders
from benchmarks.figure import Figure
from benchmarks.install import Install, installed

ONCE = True
SETTLING = 2


def measure(quick: bool) -> Iterator[Figure]:
    # The kernel reports CPU time in steps of 10 ms, so a short watch would say little.
    stored, seconds = (5000, 3) if quick else (100_000, 20)
    with installed() as install:
        store_reminders(install, stored, far_off())
        install.server.close()
        install.server.open()
        install.server.get("/tasks")
        time.sleep(SETTLING)
        before = _cpu_seconds(install)
        time.sleep(seconds)
        share = 100 * (_cpu_seconds(install) - before) / seconds
        memory = install.resident_mib()
        install.expect(stored, "tasks WHERE state = 'active'")
    yield Figure(f"Idle with {stored:,} tasks, share of a core", share, "%", at_most=0.2)
    yield Figure(f"Idle with {stored:,} tasks, memory", memory, "MiB", at_most=120)


def _cpu_seconds(install: Install) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in install.processes())
