"""A throwaway install: a real `hourhand serve`, and a view of its database from outside."""

import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import sqlalchemy as sa

from benchmarks.timing import POLL, verify, when
from hourhand.config import MIB, DataFolder
from hourhand.domain.task import MAX_BATCH
from tests.support.api import every
from tests.support.process import COMMAND, ServerProcess

MICROS = 1_000_000
DAY = 86_400

Json = dict[str, Any]

LEAST_SECONDS_A_RUN = 0.0001


class Install:
    def __init__(self, home: Path, database_url: str | None, **env: str) -> None:
        if database_url:
            env["HOURHAND_DATABASE_URL"] = database_url
            url = sa.make_url(database_url).set(drivername="postgresql+psycopg")
        else:
            url = sa.URL.create("sqlite", database=str(DataFolder(home).database))
        self.home = home
        self.server = ServerProcess(home, **env)
        self.engine = sa.create_engine(url)

    def rows(self, query: str, **values: Any) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(sa.text(query), values).all()

    def value(self, query: str, **values: Any) -> Any:
        return self.rows(query, **values)[0][0]

    def change(self, statement: str, **values: Any) -> None:
        with self.engine.begin() as connection:
            connection.execute(sa.text(statement), values)

    def expect(self, count: int, rows: str, **values: Any) -> None:
        """`rows` is what follows FROM."""
        verify(rows, self.value(f"SELECT count(*) FROM {rows}", **values), count)

    def when_none(self, rows: str, poll: float = POLL, **values: Any) -> float:
        """When a reader in this process first finds no such rows committed."""
        return when(lambda: not self.rows(f"SELECT 1 FROM {rows} LIMIT 1", **values), poll)

    def when_dispatched(self, due: float) -> float:
        return self.when_none("tasks WHERE next_run_at <= :due", due=int(due * MICROS))

    def when_finished(self, due: float) -> float:
        """When every task has been dispatched, and every run has ended."""
        self.when_dispatched(due)
        return when(self._none_unfinished, poll=0.01)

    def _none_unfinished(self) -> bool:
        """Looking takes CPU from the work, so it waits longer the more is left."""
        left = self.value("SELECT count(*) FROM runs WHERE finished_at IS NULL")
        time.sleep(left * LEAST_SECONDS_A_RUN)
        return not left

    def command(self, *arguments: str) -> str:
        """What `hourhand` prints."""
        ended = subprocess.run(
            [*COMMAND, *arguments], env=self.server.env, capture_output=True, text=True
        )
        verify(f"exit code of hourhand {arguments} {ended.stderr}", ended.returncode, 0)
        return ended.stdout

    def processes(self) -> list[psutil.Process]:
        server = psutil.Process(self.server.process.pid)
        return [server, *server.children(recursive=True)]

    def resident_mib(self) -> float:
        return sum(process.memory_info().rss for process in self.processes()) / MIB

    def create(self, tasks: Sequence[Json]) -> None:
        for start in range(0, len(tasks), MAX_BATCH):
            batch = {"tasks": tasks[start : start + MAX_BATCH]}
            self.server.http.post("/tasks/batch", json=batch).raise_for_status()


@contextmanager
def installed(database_url: str | None = None, **env: str) -> Iterator[Install]:
    with tempfile.TemporaryDirectory(prefix="hourhand-bench-") as folder:
        install = Install(Path(folder) / "home", database_url, **env)
        with install.server:
            yield install
        install.engine.dispose()


def task(number: int, schedule: Json, action: Json, **more: Any) -> Json:
    named = {"name": f"Task {number}", "timezone": "UTC"}
    return {**named, "schedule": schedule, "action": action, **more}


def every_from(interval: str, due: float) -> Json:
    return every(interval, anchor=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(due)))
