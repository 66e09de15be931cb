"""Large tables, made quickly by copying rows that the real service wrote."""

import sqlalchemy as sa

from benchmarks.install import Install


def copy_rows(install: Install, table: str, where: str, times: int, **changed: str) -> None:
    """Insert the matching rows again, `times` over.

    `changed` gives columns as SQL, over the original row and `n`, the copy's number from 1.
    """
    if times < 1:
        return
    found = sa.inspect(install.engine).get_columns(table)
    columns = {one["name"]: f'"{one["name"]}"' for one in found if one["name"] != "id"}
    install.change(
        "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < :times)"
        f" INSERT INTO {table} ({', '.join(columns.values())})"
        f" SELECT {', '.join((columns | changed).values())}"
        f" FROM copies CROSS JOIN {table} WHERE {where}",
        times=times,
    )
