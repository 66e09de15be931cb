"""Finding and reading a source's files. Only the CLI does this; the server is sent their text."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hourhand.config import MIB
from hourhand.errors import Invalid
from hourhand.importers.fields import Fields
from hourhand.importers.files import MAX_FILE, SQLITE_HEADER, jobs_in, json_of, text_of

_STORED_JOBS = """
    SELECT store_key, job_id, job_json, state_json, coalesce(runtime_updated_at_ms, updated_at, 0)
    FROM cron_jobs ORDER BY sort_order
"""


class Stored(NamedTuple):
    text: str
    others: list[str]
    """The keys of the sets of jobs that were not read."""


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        return text_of(file.read(MAX_FILE + 1))


def openclaw_file() -> Path:
    home = Path.home() / ".openclaw"
    return _first_of(home / "state" / "openclaw.sqlite", home / "cron" / "jobs.json")


def hermes_file() -> Path:
    home = Path(os.environ.get("HERMES_HOME") or Path.home() / ".hermes").expanduser()
    return _first_of(home / "cron" / "jobs.json")


def _first_of(*paths: Path) -> Path:
    for path in paths:
        if path.is_file():
            return path
    raise Invalid(f"There is no {' or '.join(map(str, paths))}. Name the file.")


def own_crontab() -> str:
    if not shutil.which("crontab"):
        raise Invalid("This machine has no `crontab` program. Name the file.")
    listed = subprocess.run(["crontab", "-l"], capture_output=True, check=False)
    if listed.returncode:
        raise Invalid(f"`crontab -l` failed: {listed.stderr.decode(errors='replace').strip()}")
    return text_of(listed.stdout)


def is_system_crontab(path: Path) -> bool:
    whole = path.absolute()
    return whole.parent.name == "cron.d" or whole.parts[-2:] == ("etc", "crontab")


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def openclaw_store(path: Path, wanted: str | None) -> Stored:
    """One read-only query, which sees the write-ahead log too, while OpenClaw goes on running.

    The store keeps a set of jobs for each path that jobs.json has had. The live one changed last.
    """
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as store:
            rows = store.execute(_STORED_JOBS).fetchall()
    except sqlite3.Error as error:
        raise Invalid(f"{path} cannot be read as OpenClaw's store: {error}.") from None
    keys = list(dict.fromkeys(row[0] for row in sorted(rows, key=lambda row: row[4], reverse=True)))
    if wanted and wanted not in keys:
        raise Invalid(f"Choose one of: {', '.join(keys)}.", field="store")
    chosen = wanted or next(iter(keys), None)
    jobs = [_stored_job(*row[1:4]) for row in rows if row[0] == chosen]
    return Stored(json.dumps(jobs), [key for key in keys if key != chosen])


def _stored_job(id: str, job: str, state: str | None) -> dict[str, Any]:
    """A damaged row keeps its id, under which the report shows it as left out."""
    try:
        return {"id": id, **json.loads(job), "state": json.loads(state or "{}")}
    except (ValueError, TypeError):
        return {"id": id}


def openclaw_state(jobs_file: Path) -> str | None:
    path = jobs_file.with_name(jobs_file.name.replace(".json", "-state.json", 1))
    return read_text(path) if path != jobs_file and path.is_file() else None


def hermes_scripts_folder(jobs_file: Path) -> Path:
    beside = jobs_file.absolute().parent
    return (beside.parent if beside.name == "cron" else beside) / "scripts"


def hermes_scripts(text: str, folder: Path) -> dict[str, str]:
    """Those that can be read. As in Hermes, no path or link may lead out of the folder."""
    folder, scripts = folder.resolve(), {}
    for job in jobs_in(json_of(text)):
        for field in ("script", "monitor_script"):
            # The server reports each job whose script is missing here.
            with suppress(ValueError, OSError, RuntimeError):
                if (name := Fields(job).label(field)) and name not in scripts:
                    path = (folder / Path(name).expanduser()).resolve()
                    if path.is_relative_to(folder) and path.is_file() and path.stat().st_size < MIB:
                        scripts[name] = read_text(path)
    return scripts
