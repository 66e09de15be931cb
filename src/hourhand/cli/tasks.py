"""Listing, showing, pausing, resuming and deleting tasks, and their trigger URLs."""

from typing import Annotated

import typer

from hourhand.cli import task_view
from hourhand.cli.common import (
    Json,
    Limit,
    TaskName,
    Yes,
    confirm,
    connect,
    names_at,
    option,
    show_page,
)
from hourhand.cli.formats import listed, relative, state, when
from hourhand.cli.lookup import find_task
from hourhand.cli.output import Cell, hint, print_json, say, warn
from hourhand.client import segment
from hourhand.client.shapes import Task
from hourhand.errors import Conflict

app = typer.Typer()

UNDELIVERED_CHECKED = 20

TaskNames = Annotated[
    list[str],
    typer.Argument(metavar="TASK", help="Names or ids.", autocompletion=names_at("/tasks")),
]


@app.command("list")
def list_tasks(
    q: Annotated[str | None, typer.Argument(metavar="TEXT", help="Part of the name.")] = None,
    state: Annotated[
        str | None,
        option(
            "--state STATE",
            "current (active, paused, disabled), finished (completed, failed, expired), "
            "or one of those six.",
        ),
    ] = None,
    kind: Annotated[str | None, option("--kind KIND", "reminder, script or agent.")] = None,
    agent: Annotated[str | None, option("--agent NAME", "Only this agent's.")] = None,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List tasks, newest first, with the time until each fires.

    Recent outcomes read from old to new: ✓ succeeded, ✗ failed, ! interrupted, - skipped,
    x cancelled, … in progress.

    Examples:
        hourhand list
        hourhand list --state current --kind agent
        hourhand list backup --json
    """
    page = connect().page("/tasks", limit, q=q, state=state, kind=kind, agent=agent)
    empty = 'No tasks yet. Try: hourhand add Tea --at 5m --remind "Tea is ready"'
    headings = ["ID", "Name", "Kind", "State", "Next", "Recent", "Schedule"]
    filtered = q or state or kind or agent
    show_page(page, as_json, headings, _row, "No tasks match." if filtered else empty)
    if not as_json:
        _warn_of_trouble(page["items"])


def _warn_of_trouble(tasks: list[Task]) -> None:
    unsent = {run["task_id"] for run in connect().runs(UNDELIVERED_CHECKED, undelivered=True)}
    for task in tasks:
        if task["state"] == "disabled":
            warn(f"{task['name']} is disabled: {task['state_reason']}")
        elif task["state"] == "active" and task["state_reason"]:
            warn(f"{task['name']} cannot run: {task['state_reason']}")
        if task["id"] in unsent:
            warn(f"{task['name']} has undelivered results: see `hourhand runs --undelivered`.")


def _row(task: Task) -> list[Cell]:
    return [
        task["id"],
        task["name"],
        task["action"]["kind"] if task["role"] == "ordinary" else task["role"].replace("_", "-"),
        state(task["state"]),
        relative(task["next_run_at"]),
        task_view.strip(task),
        task["description"],
    ]


@app.command()
def show(task: TaskName, as_json: Json = False) -> None:
    """Show a task: when it fires, what it does and where its results go.

    Examples:
        hourhand show "Morning brief"
        hourhand show 12 --json
    """
    (print_json if as_json else task_view.show)(find_task(task))


@app.command()
def pause(
    tasks: TaskNames,
    anyones: Annotated[bool, option("--admin", "Pause other users' tasks, by id.")] = False,
) -> None:
    """Stop tasks from firing. A run in progress goes on.

    Examples:
        hourhand pause Rent Disk
    """
    if anyones:
        for id in tasks:
            connect().request("POST", f"/admin/tasks/{segment(id)}/pause")
            say(f"Paused task {id}.")
        return
    for task in _find_all(tasks):
        paused = connect().pause_task(task["id"])
        say(task_view.title(paused), " is ", state(paused["state"]), ".")


@app.command()
def resume(tasks: TaskNames) -> None:
    """Let paused or disabled tasks fire again, counting from now.

    Examples:
        hourhand resume Rent
    """
    for task in _find_all(tasks):
        resumed = connect().resume_task(task["id"])
        due = resumed["next_run_at"]
        next = f" Next: {when(due, task['timezone'])} ({relative(due)})." if due else ""
        say(task_view.title(resumed), " is ", state(resumed["state"]), ".", next)


@app.command()
def rm(
    tasks: TaskNames,
    force: Annotated[bool, option("--force -f", "Even if other tasks use the result.")] = False,
    yes: Yes = False,
) -> None:
    """Delete tasks, cancel their work and remove their history. At a terminal it asks first.

    Examples:
        hourhand rm Tea
        hourhand rm 12 13 --yes
    """
    doomed = _find_all(tasks)
    confirm(f"Delete {listed(task['name'] for task in doomed)}, history included?", yes)
    for task in doomed:
        try:
            connect().delete_task(task["id"], force=force)
        except Conflict as error:
            raise Conflict(f"{error.message} That takes --force.") from error
        say("Deleted ", task_view.title(task), ".")


@app.command()
def trigger(
    task: TaskName,
    remove: Annotated[bool, option("--remove", "Take the URL away.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Print a new secret URL that starts the task. Any earlier one stops working.

    Examples:
        url=$(hourhand trigger Deploy)
        curl -d '{"branch": "main"}' "$url"
    """
    found = find_task(task)
    path = f"/tasks/{found['id']}/trigger"
    if remove:
        connect().request("DELETE", path)
        say(task_view.title(found), " has no trigger URL now.")
        return
    if found["has_trigger"]:
        confirm("Its present URL will stop working. Make a new one?", yes)
    made = connect().request("POST", path)
    if as_json:
        print_json(made)
    else:
        say(made["url"])
        hint("Shown only now. POST to it, and the body reaches the task as data.")


def _find_all(names: list[str]) -> list[Task]:
    """Before acting on any, so that a typing slip changes nothing."""
    return list({task["id"]: task for task in map(find_task, names)}.values())
