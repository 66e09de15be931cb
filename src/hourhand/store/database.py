"""Connections to SQLite or PostgreSQL.

Writes take turns, in both: SQLite allows one writer, and on PostgreSQL each write holds one
advisory lock. So a check and the write that depends on it never race, on any number of nodes.
Writes are short and batched, and no work is done while one is open.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hourhand.clock import Clock
from hourhand.domain.events import Bus, Event
from hourhand.errors import Invalid, Unavailable
from hourhand.i18n import _
from hourhand.store.transaction import Tx

BUSY_SECONDS = 5
WRITE_LOCK = 0x486F757268616E64
EVENTS_CHANNEL = "hourhand"
EVENTS_PER_NOTIFICATION = 3
POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "application_name": "hourhand",
}
# A node that freezes in mid-write must not keep the lock from the others.
_TAKE_TURN = sa.text(
    "SELECT clock_timestamp() FROM (SELECT"
    " set_config('idle_in_transaction_session_timeout', :patience, true),"
    " set_config('tcp_user_timeout', '15s', true),"
    f" set_config('lock_timeout', '30s', true), pg_advisory_xact_lock({WRITE_LOCK})) AS turn"
)
_NOTIFY = sa.text(f"SELECT pg_notify('{EVENTS_CHANNEL}', p) FROM unnest(CAST(:all AS text[])) AS p")


class DatabaseDown(Unavailable):
    """Locked, full or out of reach: worth trying again."""


class Database:
    def __init__(self, engine: sa.Engine, clock: Clock) -> None:
        self.engine = engine
        self.clock = clock
        self.bus = Bus()
        self.shared = engine.dialect.name == "postgresql"
        """Whether other nodes may be using it."""
        self.write_fault: str | None = None
        """Why the latest write failed, until one succeeds."""
        self._turn = threading.Lock()

    @classmethod
    def sqlite(cls, path: Path, clock: Clock) -> "Database":
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS},
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return cls(engine, clock)

    @classmethod
    def postgres(cls, url: str, clock: Clock) -> "Database":
        malformed = Invalid("Write it as postgresql://USER@HOST:PORT/NAME", field="database_url")
        if not url.startswith(("postgresql://", "postgres://")):
            raise malformed
        try:
            engine = sa.create_engine(
                sa.make_url(url).set(drivername="postgresql+psycopg"),
                connect_args=POSTGRES_OPTIONS,
                max_overflow=10,
                pool_pre_ping=True,
                pool_use_lifo=True,
                hide_parameters=True,
            )
        except (ValueError, sa.exc.ArgumentError):
            raise malformed from None
        except ImportError as error:
            raise Unavailable('PostgreSQL needs its driver: pip install ".[postgres]"') from error
        return cls(engine, clock)

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """One consistent view, which waits for no writer."""
        with _reporting_faults(), self.engine.connect() as connection:
            if self.shared:
                connection.execution_options(isolation_level="REPEATABLE READ")
            else:
                connection.exec_driver_sql("BEGIN")
            yield Tx(connection, self.clock())

    @contextmanager
    def write(self, patience: str = "5s") -> Iterator[Tx]:
        """`patience` is how long PostgreSQL lets this transaction sit between statements."""
        with self._turn, _reporting_faults(self), self.engine.begin() as connection:
            if self.shared:
                locked_at = connection.scalar(_TAKE_TURN, {"patience": patience})
                tx = Tx(connection, self.clock(), locked_at.astimezone(UTC))
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                tx = Tx(connection, self.clock())
            yield tx
            if self.shared and tx.events:
                tx.execute(_NOTIFY, all=self._payloads(list(tx.events)))
        if tx.events:  # One that changed nothing would succeed on a full disk too.
            self.write_fault = None
        self.bus.publish(tx.events)

    def _payloads(self, events: list[Event]) -> list[str]:
        """In small groups, since a payload holds under 8,000 bytes."""
        size = EVENTS_PER_NOTIFICATION
        return [
            json.dumps([self.bus.name, events[start : start + size]], ensure_ascii=False)
            for start in range(0, len(events), size)
        ]

    def checkpoint(self) -> None:
        """For SQLite. It waits for nobody, and holds nobody up."""
        with _reporting_faults(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self.engine.dispose()


def _prepare_sqlite(connection: sqlite3.Connection, record: Any) -> None:
    connection.isolation_level = None
    for pragma in (
        "synchronous = FULL",
        "foreign_keys = ON",
        "temp_store = MEMORY",
        "cache_size = -4000",
        "wal_autocheckpoint = 8000",
        "journal_size_limit = 67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _reporting_faults(writer: Database | None = None) -> Iterator[None]:
    """A full disk, a lock or a lost connection becomes an error that callers can wait out."""
    try:
        yield
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        passing = isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError)
        if not (passing or getattr(error, "connection_invalidated", False)):
            raise
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        if writer:
            writer.write_fault = cause
        raise DatabaseDown(_("The database is not available: {cause}", cause=cause)) from error
