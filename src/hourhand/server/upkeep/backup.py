"""Making a backup, by request or before the schema changes."""

import logging
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from hourhand.config import DataFolder
from hourhand.errors import Invalid, Unavailable
from hourhand.server.upkeep import archive, offline
from hourhand.server.upkeep.archive import Manifest, Sealed, Secrets
from hourhand.server.upkeep.folders import FOLDERS, Packer
from hourhand.service.overview import VERSION
from hourhand.settings import Settings
from hourhand.store import copying

log = logging.getLogger(__name__)

SHORTEST_PASSPHRASE = 8
AUTOMATIC_BACKUPS_KEPT = 3


@dataclass(frozen=True)
class Backup:
    manifest: Manifest
    files: int
    left_out: list[str]


def back_up(
    folder: DataFolder, settings: Settings, path: Path, passphrase: str | None = None
) -> Backup:
    """Safe beside a running server. The file appears only once it is whole."""
    offline.require_database(folder, settings)
    if passphrase is not None and len(passphrase) < SHORTEST_PASSPHRASE:
        raise Invalid(f"A passphrase needs at least {SHORTEST_PASSPHRASE} characters.")
    if any(path.resolve().is_relative_to((folder.root / name).resolve()) for name in FOLDERS):
        raise Invalid("A backup cannot go in one of the folders that it holds.")
    try:
        with tempfile.TemporaryDirectory(prefix=".hourhand-backup-", dir=path.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                made = _write(folder, settings, file, Path(scratch), passphrase)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise Unavailable(f"Cannot write {path}: {error.strerror}.") from error
    return made


def _write(
    folder: DataFolder, settings: Settings, file: IO[bytes], scratch: Path, passphrase: str | None
) -> Backup:
    config = offline.read_config(folder)
    secrets = Secrets(key=offline.key_of(folder, settings), ping_url=config.get("ping_url"))
    sealed = Sealed.of(secrets, passphrase) if passphrase else None
    with archive.writing(file) as writer:
        with offline.existing_database(folder, settings) as db, db.read() as tx:
            manifest = Manifest(
                version=VERSION,
                created_at=tx.now,
                layout=copying.survey(tx),
                config={
                    name: config[name] for name in config if name not in offline.SECRET_SETTINGS
                },
                sealed=sealed,
            )
            writer.add_database(manifest, copying.batches(tx, manifest.layout))
        packer = Packer(writer, scratch)
        packer.add_folders(folder.root)
    return Backup(manifest, packer.files, packer.left_out)


def back_up_before_upgrade(folder: DataFolder, settings: Settings, revision: str) -> None:
    """Named by schema, so that an upgrade that fails again and again does not fill the disk."""
    folder.backups.mkdir(mode=0o700, exist_ok=True)
    path = folder.backups / f"before-upgrade-from-{revision}.tar.gz"
    log.info("Backing up to %s before upgrading the database", path)
    try:
        back_up(folder, settings, path)
    except Unavailable as error:
        raise Unavailable(f"{error} The database is not upgraded without a backup.") from error
    earlier = sorted(
        set(folder.backups.glob("before-upgrade-from-*.tar.gz")) - {path}, reverse=True
    )
    for old in earlier[AUTOMATIC_BACKUPS_KEPT - 1 :]:
        old.unlink()
