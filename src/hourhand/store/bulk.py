"""Many rows in one statement. They travel as one JSON array, which both databases can unpack.

That is several times faster than binding row by row, and lets other threads run meanwhile.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from hourhand.store.types import to_micros

T = TypeVar("T")
Rows = Sequence[Sequence[Any]]

CHUNK = 1000

_encoder = json.JSONEncoder(
    ensure_ascii=False,
    check_circular=False,
    separators=(",", ":"),
    default=lru_cache(maxsize=256)(to_micros),
)


class _Elements(FunctionElement[Any]):
    inherit_cache = True
    name = "elements"


class _Members(FunctionElement[Any]):
    inherit_cache = True


class _Cell(FunctionElement[Any]):
    inherit_cache = True


@compiles(_Elements, "sqlite")
def _sqlite_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_each({compiler.process(element.clauses, **options)})"


@compiles(_Elements, "postgresql")
def _postgres_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"jsonb_array_elements(CAST({compiler.process(element.clauses, **options)} AS jsonb))"


@compiles(_Members, "sqlite")
def _sqlite_members(element: _Members, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT value FROM json_each({compiler.process(element.clauses, **options)}))"


@compiles(_Members, "postgresql")
def _postgres_members(element: _Members, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT unnest({compiler.process(element.clauses, **options)}))"


@compiles(_Cell, "sqlite")
def _sqlite_cell(element: _Cell, compiler: SQLCompiler, **options: Any) -> str:
    row, position = (compiler.process(clause, **options) for clause in element.clauses)
    return f"json_extract({row}, '$[{position}]')"


@compiles(_Cell, "postgresql")
def _postgres_cell(element: _Cell, compiler: SQLCompiler, **options: Any) -> str:
    row, position = (compiler.process(clause, **options) for clause in element.clauses)
    return f"({row} ->> {position})"


def given(*like: sa.ColumnElement[Any]) -> tuple[sa.FromClause, list[sa.ColumnElement[Any]]]:
    """The statement's `rows` parameter as a table, and its cells, typed like these columns."""
    source = _Elements(sa.bindparam("rows", type_=sa.Text)).table_valued("value", name="given")
    return source, [
        sa.cast(_Cell(source.c.value, sa.literal_column(str(position))), column.type)
        for position, column in enumerate(like)
    ]


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    """Few enough at a time for any database's limit on parameters."""
    return (items[start : start + CHUNK] for start in range(0, len(items), CHUNK))


def encode(rows: Rows) -> str:
    return _encoder.encode(rows)


@cache
def insertion(table: sa.Table, varying: tuple[str, ...], same: tuple[str, ...]) -> sa.Insert:
    source, cells = given(*(table.c[name] for name in varying))
    constants = [sa.bindparam(f"same_{name}", type_=table.c[name].type) for name in same]
    rows = sa.select(*cells, *constants).select_from(source)
    return table.insert().from_select([*varying, *same], rows)


@cache
def updating(table: sa.Table, varying: tuple[str, ...]) -> sa.Update:
    """Each row is an id, then the new values."""
    __, (key, *cells) = given(table.c.id, *(table.c[name] for name in varying))
    return table.update().where(table.c.id == key).values(dict(zip(varying, cells, strict=True)))


def among(column: sa.ColumnElement[Any], name: str = "ids") -> sa.ColumnElement[bool]:
    """For statements that are built once: the column is in the list given under `name`."""
    listed = sa.ARRAY(column.type).with_variant(sa.JSON(), "sqlite")
    return column.bool_op("IN")(_Members(sa.bindparam(name, type_=listed)))
