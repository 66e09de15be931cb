"""Opening an install: its folder, its database and its key."""

import fcntl
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from hourhand.clock import Clock
from hourhand.config import DataFolder, write_private
from hourhand.errors import Conflict, Unavailable
from hourhand.schedule.zones import LOCAL, load_zone
from hourhand.settings import Settings
from hourhand.store import accounts, schema, switches
from hourhand.store.database import Database
from hourhand.store.vault import Vault, new_secret


@dataclass(frozen=True)
class Install:
    folder: DataFolder
    settings: Settings
    db: Database
    vault: Vault
    id: str
    """Random, and the same on every node."""


def connect(folder: DataFolder, settings: Settings, clock: Clock) -> Database:
    if settings.database_url:
        return Database.postgres(settings.database_url, clock)
    return Database.sqlite(folder.database, clock)


@contextmanager
def open_install(
    folder: DataFolder,
    settings: Settings,
    clock: Clock,
    before_upgrade: Callable[[str], None] | None = None,
) -> Iterator[Install]:
    load_zone(LOCAL)  # Better refused now than at every request.
    folder.create()
    with ExitStack() as stack:
        if not settings.database_url:
            stack.enter_context(sole_use(folder))
            _refuse_a_lost_database(folder)
            folder.database.touch(mode=0o600)
        db = connect(folder, settings, clock)
        stack.callback(db.close)
        schema.prepare(db, before_upgrade)
        with db.write() as tx:
            install_id = switches.get(tx, "install_id") or secrets.token_hex(8)
            switches.put(tx, "install_id", install_id)
            accounts.ensure_first_admin(tx)
            passphrase = settings.secret_key or _key_file(folder)
        yield Install(folder, settings, db, Vault(passphrase, install_id), install_id)


@contextmanager
def sole_use(folder: DataFolder) -> Iterator[None]:
    """Keep a second server off this SQLite file. The system frees the lock if we die."""
    folder.lock.touch(mode=0o600)
    with folder.lock.open("r+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            address = f" at {url}" if (url := folder.server_url()) else ""
            raise Conflict(
                f"Process {lock.read()} is already serving {folder.database}{address}. "
                "Stop it first, or set HOURHAND_HOME to another folder."
            ) from None
        lock.truncate()
        lock.write(str(os.getpid()))
        lock.flush()
        yield


def _refuse_a_lost_database(folder: DataFolder) -> None:
    """The token is written only once a database exists, so an empty one beside it was lost."""
    if folder.token.exists() and not (folder.database.exists() and folder.database.stat().st_size):
        raise Unavailable(
            f"{folder.database} is missing or empty, but this folder has been used before. "
            f"{schema.RESTORE_ADVICE} To start afresh, delete {folder.token}."
        )


def _key_file(folder: DataFolder) -> str:
    if not folder.key.exists():
        write_private(folder.key, new_secret("hhk"))
    return folder.key.read_text().strip()
