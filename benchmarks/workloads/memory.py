"""Whether memory stays flat while reminders fire as fast as the server can take them."""

from collections.abc import Iterator

from benchmarks.copying import store_reminders
from benchmarks.figure import Figure
from benchmarks.install import Install, installed
from benchmarks.timing import when
from tests.support.api import every

ONCE = True


def measure(quick: bool) -> Iterator[Figure]:
    runs = 50_000 if quick else 1_000_000
    with installed() as install:
        store_reminders(install, runs // 10, [every("1s")])
        early, late = _memory_after(install, runs // 5), _memory_after(install, runs)
    yield Figure(
        f"Memory after {runs:,} runs", late, "MiB", f"after {runs // 5:,}", early, at_most=1.1
    )


def _memory_after(install: Install, runs: int) -> float:
    when(lambda: install.value("SELECT coalesce(max(id), 0) FROM inbox") >= runs, poll=0.1)
    return install.resident_mib()
