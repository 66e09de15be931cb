"""APScheduler with its SQLAlchemy job store, on SQLite in WAL mode with synchronous=NORMAL."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from apscheduler.events import EVENT_JOB_EXECUTED, EVENT_JOB_SUBMITTED
from apscheduler.executors.debug import DebugExecutor
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger

from benchmarks.schedules import crons
from benchmarks.timing import PATIENCE, seconds_for, sleep_until, verify, with_lead

NAME = "APScheduler"


def nothing() -> None:
    pass


def clock() -> float:
    return time.time()


def burst(
    count: int, distinct: int, job: Callable[[], object] = nothing, threads: int = 0
) -> float:
    """Seconds from the due instant until every job has run and its next time is committed."""

    def attempt(due: int) -> float:
        with _paused_scheduler(threads) as scheduler:
            _add(scheduler, job, due, count, distinct)
            # Submissions are announced only after the store has been updated.
            ends = [
                _End(scheduler, code, count) for code in (EVENT_JOB_SUBMITTED, EVENT_JOB_EXECUTED)
            ]
            scheduler.resume()
            sleep_until(due)
            return max(end.wait() for end in ends) - due

    return with_lead(1 + count / 2200, attempt)


def steady(stored: int, seconds: int, each_second: int) -> tuple[list[float], list[float]]:
    """How late each job started, and how late its next time was committed."""
    started: list[float] = []
    committed: list[float] = []

    def note_start(event: Any) -> None:
        started.append(event.retval - event.scheduled_run_time.timestamp())

    def note_commit(event: Any) -> None:
        committed.append(time.time() - event.scheduled_run_times[0].timestamp())

    count = seconds * each_second
    with _paused_scheduler() as scheduler:
        _add(scheduler, nothing, int(time.time()) + 12 * 3600, stored - count, 50)
        first = int(time.time()) + 2
        for second in range(seconds):
            _add(scheduler, clock, first + second, each_second, 1)
        scheduler.add_listener(note_start, EVENT_JOB_EXECUTED)
        scheduler.add_listener(note_commit, EVENT_JOB_SUBMITTED)
        scheduler.resume()
        time.sleep(first + seconds - time.time())
    verify("APScheduler's jobs", (len(started), len(committed)), (count, count))
    return started, committed


def create(count: int, distinct: int) -> float:
    """Seconds to add the jobs. It has no call that adds several."""
    with _paused_scheduler() as scheduler:
        due = int(time.time()) + 3600
        seconds = seconds_for(lambda: _add(scheduler, nothing, due, count, distinct))
        verify("APScheduler's jobs", len(scheduler.get_jobs()), count)
    return seconds


class _End:
    """The time of the last of `count` events."""

    def __init__(self, scheduler: Any, code: int, count: int) -> None:
        self._times: list[float] = []
        self._count, self._reached = count, threading.Event()
        scheduler.add_listener(self._note, code)

    def _note(self, event: object) -> None:
        self._times.append(time.time())
        if len(self._times) >= self._count:
            self._reached.set()

    def wait(self) -> float:
        self._reached.wait(PATIENCE)
        verify("APScheduler's jobs", len(self._times), self._count)
        return max(self._times)


def _add(scheduler: Any, job: Callable[[], object], due: int, count: int, distinct: int) -> None:
    for second, minute, hours in crons(due, count, distinct):
        scheduler.add_job(
            job, CronTrigger(second=second, minute=minute, hour=hours, timezone="UTC")
        )


@contextmanager
def _paused_scheduler(threads: int = 0) -> Iterator[Any]:
    """Paused, so that adding a job does not wake its thread.

    With no threads, jobs run inline, which spares a job that does nothing the hand-over.
    """
    with tempfile.TemporaryDirectory(prefix="hourhand-bench-") as folder:
        engine = sa.create_engine(f"sqlite:///{folder}/jobs.db")
        sa.event.listen(engine, "connect", _tune)
        scheduler = BackgroundScheduler(
            jobstores={"default": SQLAlchemyJobStore(engine=engine)},
            executors={"default": ThreadPoolExecutor(threads) if threads else DebugExecutor()},
            job_defaults={"misfire_grace_time": None},
            timezone="UTC",
        )
        scheduler.start(paused=True)
        try:
            yield scheduler
        finally:
            scheduler.shutdown()


def _tune(connection: Any, record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")
