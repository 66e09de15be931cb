"""Counting runs as they end, by reading only the rows that are new since the last look.

Writes take turns, so ids are committed in order. A run is new if its id is past the highest seen,
or if it was unfinished at the last look.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from hourhand.domain.outcome import Status
from hourhand.domain.run import Trigger
from hourhand.store.bulk import chunks
from hourhand.store.tables import UNFINISHED, runs
from hourhand.store.transaction import Row, Tx

LATENESS_BOUNDS = (0.005, 0.025, 0.1, 0.5, 1, 5, 30, 60, 300, 1800)
AMOUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cost")
IDS_AT_ONCE = 5000

_MICROS = sa.type_coerce(runs.c.started_at - runs.c.scheduled_for, sa.BigInteger)
_LATENESS = sa.case((runs.c.trigger == Trigger.SCHEDULE, _MICROS))
_BUCKET = sa.case(
    *((int(bound * 1e6) >= _LATENESS, n) for n, bound in enumerate(LATENESS_BOUNDS)),
    (_LATENESS.is_not(None), len(LATENESS_BOUNDS)),
)


@dataclass(frozen=True)
class Mark:
    last_id: int
    unfinished: frozenset[int]


def mark(tx: Tx) -> Mark:
    last_id = tx.scalar(sa.select(sa.func.max(runs.c.id))) or 0
    return Mark(last_id, frozenset(tx.scalars(sa.select(runs.c.id).where(UNFINISHED))))


def totals(tx: Tx, since: Mark, until: Mark) -> list[Row]:
    """Of the runs that ended in between, by kind, status, reason and lateness bucket."""
    found: list[Row] = []
    for condition in _ended(since, until):
        each = (
            sa.select(runs.c.kind, runs.c.status, runs.c.reason, _BUCKET.label("bucket"))
            .add_columns(sa.case((_LATENESS > 0, _LATENESS), else_=0).label("late_micros"))
            .add_columns(*(runs.c[name] for name in ("occurrences", *AMOUNTS)))
            .where(condition)
            .subquery()
        )
        keys, summed = list(each.c)[:4], list(each.c)[4:]
        sums = [sa.func.coalesce(sa.func.sum(column), 0).label(column.name) for column in summed]
        found += tx.all(sa.select(*keys, sa.func.count().label("runs"), *sums).group_by(*keys))
    return found


def failures(tx: Tx, since: Mark, until: Mark, most: int) -> list[Row]:
    query = sa.select(runs.c.id, runs.c.task_id, runs.c.status, runs.c.reason).where(
        runs.c.status.in_([status for status in Status if status.wrong])
    )
    found: list[Row] = []
    for condition in _ended(since, until):
        found += tx.all(query.where(condition).order_by(runs.c.id).limit(most - len(found)))
    return found


def _ended(since: Mark, until: Mark) -> Iterator[Any]:
    ids = sorted(since.unfinished - until.unfinished)
    yield from map(runs.c.id.in_, chunks(ids))
    # In slices, because grouping sorts its rows in memory.
    for first in range(since.last_id + 1, until.last_id + 1, IDS_AT_ONCE):
        last = min(first + IDS_AT_ONCE - 1, until.last_id)
        yield runs.c.id.between(first, last) & runs.c.finished_at.is_not(None)
