"""The burst on PostgreSQL, with fsync and synchronous commits on."""

from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.firing import SHARED_SCHEDULES, burst_size, reminder_burst
from benchmarks.peers import dbos
from benchmarks.timing import apart, with_lead
from tests.support.postgres import Cluster


def measure(quick: bool) -> Iterator[Figure]:
    count = burst_size(quick)
    with Cluster(durable=True) as cluster:
        ours = reminder_burst(count, new_database=cluster.new_database)
        theirs = with_lead(
            6 + count / 900,
            lambda due: apart(dbos.burst, cluster.new_database(), due, count, SHARED_SCHEDULES),
        )
    label = f"Burst of {count:,} on PostgreSQL"
    yield Figure(label, count / ours, "/s", "DBOS", count / theirs, at_least=20)
