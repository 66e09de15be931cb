"""`hourhand list`, beside an interpreter that only imports what such a command would need."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.copying import far_off, store_reminders
from benchmarks.figure import Figure
from benchmarks.install import installed
from benchmarks.timing import in_turn_ms, verify

TASKS = 20
IMPORTS = [sys.executable, "-c", "import httpx, typer, rich.table"]


def measure(quick: bool) -> Iterator[Figure]:
    with installed() as install:
        store_reminders(install, TASKS, far_off())
        verify("tasks listed", install.command("list").count("Task "), TASKS)
        ours, imports = in_turn_ms(
            3 if quick else 7,
            lambda: install.command("list"),
            lambda: subprocess.run(
                IMPORTS, env=install.server.env, capture_output=True, check=True
            ),
        )
    yield Figure(
        f"`hourhand list`, {TASKS} tasks", ours, "ms", "bare imports", imports, at_most=1.4
    )
