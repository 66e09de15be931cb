"""How long a beat takes to be skipped when the agent's home is large."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.figure import Figure
from benchmarks.install import Install, installed
from benchmarks.timing import verify, when
from tests.support.model import ScriptedModel

ONCE = True
BEATS = 21
LAYOUTS = {"notes": "memory/{}.md", "matters in a folder each": "work/{}/README.md"}


def measure(quick: bool) -> Iterator[Figure]:
    count = 100 if quick else 1000
    for layout, pattern in LAYOUTS.items():
        label = f"Skipping a beat, {count:,} {layout}"
        yield Figure(label, _skip_ms(pattern, count), "ms", at_most=20)


def _skip_ms(pattern: str, count: int) -> float:
    with ScriptedModel() as model, installed(**model.env()) as install:
        server = install.server
        agent = server.patch("/agents/main", {"heartbeat": {"enabled": True}})
        for number in range(count):
            file = Path(agent["home"], pattern.format(number))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("# State\nWaiting for a quote\n")
        server.post("/agents/main/settle", {})
        runs = [_beat(install, agent["heartbeat"]["task_id"]) for __ in range(BEATS)]
    verify("reasons", {run["reason"] for run in runs}, {"settled"})
    spans = [
        [datetime.fromisoformat(run[end]) for end in ("started_at", "finished_at")] for run in runs
    ]
    return median((finished - started).total_seconds() * 1000 for started, finished in spans)


def _beat(install: Install, task_id: str) -> dict[str, Any]:
    """Watched in the database: polling the server would compete with the beat for the GIL."""
    run_id = install.server.start({"id": task_id})["id"]
    when(lambda: install.value(f"SELECT finished_at FROM runs WHERE id = {run_id}"), poll=0.05)
    return install.server.until(run_id)
