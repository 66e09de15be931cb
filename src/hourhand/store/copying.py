"""Copying every table, from either kind of database into an empty one of either.

Tables are read from the database itself, not from `store.tables`, so an older schema copies too.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

from hourhand.errors import Conflict, Invalid
from hourhand.store import schema
from hourhand.store.database import Database
from hourhand.store.transaction import Tx

Batch = tuple[str, Sequence[Sequence[Any]]]
"""A table's name and some of its rows."""

# Few, since one row can hold a megabyte of output.
ROWS_AT_ONCE = 64
# No server of the original belongs to the copy, so what they had claimed gets recovered there.
LEFT_EMPTY = "nodes"

_SEQUENCE = "CAST(pg_get_serial_sequence(quote_ident(:name), 'id') AS regclass)"


class Shape(BaseModel):
    columns: list[str]
    rows: int
    last_id: int
    """The highest ever given out, whether or not its row is still there."""


class Layout(BaseModel):
    revision: str
    tables: dict[str, Shape]
    """A table comes after those that it refers to."""

    def summary(self) -> str:
        rows = {name: self.tables[f"{name}s"].rows for name in ("task", "run", "chat")}
        return ", ".join(f"{n:,} {name}{'' if n == 1 else 's'}" for name, n in rows.items())


def survey(tx: Tx) -> Layout:
    if not (revision := schema.revision_of(tx)):
        raise Invalid("The database is empty, so there is nothing to copy.")
    found = sa.MetaData()
    found.reflect(tx.connection)
    tables = {
        table.name: Shape(
            columns=table.c.keys(),
            rows=0 if table.name == LEFT_EMPTY else tx.count(table),
            last_id=_last_id(tx, table.name) if "id" in table.c else 0,
        )
        for table in found.sorted_tables
        if table.name != "alembic_version"
    }
    return Layout(revision=revision, tables=tables)


def batches(tx: Tx, layout: Layout) -> Iterator[Batch]:
    for name, shape in layout.tables.items():
        if shape.rows:
            query = sa.table(name, *map(sa.column, shape.columns)).select()
            with tx.execute(query.execution_options(yield_per=ROWS_AT_ONCE)) as result:
                for rows in result.partitions():
                    yield name, list(map(tuple, rows))


def fill(db: Database, layout: Layout, contents: Iterable[Batch]) -> None:
    """Build the schema and load it, all or nothing."""
    from alembic import command

    with db.write(patience="10min") as tx:
        refuse_unless_empty(db, tx)
        command.upgrade(schema.alembic_config(tx), layout.revision)
        if _columns(survey(tx)) != _columns(layout):
            raise Invalid(f"The tables are not those of Hourhand's schema {layout.revision}.")
        for name, group in groupby(contents, itemgetter(0)):
            _load(tx, name, layout.tables[name], chain.from_iterable(rows for __, rows in group))
        for name, shape in layout.tables.items():
            if (arrived := tx.count(sa.table(name))) != shape.rows:
                raise Invalid(f"{name} has {arrived} rows where there should be {shape.rows}.")
            if shape.last_id:
                _continue_after(tx, name, shape.last_id)
        if db.shared:
            tx.execute(sa.text("ANALYZE"))


def copy(source: Database, target: Database) -> Layout:
    with source.read() as tx:
        layout = survey(tx)
        fill(target, layout, batches(tx, layout))
    return layout


def refuse_unless_empty(db: Database, tx: Tx) -> None:
    if schema.revision_of(tx):
        raise Conflict(
            f"{schema.place(db)} holds a Hourhand install already. Nothing was changed. "
            "Create an empty database (`createdb NAME`) and give its URL."
        )


def _columns(layout: Layout) -> dict[str, set[str]]:
    return {name: set(shape.columns) for name, shape in layout.tables.items()}


def _on_postgres(tx: Tx) -> bool:
    return tx.connection.dialect.name == "postgresql"


def _load(tx: Tx, name: str, shape: Shape, rows: Iterable[Sequence[Any]]) -> None:
    """Through the driver's own bulk path, which is several times faster than statements."""
    dialect = tx.connection.dialect
    quote = dialect.identifier_preparer.quote_identifier
    into = f"{quote(name)} ({', '.join(map(quote, shape.columns))})"
    cursor = tx.connection.connection.cursor()
    try:
        if _on_postgres(tx):
            with cursor.copy(f"COPY {into} FROM STDIN") as stream:
                for row in rows:
                    stream.write_row(row)
        else:
            marks = ", ".join("?" * len(shape.columns))
            cursor.executemany(f"INSERT INTO {into} VALUES ({marks})", rows)  # type: ignore[arg-type]
    except dialect.loaded_dbapi.Error as error:
        cause = str(error).partition("\n")[0]
        raise Invalid(f"The rows of {name} could not be written: {cause}.") from error
    finally:
        cursor.close()


def _last_id(tx: Tx, name: str) -> int:
    if _on_postgres(tx):
        query = f"SELECT pg_sequence_last_value({_SEQUENCE})"
    else:
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    return tx.scalar(sa.text(query), name=name) or 0


def _continue_after(tx: Tx, name: str, last_id: int) -> None:
    if _on_postgres(tx):
        tx.execute(sa.text(f"SELECT setval({_SEQUENCE}, :id)"), name=name, id=last_id)
    else:
        tx.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :name"), name=name)
        tx.execute(
            sa.text("INSERT INTO sqlite_sequence VALUES (:name, :id)"), name=name, id=last_id
        )
