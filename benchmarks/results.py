"""The saved figures, by workload, each with the machine and versions that gave them."""

import json
import platform
import sqlite3
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import psutil

from benchmarks.figure import Figure

FILE = Path(__file__).with_name("results.json")
PACKAGES = {"hourhand", "apscheduler", "dbos", "httpx2", "pydantic-ai-slim", "sqlalchemy"}

Results = dict[str, dict[str, Any]]


def load() -> Results:
    return json.loads(FILE.read_text(encoding="utf-8")) if FILE.exists() else {}


def save(name: str, figures: list[Figure], repeats: int) -> None:
    """Replace one workload's figures, and keep the others'."""
    entry = {
        "date": datetime.now(UTC).date().isoformat(),
        "repeats": repeats,
        "hardware": _hardware(),
        "versions": _versions(),
        "figures": [_stored(figure) for figure in figures],
    }
    text = json.dumps(load() | {name: entry}, indent=1, ensure_ascii=False)
    FILE.write_text(text + "\n", encoding="utf-8")


def _stored(figure: Figure) -> dict[str, Any]:
    return {
        name: round(value, 4) if isinstance(value, float) else value
        for name, value in asdict(figure).items()
        if value is not None and value is not False
    }


def _hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return f"{psutil.cpu_count()} cores of {_processor()}, {memory:.0f} GiB, {platform.system()}"


def _processor() -> str:
    described = Path("/proc/cpuinfo")
    for line in described.read_text().splitlines() if described.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _versions() -> dict[str, str]:
    found = {one.name: one.version for one in distributions() if one.name.lower() in PACKAGES}
    runtime = {"Python": platform.python_version(), "SQLite": sqlite3.sqlite_version}
    return runtime | dict(sorted(found.items()))
