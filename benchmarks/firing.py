"""Bursts through the real server, from the due instant to the last commit."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from benchmarks.copying import copy_rows
from benchmarks.install import MICROS, Install, Json, every_from, installed, task
from benchmarks.schedules import crons
from benchmarks.timing import sleep_until, verify, with_lead
from hourhand.domain.task import MAX_BATCH
from tests.support.api import reminder

SHARED_SCHEDULES = 50
_FILED = "inbox JOIN runs ON runs.id = run_id WHERE status = 'succeeded' AND scheduled_for = :due"


def burst_size(quick: bool) -> int:
    return 1000 if quick else 10_000


def reminder_burst(
    count: int,
    distinct: int = SHARED_SCHEDULES,
    new_database: Callable[[], str | None] = lambda: None,
    meanwhile: Callable[[Install], AbstractContextManager[object]] = nullcontext,
) -> float:
    """Seconds. Past one batch of tasks, the rest are copies of it."""
    created = min(count, MAX_BATCH)

    def attempt(due: int) -> float:
        with installed(new_database()) as install:
            install.create(cron_reminders(due, created, distinct))
            copy_rows(install, "tasks", f"id <= {created}", count // created - 1)
            with meanwhile(install):
                # The dispatcher looks up once a second, and only then learns of copied rows.
                sleep_until(due, margin=1.1 if count > created else 0.3)
                seconds = install.when_dispatched(due) - due
            _verify(install, count, due)
            return seconds

    return with_lead(3 + created / 8000 + distinct / 5000 + count / 25_000, attempt)


def cron_reminders(due: int, count: int, distinct: int) -> list[Json]:
    return [
        task(number, {"kind": "cron", "expr": str(cron)}, reminder(f"Reminder {number}"))
        for number, cron in enumerate(crons(due, count, distinct))
    ]


def _verify(install: Install, count: int, due: int) -> None:
    install.expect(count, "runs")
    install.expect(count, "tasks WHERE next_run_at > :due AND fired = 1", due=due * MICROS)
    install.expect(count, f"{_FILED} AND output LIKE 'Reminder %'", due=due * MICROS)


def work_burst(install: Install, count: int, action: Json, output: str) -> float:
    """Seconds for scripts or agent runs, after one run that loads whatever they need."""
    warm_up = install.server.add(action)
    verify("the first run's error", install.server.run(warm_up)["error"], None)
    install.server.delete(f"/tasks/{warm_up['id']}")
    due = when_due(install, count, action, channels=["inbox"])
    seconds = install.when_finished(due) - due
    install.expect(
        count, f"{_FILED} AND output LIKE :output", due=due * MICROS, output=f"{output}%"
    )
    return seconds


def when_due(install: Install, count: int, action: Json, **fields: object) -> int:
    """Create tasks that are due soon, and sleep until then. Gives that instant."""
    due = math.ceil(time.time() + 1.5 + count / 2500)
    install.create([task(n, every_from("1h", due), action, **fields) for n in range(count)])
    sleep_until(due)
    return due
