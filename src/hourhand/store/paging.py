"""Newest-first pages, by cursor, at the same cost however deep they lie."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from hourhand.config import MIB
from hourhand.domain.values import Page, Paging
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.store.transaction import Row, Tx

T = TypeVar("T")

PAGE_CHARACTERS = 8 * MIB


def page(
    tx: Tx,
    query: sa.Select[*tuple[Any, ...]],
    order: Sequence[sa.ColumnElement[Any]],
    paging: Paging,
    build: Callable[[Sequence[Row]], list[T]],
    weigh: Callable[[Row], int] = lambda row: 0,
) -> Page[T]:
    """A page of very long texts, as `weigh` measures them, ends early and is never cut."""
    keys = [sa.type_coerce(column, sa.BigInteger) for column in order]
    query = query.add_columns(*(key.label(f"cursor_{n}") for n, key in enumerate(keys)))
    if paging.cursor:
        position = [sa.literal(int(part), sa.BigInteger) for part in paging.cursor.split(".")]
        if len(position) != len(keys):
            raise Invalid(_("This cursor belongs to another list."), field="cursor")
        query = query.where(sa.tuple_(*keys) < sa.tuple_(*position))
    query = query.order_by(*(column.desc() for column in order)).limit(paging.limit + 1)
    rows: list[Row] = []
    weight, cursor = 0, None
    with tx.execute(query) as result:
        for row in result:
            if len(rows) == paging.limit or weight > PAGE_CHARACTERS:
                cursor = ".".join(map(str, rows[-1][-len(keys) :]))
                break
            rows.append(row)
            weight += weigh(row)
    return Page.model_construct(items=build(rows), next_cursor=cursor)


def matching(table: sa.Table, **wanted: object) -> list[sa.ColumnElement[bool]]:
    """A condition for each filter that was given."""
    return [table.c[name] == value for name, value in wanted.items() if value is not None]
