"""Trivial scripts due at one instant, at the default capacity."""

from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.firing import SHARED_SCHEDULES, work_burst
from benchmarks.install import installed
from benchmarks.peers import apscheduler, spawning
from benchmarks.timing import apart
from hourhand.settings import Settings
from tests.support.api import script

AT_ONCE = Settings.model_fields["script_capacity"].default


def measure(quick: bool) -> Iterator[Figure]:
    count = 100 if quick else 1000
    with installed() as install:
        ours = count / work_burst(install, count, script(spawning.SOURCE), "done")
    bare = count / apart(spawning.loop, count, AT_ONCE)
    peer = count / apart(apscheduler.burst, count, SHARED_SCHEDULES, spawning.spawn, AT_ONCE)
    yield Figure(f"{count:,} scripts at once", ours, "/s", "spawn loop", bare, at_least=0.8)
    label = f"{count:,} scripts, beside a scheduler"
    yield Figure(label, ours, "/s", apscheduler.NAME, peer, at_least=1)
