"""Reaching an install from a command, whether or not its server is running."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from hourhand.clock import system_clock
from hourhand.config import DataFolder, write_private
from hourhand.errors import Conflict, NotFound, Unavailable
from hourhand.settings import Settings
from hourhand.store import schema, switches
from hourhand.store.database import Database
from hourhand.store.install import Install, connect, sole_use
from hourhand.store.vault import Vault

SECRET_SETTINGS = frozenset(name for name, field in Settings.model_fields.items() if not field.repr)


def require_database(folder: DataFolder, settings: Settings) -> None:
    if not (settings.database_url or folder.database.exists()):
        raise NotFound(f"There is no database at {folder.database}. Is HOURHAND_HOME right?")


@contextmanager
def existing_database(folder: DataFolder, settings: Settings) -> Iterator[Database]:
    """Creates nothing, migrates nothing and takes no lock."""
    require_database(folder, settings)
    with closing(connect(folder, settings, system_clock)) as db:
        try:
            yield db
        except sa.exc.DatabaseError as error:
            raise Unavailable(f"{schema.place(db)} cannot be read: {error.orig}.") from error


def install_of(folder: DataFolder, settings: Settings, db: Database) -> Install:
    with db.read() as tx:
        install_id = switches.get(tx, "install_id") or ""
    return Install(
        folder, settings, db, Vault(key_of(folder, settings) or "", install_id), install_id
    )


def key_of(folder: DataFolder, settings: Settings) -> str | None:
    return settings.secret_key or (folder.key.read_text().strip() if folder.key.exists() else None)


@contextmanager
def without_a_server(folder: DataFolder) -> Iterator[None]:
    """A server on PostgreSQL holds no lock on its folder, so its address is tried as well."""
    if url := folder.server_url():
        raise Conflict(f"Hourhand is running at {url}. Nothing was changed. Stop it first.")
    folder.create()
    with sole_use(folder):
        yield


def sqlite_files(folder: DataFolder) -> list[str]:
    return [f"{folder.database.name}{suffix}" for suffix in ("", "-wal", "-shm", "-journal")]


def stamp(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}"


def read_config(folder: DataFolder) -> dict[str, Any]:
    return {name.lower(): value for name, value in tomllib.loads(_config_text(folder)).items()}


def as_toml(values: Mapping[str, Any]) -> str:
    """For strings, numbers and lists of them, JSON is also TOML."""
    return "".join(
        f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items()
    )


def add_to_config(folder: DataFolder, values: Mapping[str, str]) -> None:
    """The rest of the file stays as it was typed."""
    lines = _config_text(folder).splitlines()
    kept = [line for line in lines if line.partition("=")[0].strip(" \t\"'").lower() not in values]
    write_private(folder.config, "\n".join([*kept, as_toml(values)]))


def _config_text(folder: DataFolder) -> str:
    return folder.config.read_text(encoding="utf-8-sig") if folder.config.exists() else ""
