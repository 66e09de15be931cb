"""One transaction, its moment in time, and the news to publish if it commits."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import sqlalchemy as sa

from hourhand.domain.events import Event, Topic
from hourhand.store import bulk

Row = sa.Row[*tuple[Any, ...]]


class Tx:
    def __init__(
        self, connection: sa.Connection, now: datetime, lease_now: datetime | None = None
    ) -> None:
        self.connection = connection
        self.now = now
        self.lease_now = lease_now or now
        """PostgreSQL's own clock, which all nodes agree on."""
        self.events: dict[Event, None] = {}
        self._remembered: dict[object, Any] = {}

    def announce(self, topic: Topic, owner_id: int | None = None, id: int | None = None) -> None:
        self.events[Event(topic, owner_id, id)] = None

    def remember(self, key: object, read: Callable[[], Any]) -> Any:
        """Read something once in a transaction that serves many runs."""
        if key not in self._remembered:
            self._remembered[key] = read()
        return self._remembered[key]

    def forget(self) -> None:
        self._remembered.clear()

    def execute(self, statement: sa.Executable, /, **values: Any) -> sa.CursorResult[Any]:
        return self.connection.execute(statement, values)

    def all(self, statement: sa.Executable, /, **values: Any) -> Sequence[Row]:
        return self.execute(statement, **values).all()

    def first(self, statement: sa.Executable, /, **values: Any) -> Row | None:
        return self.execute(statement, **values).first()

    def scalar(self, statement: sa.Executable, /, **values: Any) -> Any:
        return self.execute(statement, **values).scalar()

    def scalars(self, statement: sa.Executable, /, **values: Any) -> list[Any]:
        return list(self.execute(statement, **values).scalars())

    def count(self, table: sa.FromClause, *conditions: Any) -> int:
        return int(self.scalar(sa.select(sa.func.count()).select_from(table).where(*conditions)))

    def insert(self, table: sa.Table, /, **values: Any) -> int:
        if "created_at" in table.c:
            values.setdefault("created_at", self.now)
        return int(self.scalar(_insertion(table), **values))

    def update(self, table: sa.Table, id: int, /, **values: Any) -> None:
        self.execute(_updating(table), row_id=id, **values)

    def insert_all(
        self, table: sa.Table, columns: tuple[str, ...], rows: bulk.Rows, /, **same: Any
    ) -> list[int]:
        """Insert rows that vary in `columns` and share the rest. Gives their ids, in order."""
        if not rows:
            return []
        if "created_at" in table.c:
            same["created_at"] = self.now
        statement = _returning_ids(bulk.insertion(table, columns, tuple(same)))
        constants = {f"same_{name}": value for name, value in same.items()}
        return sorted(self.scalars(statement, rows=bulk.encode(rows), **constants))

    def update_all(self, table: sa.Table, columns: tuple[str, ...], rows: bulk.Rows) -> None:
        """Each row is an id, then the new values of `columns`."""
        if rows:
            self.execute(bulk.updating(table, columns), rows=bulk.encode(rows))


@cache
def _insertion(table: sa.Table) -> sa.Executable:
    return _returning_ids(table.insert())


@cache
def _returning_ids(statement: sa.Insert) -> sa.Executable:
    return statement.returning(statement.table.c.id)


@cache
def _updating(table: sa.Table) -> sa.Update:
    return table.update().where(table.c.id == sa.bindparam("row_id"))
