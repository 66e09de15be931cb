"""Importing, exporting and applying many tasks, beside a tenth as many."""

import time
from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.install import Install, installed

ONCE = True


def measure(quick: bool) -> Iterator[Figure]:
    count = 1000 if quick else 10_000
    tenth, whole = _seconds(count // 10), _seconds(count)
    for step, seconds in whole.items():
        label = f"{step} {count:,} tasks"
        yield Figure(label, seconds, "s", "a tenth", tenth[step], at_most=11)


def _seconds(count: int) -> dict[str, float]:
    with installed() as old, installed() as new:
        crontab, file = old.home / "crontab", old.home / "tasks.yaml"
        lines = (f"{n % 60} {n // 60 % 24} {n // 1440 + 1} * * echo {n}\n" for n in range(count))
        crontab.write_text("".join(lines))
        seconds = {"Importing": _timed(old, "import", "crontab", str(crontab), "--tz", "UTC")[0]}
        seconds["Exporting"], exported = _timed(old, "export")
        file.write_text(exported)
        seconds["Applying"] = _timed(new, "apply", str(file))[0]
        new.expect(count, "tasks WHERE state = 'paused'")
        file.write_text(
            exported.replace("UTC", "Asia/Tokyo").replace("paused: true", "paused: false")
        )
        seconds["Retiming and resuming"] = _timed(new, "apply", str(file))[0]
        new.expect(count, "tasks WHERE state = 'active' AND revision = 2")
    return seconds


def _timed(install: Install, *arguments: str) -> tuple[float, str]:
    start = time.perf_counter()
    printed = install.command(*arguments)
    return time.perf_counter() - start, printed
