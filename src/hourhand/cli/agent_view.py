"""What the agent and heartbeat commands share."""

from typing import Annotated, Any

import typer

from hourhand.cli.common import connect, names_at
from hourhand.cli.formats import listed, relative, state, when
from hourhand.cli.output import Cell, details, joined, print_json
from hourhand.client import segment

Name = Annotated[
    str,
    typer.Argument(metavar="AGENT", help="An agent's name.", autocompletion=names_at("/agents")),
]


def agent_path(name: str) -> str:
    return f"/agents/{segment(name)}"


def beating(beat: Any) -> Cell:
    if not beat["enabled"]:
        return joined(state("off"), f": {beat['state_reason']}" if beat["state_reason"] else "")
    facts = [f"every {beat['every']}" if beat["every"] else None, beat["active_hours"]]
    return joined(state("on"), *(f", {fact}" for fact in facts if fact))


def show_agent(agent: Any, as_json: bool) -> None:
    if as_json:
        print_json(agent)
        return
    beat, task_id = agent["heartbeat"], agent["heartbeat"]["task_id"]
    task = task_id and connect().request("GET", f"/tasks/{task_id}")
    due = beat["next_run_at"]
    details(
        [
            ("Agent", agent["name"] + (" (stopped)" if agent["stopped"] else "")),
            ("Backend", agent["backend"]),
            ("Model", agent["model"] or "default"),
            ("Thinking", agent["thinking"]),
            ("Scheduling", None if agent["scheduling"] else "off"),
            ("Instructions", agent["instructions"]),
            ("Home", agent["home"]),
            ("Heartbeat", beating(beat)),
            ("Next beat", due and f"{when(due, task['timezone'])} ({relative(due)})"),
            ("Settled beats", task and ("skipped" if beat["skip_settled"] else "sent anyway")),
            ("Beat's model", task and task["action"]["model"]),
            ("Beat's tools", task and listed(task["action"]["tools"], "its home only")),
            ("Gate", task and (task["action"]["gate"] or {}).get("source")),
            ("Notifies", task and listed(task["channels"], "its chat only")),
            ("History", task and f"hourhand runs {task_id}"),
        ]
    )
