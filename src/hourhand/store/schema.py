"""Bringing a database to this version's schema, or refusing it."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from hourhand.errors import Unavailable
from hourhand.store.database import Database
from hourhand.store.transaction import Tx

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).with_name("migrations")
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
RESTORE_ADVICE = "Nothing was changed. Restore a backup with `hourhand restore FILE`."


def prepare(db: Database, before_upgrade: Callable[[str], None] | None = None) -> None:
    """`before_upgrade` is called with the old revision, when there is data to migrate."""
    try:
        with db.read() as tx:
            found = revision_of(tx)
            if not db.shared:
                _check_pages(tx)
    except (sa.exc.DatabaseError, sqlite3.DatabaseError) as error:
        raise _damaged(db, str(getattr(error, "orig", error))) from error
    if found is not None and found not in REVISIONS:
        raise Unavailable(
            f"{place(db)} was written by a newer Hourhand (schema {found}; this one knows up to "
            f"{REVISIONS[-1]}). Nothing was changed. Upgrade Hourhand to open it."
        )
    if not db.shared:
        with db.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    if found != REVISIONS[-1]:
        if found is not None and before_upgrade:
            before_upgrade(found)
        # Imported only now, to keep it out of an ordinary start's time and memory.
        from alembic import command

        with db.write(patience="60s") as tx:
            command.upgrade(alembic_config(tx), "head")


def revision_of(tx: Tx) -> str | None:
    """None for an empty database."""
    names = sa.inspect(tx.connection).get_table_names()
    if "alembic_version" in names and "task_links" in names:
        return str(tx.scalar(sa.text("SELECT version_num FROM alembic_version")))
    if names:
        raise Unavailable(
            f"The database holds tables that are not Hourhand's ({', '.join(names[:3])}). "
            "Nothing was changed. Give Hourhand a database of its own."
        )
    return None


def alembic_config(tx: Tx) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def place(db: Database) -> str:
    url = db.engine.url.set(query={})  # A password can be there too.
    return url.render_as_string() if db.shared else str(url.database)


def _check_pages(tx: Tx) -> None:
    if (verdict := tx.scalar(sa.text("PRAGMA quick_check(1)"))) != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))


def _damaged(db: Database, cause: str) -> Unavailable:
    return Unavailable(f"{place(db)} is damaged ({cause}). {RESTORE_ADVICE}")
