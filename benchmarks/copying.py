"""Large tables, made quickly by copying rows that the real service wrote."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from benchmarks.install import Install, Json, task
from tests.support.api import daily, reminder

ORIGINALS = 1000


def copy_rows(install: Install, table: str, where: str, times: int, **changed: str) -> None:
    """Insert the matching rows again, `times` over.

    `changed` gives columns as SQL, over the original row and `n`, the copy's number from 1.
    """
    if times < 1:
        return
    found = sa.inspect(install.engine).get_columns(table)
    quote = install.engine.dialect.identifier_preparer.quote_identifier
    columns = {one["name"]: quote(one["name"]) for one in found if one["name"] != "id"}
    columns |= changed
    install.change(
        "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < :times)"
        f" INSERT INTO {table} ({', '.join(map(quote, columns))})"
        f" SELECT {', '.join(columns.values())}"
        f" FROM copies CROSS JOIN {table} WHERE {where}",
        times=times,
    )


def store_reminders(install: Install, count: int, schedules: Sequence[Json]) -> None:
    """Fill an empty install, taking the schedules in turn."""
    made = min(count, ORIGINALS)
    install.create([task(n, schedules[n % len(schedules)], reminder()) for n in range(made)])
    copy_rows(install, "tasks", f"id <= {made}", count // made - 1)


def far_off() -> list[Json]:
    """Daily schedules that are not due for hours."""
    hour = (time.gmtime().tm_hour + 12) % 24
    return [daily(f"{hour:02}:{minute:02}") for minute in range(50)]
