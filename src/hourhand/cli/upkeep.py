"""`doctor`, `backup`, `restore` and `move-to-postgres`, which work on the data folder itself.

The server's modules are imported by each command, so that help and completion stay quick.
"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich import filesize

from hourhand.cli import service
from hourhand.cli.common import Json, Yes, confirm, option, read_secret
from hourhand.cli.formats import counted, when
from hourhand.cli.output import hint, print_json, say, styled, warn
from hourhand.clock import system_clock
from hourhand.config import DataFolder
from hourhand.errors import Conflict, Invalid

app = typer.Typer()
app.add_typer(service.app, name="service")

PASSPHRASE = "HOURHAND_BACKUP_PASSPHRASE"
MOST_WARNINGS = 20
_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


@app.command()
def doctor(
    test_models: Annotated[
        bool, option("--test-models", "Also ask each model for one word, which costs tokens.")
    ] = False,
    test_channels: Annotated[
        bool, option("--test-channels", "Also send a message to each of your channels.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check the install, and give a remedy for each finding. Exits with 1 if there is a problem.

    Works while the server is down. Spends no token and sends nothing unless asked to.

    Examples:
        hourhand doctor
        hourhand doctor --test-models --test-channels
    """
    from hourhand.server.upkeep.doctor import examine

    checkup = examine(DataFolder.locate(), try_models=test_models, try_channels=test_channels)
    if as_json:
        print_json(checkup.model_dump())
    else:
        for found in checkup.findings:
            label = found.check.replace("_", " ")
            say(styled(f"{found.status:9}", _STYLES[found.status]), f"{label:12}", found.detail)
            if found.remedy:
                say(" " * 21, styled(found.remedy, "bold"))
    if any(found.status == "problem" for found in checkup.findings):
        raise typer.Exit(1)


@app.command()
def backup(
    file: Annotated[
        Path | None,
        typer.Argument(help="A file or a folder. Default: backups/ in the data folder."),
    ] = None,
    with_key: Annotated[
        bool, option("--with-key", "Include the key to stored credentials, under a passphrase.")
    ] = False,
    force: Annotated[bool, option("--force", "Replace the file if it exists.")] = False,
) -> None:
    """Write the database, agents' homes, skills, working folders and settings to one file.

    Safe while the server runs. The passphrase is asked for or read from standard input. Setting
    HOURHAND_BACKUP_PASSPHRASE gives it, and includes the key.

    Examples:
        hourhand backup
        hourhand backup /mnt/usb --with-key
    """
    from hourhand.server.upkeep.backup import back_up
    from hourhand.settings import load_settings

    folder = _local_folder()
    settings, path = load_settings(folder), _destination(folder, file)
    if path.exists() and not (force and path.is_file()):
        raise Conflict(f"{path} exists. Choose another name, or replace the file with --force.")
    passphrase = os.environ.get(PASSPHRASE) or None
    if with_key and not passphrase:
        passphrase = read_secret("Passphrase", twice=True)
    made = back_up(folder, settings, path, passphrase)
    for omission in made.left_out[:MOST_WARNINGS]:
        warn(f"Left out {omission}.")
    if len(made.left_out) > MOST_WARNINGS:
        warn(f"In all, {len(made.left_out):,} paths were left out.")
    held = f"{made.manifest.layout.summary()}, {counted(made.files, 'file')}"
    say(f"Wrote {path} ({filesize.decimal(path.stat().st_size)}): {held}.")
    if not passphrase:
        hint("The key is not in it. To restore credentials on another machine, use --with-key.")


def _destination(folder: DataFolder, file: Path | None) -> Path:
    from hourhand.server.upkeep.offline import stamp

    if file and not file.is_dir():
        return file
    if not file and folder.root.exists():
        folder.backups.mkdir(mode=0o700, exist_ok=True)
    return (file or folder.backups) / f"hourhand-{stamp(system_clock())}.tar.gz"


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")],
    without_key: Annotated[
        bool, option("--without-key", "Leave the backup's key in it, and ask for no passphrase.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Put an install back as it was in a backup. The server must be stopped.

    Nothing changes until the whole file has been checked, and what is replaced is kept under
    backups/. With database_url set, that PostgreSQL database must be empty.

    Examples:
        hourhand restore hourhand-20270301-090000.tar.gz
        HOURHAND_HOME=~/hourhand-copy hourhand restore backup.tar.gz --without-key
    """
    from hourhand.server.upkeep import restore as restoring
    from hourhand.settings import load_settings

    folder = _local_folder()
    if folder.database.exists():
        confirm(f"Replace the install in {folder.root}?", yes)
    ask = (lambda: None) if without_key else _passphrase
    done = restoring.restore(folder, load_settings(folder), file, ask)
    made = when(done.manifest.created_at.isoformat())
    say(f"Restored the backup of {made}: {done.manifest.layout.summary()}.")
    if done.replaced:
        say(f"What it replaced is in {done.replaced}.")
    if not done.key_fits:
        warn(
            "The key here does not open the stored credentials. Put back secret.key or "
            "HOURHAND_SECRET_KEY, or save your channels, model keys and secrets again."
        )
    hint("Start the server. The time since the backup counts as downtime.")


def _passphrase() -> str:
    if passphrase := os.environ.get(PASSPHRASE) or read_secret("Passphrase"):
        return passphrase
    how = "Type it" if sys.stdin.isatty() else f"Set {PASSPHRASE}"
    raise Invalid(f"This backup holds a key, under a passphrase. {how}, or use --without-key.")


@app.command()
def move_to_postgres(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://USER@HOST/NAME.")],
) -> None:
    """Move a SQLite install into PostgreSQL. The server must be stopped.

    Saves the URL in config.toml, and retires the SQLite file to backups/. To keep a password off
    the command line, put it in ~/.pgpass.

    Examples:
        hourhand move-to-postgres postgresql://hourhand@db.internal/hourhand
    """
    from hourhand.server.upkeep import move
    from hourhand.settings import load_settings

    folder = _local_folder()
    moved = move.move_to_postgres(folder, load_settings(folder), url)
    say(f"Moved {moved.layout.summary()} to {moved.place}, which {folder.config} now names.")
    say(f"The old database is at {moved.retired}, with scheduling switched off.")
    hint(f"Start the server. Other nodes need the same URL and key ({folder.key.name}).")


def _local_folder() -> DataFolder:
    folder = DataFolder.locate()
    if os.environ.get("HOURHAND_URL"):
        hint(f"This works on {folder.root}, whatever HOURHAND_URL says.")
    return folder
