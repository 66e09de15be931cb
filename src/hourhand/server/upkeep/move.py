"""Moving an install from SQLite to PostgreSQL."""

import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hourhand.clock import system_clock
from hourhand.config import DataFolder
from hourhand.errors import Conflict
from hourhand.server.upkeep import offline
from hourhand.settings import Settings
from hourhand.store import copying, schema, switches
from hourhand.store.copying import Layout
from hourhand.store.database import Database


@dataclass(frozen=True)
class Moved:
    layout: Layout
    place: str
    retired: Path


def move_to_postgres(folder: DataFolder, settings: Settings, url: str) -> Moved:
    if settings.database_url and (settings.database_url != url or not folder.database.exists()):
        raise Conflict(
            "This install is set to use PostgreSQL already. To change databases, make a backup "
            "and restore it with the new database_url."
        )
    on_sqlite = settings.model_copy(update={"database_url": None})
    offline.require_database(folder, on_sqlite)
    with closing(Database.postgres(url, system_clock)) as target, offline.without_a_server(folder):
        with offline.existing_database(folder, on_sqlite) as source:
            with source.read() as tx:
                if schema.revision_of(tx) not in (None, *schema.REVISIONS):
                    raise Conflict("A newer Hourhand wrote this database. Upgrade to move it.")
            layout = copying.copy(source, target)
            offline.add_to_config(folder, {"database_url": url})
            # Even if someone puts the old file back, it fires nothing until they say so.
            with source.write() as tx:
                switches.put(tx, "scheduling", "off")
        return Moved(layout, schema.place(target), _retire(folder))


def _retire(folder: DataFolder) -> Path:
    retired = folder.backups / f"moved-to-postgres-{offline.stamp(system_clock())}"
    folder.backups.mkdir(mode=0o700, exist_ok=True)
    retired.mkdir(mode=0o700)
    for name in offline.sqlite_files(folder):
        if (folder.root / name).exists():
            shutil.move(folder.root / name, retired / name)
    return retired / folder.database.name
