"""Checking an install from outside, whether or not its server is up."""

import os
import shutil
import stat
from collections.abc import Iterator
from typing import Any

from hourhand.client import Client, segment
from hourhand.config import MIB, DataFolder
from hourhand.domain.finding import Checkup, Finding, ok, problem, warning
from hourhand.errors import HourhandError
from hourhand.server.upkeep import offline
from hourhand.server.upkeep.managers import manager
from hourhand.service.access import Access
from hourhand.service.checkups import Checkups
from hourhand.settings import Settings, load_settings
from hourhand.store import counts, schema
from hourhand.store.database import Database, DatabaseDown

LEAST_ROOM = 100 * MIB
LOW_ROOM = 1024 * MIB
RESTORE = "Stop the server, and restore a backup with `hourhand restore FILE`."


def examine(folder: DataFolder, *, try_models: bool = False, try_channels: bool = False) -> Checkup:
    """A running server checks its own environment, which may not be this shell's."""
    remote = bool(os.environ.get("HOURHAND_URL"))
    up = remote or bool(folder.server_url())
    findings = [] if up else [_server_down()]
    if not remote:
        findings += _on_this_machine(folder, in_depth=not up)
    if up:
        findings += _by_the_server(try_models, try_channels)
    elif try_models or try_channels:
        findings.append(warning("trial", "Nothing was tried.", "Start the server, and ask again."))
    return Checkup(findings=findings)


def _server_down() -> Finding:
    service = manager()
    start = service.start_command if service.file.exists() else "hourhand serve"
    return problem("server", "It is not running, so nothing fires.", f"Start it with `{start}`.")


def _on_this_machine(folder: DataFolder, *, in_depth: bool) -> Iterator[Finding]:
    yield _service()
    try:
        settings = load_settings(folder)
    except HourhandError as error:
        yield problem("settings", str(error), "Correct the setting, then restart the server.")
        return
    yield ok("settings", "They are valid.")
    if folder.root.exists():
        yield _folder(folder)
    if settings.database_url or folder.database.exists() or folder.token.exists():
        yield from _contents(folder, settings, in_depth=in_depth)
    else:
        yield warning(
            "database", f"There is none in {folder.root} yet.", "The first start makes it."
        )


def _service() -> Finding:
    if (file := manager().file).exists():
        return ok("service", f"It is installed as {file}.")
    detail = "No service is installed to start the server after a reboot."
    return warning(
        "service", detail, "Run `hourhand service install`, unless something else starts it."
    )


def _folder(folder: DataFolder) -> Finding:
    root = folder.root
    if not os.access(root, os.R_OK | os.W_OK | os.X_OK):
        return problem(
            "folder", f"You cannot write in {root}.", "Run Hourhand as the folder's owner."
        )
    if stat.S_IMODE(root.stat().st_mode) & 0o077:
        return problem(
            "folder", f"Other users can look into {root}.", "Set its mode with `chmod 700`."
        )
    free = shutil.disk_usage(root).free
    detail = f"{root} has {free // MIB:,} MiB free."
    if free < LOW_ROOM:
        remedy = f"Free some space: lower history_days, or empty {folder.backups}."
        return (problem if free < LEAST_ROOM else warning)("folder", detail, remedy)
    return ok("folder", detail)


def _contents(folder: DataFolder, settings: Settings, *, in_depth: bool) -> Iterator[Finding]:
    try:
        with offline.existing_database(folder, settings) as db:
            yield (found := _database(db))
            if in_depth and found.status == "ok":
                install = offline.install_of(folder, settings, db)
                yield from Checkups(install).run(Access(install).first_admin()).findings
    except DatabaseDown as error:
        remedy = "Check that its disk has room, or that PostgreSQL is up and database_url is right."
        yield problem("database", str(error), remedy)
    except HourhandError as error:
        remedy = "Correct database_url, or restore a backup with `hourhand restore FILE`."
        yield problem("database", str(error), remedy if settings.database_url else RESTORE)


def _database(db: Database) -> Finding:
    place = schema.place(db)
    with db.read() as tx:
        revision = schema.revision_of(tx)
        damage = None if db.shared else counts.damage(tx)
    if damage:
        return problem("database", f"{place} is damaged ({damage}).", RESTORE)
    if revision is None:
        return problem("database", f"{place} is empty.", f"Unless the install is new: {RESTORE}")
    if revision not in schema.REVISIONS:
        return problem("database", f"A newer Hourhand wrote {place}.", "Upgrade Hourhand.")
    if revision != schema.REVISIONS[-1]:
        remedy = "Restart the server, which backs it up and upgrades it."
        return warning("database", f"{place} has an older schema.", remedy)
    return ok("database", f"{place} is sound.")


def _by_the_server(try_models: bool, try_channels: bool) -> Iterator[Finding]:
    try:
        with Client(user_agent="hourhand-cli") as client:
            status = client.status()
            if stall := status["problem"]:
                remedy = "Look in its log. It resumes by itself once the cause is gone."
                yield problem("server", f"Tasks are not firing: {stall}", remedy)
            else:
                yield ok("server", f"Hourhand {status['version']} is running at {client.url}.")
            yield from Checkup.model_validate(client.request("GET", "/checks")).findings
            if try_models:
                yield from _try_models(client, status["default_model"])
            if try_channels:
                yield from _try_channels(client)
    except HourhandError as error:
        remedy = "Check HOURHAND_URL, and that HOURHAND_TOKEN is unset or an admin's."
        yield problem("server", str(error), remedy)


def _try_models(client: Client, default: str | None) -> Iterator[Finding]:
    saved = [f"{one['name']}:{one['model']}" for one in client.each("/models") if one["model"]]
    for name in dict.fromkeys(filter(None, [default, *saved])):
        remedy = "Check its key, address and name with `hourhand model list`."
        yield _trial(client, "model", name, remedy, "/models/test", {"model": name})


def _try_channels(client: Client) -> Iterator[Finding]:
    for name in [one["name"] for one in client.each("/channels")]:
        remedy = "Check that the service is up, and correct the channel's URL."
        yield _trial(client, "channel", name, remedy, f"/channels/{segment(name)}/test")


def _trial(
    client: Client, check: str, name: str, remedy: str, path: str, body: Any = None
) -> Finding:
    try:
        trial = client.request("POST", path, body)
    except HourhandError as error:
        trial = {"ok": False, "detail": str(error)}
    if trial["ok"]:
        return ok(check, f"{name} was tried, and works.")
    return problem(check, f"{name} was tried, and failed: {trial['detail']}", remedy)
