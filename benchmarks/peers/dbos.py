"""DBOS on PostgreSQL: scheduled workflows that do nothing."""

from collections.abc import Callable
from datetime import datetime

import psycopg
from dbos import DBOS, DBOSConfig, _scheduler

from benchmarks.schedules import crons
from benchmarks.timing import sleep_until, verify, when

QUEUE = "burst"


def burst(url: str, due: int, count: int, distinct: int) -> float:
    """Seconds from the due instant until every workflow's success is committed."""
    ran: list[datetime] = []

    @DBOS.workflow(name="nothing")
    def nothing(scheduled_at: datetime, context: None) -> None:
        ran.append(scheduled_at)

    # For its first minute DBOS rereads every schedule each second. Measure it as it is after that.
    _scheduler._STARTUP_FAST_POLL_DURATION_SEC = 0
    _store_schedules(url, nothing, due, count, distinct)
    _launch(url)
    try:
        with psycopg.connect(url, autocommit=True) as connection:
            succeeded = "SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'"
            sleep_until(due, margin=1 + count / 4000)
            when(lambda: len(ran) >= count, poll=0.01)
            end = when(lambda: connection.execute(succeeded).fetchone() == (count,))
        verify("DBOS's workflows", len(ran), count)
        return end - due
    finally:
        DBOS.destroy()


def _store_schedules(
    url: str, workflow: Callable[[datetime, None], None], due: int, count: int, distinct: int
) -> None:
    _launch(url)
    DBOS.register_queue(QUEUE, polling_interval_sec=0.05)
    same = {"workflow_fn": workflow, "context": None, "queue_name": QUEUE}
    DBOS.apply_schedules(
        [
            {"schedule_name": f"task-{number}", "schedule": str(cron), **same}
            for number, cron in enumerate(crons(due, count, distinct))
        ]
    )
    DBOS.destroy()


def _launch(url: str) -> None:
    config = DBOSConfig(
        name="burst",
        system_database_url=url,
        application_version="1",
        log_level="ERROR",
        scheduler_polling_interval_sec=600,
    )
    DBOS(config=config)
    DBOS.launch()
