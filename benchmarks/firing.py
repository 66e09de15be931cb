"""A burst of reminders through the real server, from the due instant to the last commit."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from benchmarks.copying import copy_rows
from benchmarks.install import MICROS, Install, installed, task
from benchmarks.schedules import crons
from benchmarks.timing import sleep_until, with_lead
from hourhand.domain.task import MAX_BATCH
from tests.support.api import reminder

SHARED_SCHEDULES = 50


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


def cron_reminders(due: int, count: int, distinct: int) -> list[dict[str, object]]:
    return [
        task(number, {"kind": "cron", "expr": str(cron)}, reminder(f"Reminder {number}"))
        for number, cron in enumerate(crons(due, count, distinct))
    ]


def _verify(install: Install, count: int, due: int) -> None:
    install.expect(count, "runs")
    install.expect(count, "tasks WHERE next_run_at > :due AND fired = 1", due=due * MICROS)
    install.expect(
        count,
        "inbox JOIN runs ON runs.id = inbox.run_id"
        " WHERE status = 'succeeded' AND scheduled_for = :due AND output LIKE 'Reminder %'",
        due=due * MICROS,
    )
