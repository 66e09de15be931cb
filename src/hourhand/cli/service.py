"""`service install` and `service uninstall`."""

import os
import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from hourhand.cli.common import option
from hourhand.cli.output import hint, say, warn, write
from hourhand.config import DataFolder
from hourhand.errors import Invalid, Unavailable

if TYPE_CHECKING:
    from hourhand.settings import Settings

app = typer.Typer(help="Keep the server running across logouts and reboots.")

START_SECONDS = 60


@app.command()
def install(
    save_keys: Annotated[
        bool | None,
        option(
            "--save-keys/--no-save-keys", "Save the keys that only this shell has. Default: ask."
        ),
    ] = None,
    only_print: Annotated[bool, option("--print", "Print the unit, and change nothing.")] = False,
) -> None:
    """Run the server as a systemd user unit, or as a launchd agent on macOS.

    It gets this shell's PATH and HOURHAND_* settings. Run this again after changing them.

    Examples:
        hourhand service install
        hourhand service install --print
    """
    from hourhand.server.upkeep import managers, units
    from hourhand.settings import load_settings

    folder, manager = DataFolder.locate(), managers.manager()
    settings = load_settings(folder)
    unit = units.Unit.for_shell(folder, settings, os.environ)
    text = manager.text(unit)
    if only_print:
        write(text)
        return
    manager.require()
    _save_settings(folder, settings, save_keys)
    _save_model_keys(folder, settings, save_keys)
    by_hand = bool(folder.server_url()) and not manager.is_running()
    manager.install(unit, start=not by_hand)
    say(f"Installed {manager.file}.")
    if caveat := manager.outlive_logout():
        warn(caveat)
    if by_hand:
        say(f"A server is running already. Stop it, then run `{manager.start_command}`.")
        return
    deadline = time.monotonic() + START_SECONDS
    while not (url := folder.server_url()):
        if time.monotonic() > deadline:
            raise Unavailable(f"The server has not come up. See why: {manager.log_command(unit)}")
        time.sleep(0.2)
    say(f"Hourhand is running at {url}. `hourhand open` signs you in.")
    hint(f"Its log: {manager.log_command(unit)}\nTo stop it: {manager.stop_command}")


def _save_settings(folder: DataFolder, settings: "Settings", answer: bool | None) -> None:
    from hourhand.server.upkeep import offline, shell, units

    if unsaved := shell.unsaved_settings(folder, settings):
        names = ", ".join(map(units.variable, unsaved))
        if not _agreed(f"Only this shell has {names}. Save to {folder.config}?", answer):
            raise Invalid(
                f"The service would start without {names}, so it was not installed. "
                f"Use --save-keys to write them to {folder.config}, or unset them."
            )
        folder.create()
        offline.add_to_config(folder, unsaved)
        say(f"Saved {names} to {folder.config}, which only you can read.")


def _save_model_keys(folder: DataFolder, settings: "Settings", answer: bool | None) -> None:
    from hourhand.server.upkeep import shell

    with shell.opened(folder, settings) as opened:
        if endpoints := shell.unsaved_endpoints(opened, os.environ):
            names = ", ".join(endpoint.name for endpoint in endpoints)
            if _agreed(
                f"Only this shell has the model keys for {names}. Save them, encrypted?", answer
            ):
                shell.save_endpoints(opened, endpoints)
                say(f"Saved the model keys for {names}, encrypted.")
            else:
                warn(f"The service has no model keys for {names}. --save-keys saves this shell's.")


def _agreed(question: str, answer: bool | None) -> bool:
    if answer is None and sys.stdin.isatty():
        return typer.confirm(question, default=True, err=True)
    return bool(answer)


@app.command()
def uninstall() -> None:
    """Stop the service and remove it. Your data stays.

    Examples:
        hourhand service uninstall
    """
    from hourhand.server.upkeep import managers

    manager = managers.manager()
    if not manager.file.exists():
        say("No service is installed.")
        return
    manager.require()
    manager.uninstall()
    say(f"Removed {manager.file}. Your data stays in {DataFolder.locate().root}.")
