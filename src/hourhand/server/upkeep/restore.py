"""Restoring a backup. It is unpacked and checked in full beside the install, then swapped in."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hourhand.clock import system_clock
from hourhand.config import DataFolder, write_private
from hourhand.errors import Conflict, HourhandError, Invalid, Unavailable
from hourhand.server.upkeep import archive, folders, offline
from hourhand.server.upkeep.archive import Manifest, Secrets
from hourhand.settings import Settings, load_settings
from hourhand.store import copying, resources
from hourhand.store.copying import Layout
from hourhand.store.database import Database
from hourhand.store.install import connect

NO_SECRETS = Secrets(key=None, ping_url=None)

Ask = Callable[[], str | None]
"""Gives the passphrase, or None to leave the key in the backup."""


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    replaced: Path | None
    """Where what was there before is kept."""
    key_fits: bool


def restore(folder: DataFolder, settings: Settings, path: Path, ask: Ask) -> Restored:
    """Into the database that `settings` name. `ask` is called only if the backup holds a key."""
    with (
        offline.without_a_server(folder),
        tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder.root) as scratch,
    ):
        staged = DataFolder(Path(scratch))
        try:
            manifest = _stage(folder, settings, path, ask, staged)
            key_fits = _key_fits(folder, settings, staged)
            if settings.database_url:
                _fill_postgres(folder, settings, staged)
        except OSError as error:
            raise Unavailable(
                f"Cannot restore {path}: {error.strerror}. Nothing was changed."
            ) from error
        except Invalid as error:
            raise Invalid(f"{error} Nothing was changed.") from error
        return Restored(manifest, _swap(folder, staged), key_fits)


def _stage(
    folder: DataFolder, settings: Settings, path: Path, ask: Ask, staged: DataFolder
) -> Manifest:
    if settings.database_url:
        with offline.existing_database(folder, settings) as target, target.read() as tx:
            copying.refuse_unless_empty(target, tx)
    staged.database.touch(mode=0o600)
    with archive.reading(path) as reader, closing(_sqlite(staged)) as db:
        manifest = reader.manifest
        secrets = NO_SECRETS
        if manifest.sealed and (passphrase := ask()) is not None:
            secrets = manifest.sealed.open(passphrase)
        _stage_settings(folder, settings, manifest.config, secrets, staged)
        _skip_ids_used_since(folder, settings, manifest.layout)
        copying.fill(db, manifest.layout, reader.batches())
        folders.unpack(reader, staged.root)
    return manifest


def _stage_settings(
    folder: DataFolder,
    settings: Settings,
    saved: dict[str, Any],
    secrets: Secrets,
    staged: DataFolder,
) -> None:
    """Which database to use is never the backup's to say."""
    present = offline.read_config(folder)
    config = {name: value for name, value in saved.items() if name not in offline.SECRET_SETTINGS}
    config |= {name: value for name, value in present.items() if name in offline.SECRET_SETTINGS}
    if secrets.ping_url:
        config["ping_url"] = secrets.ping_url
    if (key := secrets.key) and key != offline.key_of(folder, settings):
        if os.environ.get("HOURHAND_SECRET_KEY"):
            raise Conflict(
                "HOURHAND_SECRET_KEY is not the key in this backup. Nothing was changed. "
                "Unset it, here and where the server starts."
            )
        config.pop("secret_key", None)
        # A key file is read without the blanks around it.
        if key == key.strip():
            write_private(staged.key, key)
        else:
            config["secret_key"] = key
    if config != present:
        write_private(staged.config, offline.as_toml(config))
        load_settings(staged)


def _skip_ids_used_since(folder: DataFolder, settings: Settings, layout: Layout) -> None:
    """Receivers drop a message whose id they have seen. A damaged database has none to tell."""
    on_sqlite = settings.model_copy(update={"database_url": None})
    with (
        suppress(HourhandError),
        offline.existing_database(folder, on_sqlite) as db,
        db.read() as tx,
    ):
        for name, shape in copying.survey(tx).tables.items():
            if name in layout.tables:
                layout.tables[name].last_id = max(layout.tables[name].last_id, shape.last_id)


def _key_fits(folder: DataFolder, settings: Settings, staged: DataFolder) -> bool:
    brought = staged.key.read_text() if staged.key.exists() else None
    key = brought or offline.read_config(staged).get("secret_key") or settings.secret_key
    with closing(_sqlite(staged)) as db, db.read() as tx:
        vault = offline.install_of(
            folder, settings.model_copy(update={"secret_key": key}), db
        ).vault
        try:
            return not (sealed := resources.any_sealed(tx)) or bool(vault.open(sealed))
        except Unavailable:
            return False


def _fill_postgres(folder: DataFolder, settings: Settings, staged: DataFolder) -> None:
    with closing(_sqlite(staged)) as source, closing(connect(folder, settings, system_clock)) as db:
        copying.copy(source, db)
    staged.database.unlink()


def _sqlite(staged: DataFolder) -> Database:
    return Database.sqlite(staged.database, system_clock)


def _swap(folder: DataFolder, staged: DataFolder) -> Path | None:
    """The database leaves first and arrives last, so that no server starts on half of each."""
    arriving = [*folders.FOLDERS, folder.config.name, folder.key.name, folder.database.name]
    arriving = [name for name in arriving if (staged.root / name).exists()]
    leaving = dict.fromkeys([*offline.sqlite_files(folder), *folders.FOLDERS, *arriving])
    kept = None
    if present := [name for name in leaving if os.path.lexists(folder.root / name)]:
        folder.backups.mkdir(mode=0o700, exist_ok=True)
        prefix = f"replaced-{offline.stamp(system_clock())}-"
        kept = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.backups))
        for name in present:
            shutil.move(folder.root / name, kept / name)
    for name in arriving:
        (staged.root / name).rename(folder.root / name)
    os.sync()
    return kept
