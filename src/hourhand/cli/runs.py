"""Starting, listing, reading, cancelling and explaining runs."""

from typing import Annotated

import typer

from hourhand.cli import run_view
from hourhand.cli.common import Json, Limit, TaskName, connect, names_at, option, show_page
from hourhand.cli.following import follow
from hourhand.cli.formats import listed, state
from hourhand.cli.lookup import find_task
from hourhand.cli.output import end_line, hint, print_json, say, table, write
from hourhand.client.shapes import Run
from hourhand.errors import Conflict, NotFound

app = typer.Typer()

RunName = Annotated[
    str,
    typer.Argument(
        metavar="RUN",
        help="A run's id, or a task's name for its latest run.",
        autocompletion=names_at("/tasks"),
    ),
]


@app.command("run")
def run_now(
    task: TaskName,
    wait: Annotated[bool, option("--wait -w", "Stream its output; exit 1 on failure.")] = False,
    as_json: Json = False,
) -> None:
    """Run a task now, in any state. Its gate and budgets apply, and its schedule is left alone.

    Examples:
        hourhand run Backup
        hourhand run Brief --wait > brief.md
    """
    run = connect().run_now(find_task(task)["id"])
    went_well = not wait or follow(run, show=not as_json)
    if as_json:
        print_json(connect().run(run["id"]) if wait else run)
    elif not wait and run["finished_at"]:
        say(f"Run {run['id']} ", state(run["status"]), f". {run['explanation'] or ''}".rstrip())
    elif not wait:
        say(f"Started run {run['id']}. Watch it with `hourhand logs {run['id']} -f`.")
    raise typer.Exit(0 if went_well else 1)


@app.command()
def runs(
    task: Annotated[
        str | None,
        typer.Argument(metavar="TASK", help="Only this task's.", autocompletion=names_at("/tasks")),
    ] = None,
    status: Annotated[
        str | None,
        option(
            "--status STATUS",
            "queued, running, succeeded, failed, skipped, cancelled or interrupted.",
        ),
    ] = None,
    kind: Annotated[str | None, option("--kind KIND", "reminder, script or agent.")] = None,
    undelivered: Annotated[
        bool, option("--undelivered", "Only those with a message that has not arrived.")
    ] = False,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """List runs and skips, newest first.

    Examples:
        hourhand runs
        hourhand runs Backup --status failed
    """
    task_id = None if task is None else find_task(task)["id"]
    filters = {"task_id": task_id, "status": status, "kind": kind, "undelivered": undelivered}
    page = connect().page("/runs", limit, **filters)
    empty = "No runs match." if status or kind or undelivered else "No runs yet."
    show_page(page, as_json, run_view.HEADINGS, run_view.row, empty)


@app.command()
def logs(
    run: RunName,
    live: Annotated[bool, option("--follow -f", "Go on until it ends; exit 1 on failure.")] = False,
    as_json: Json = False,
) -> None:
    """Print a run's output. In a pipe it is exact, and the rest goes to standard error.

    Examples:
        hourhand logs 42 -f
        hourhand logs Brief > brief.md
    """
    found = _find_run(run)
    went_well = not live or follow(found, show=not as_json)
    if as_json:
        print_json(connect().run(found["id"]))
    elif not live:
        so_far = connect().output(found["id"])
        write(so_far["run"]["output"] if so_far["run"]["finished_at"] else so_far["text"])
        end_line()
        run_view.report(so_far["run"])
    raise typer.Exit(0 if went_well else 1)


@app.command()
def cancel(run: RunName) -> None:
    """Stop a queued or running run, with every process that it started.

    Examples:
        hourhand cancel 42
        hourhand cancel Backup
    """
    client = connect()
    ended = client.wait(client.cancel_run(_find_run(run, "running", "queued")["id"])["id"])
    say(f"Run {ended['id']} ", state(ended["status"]), ".")


@app.command()
def why(
    task: TaskName,
    time: Annotated[
        list[str] | None,
        typer.Argument(metavar="TIME", help="In the task's zone. Default: its latest due time."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Say what became of a time, or why it was not due.

    Examples:
        hourhand why Brief
        hourhand why Brief yesterday 9am
    """
    answer = connect().why(find_task(task)["id"], " ".join(time or ()) or None)
    if as_json:
        print_json(answer)
        return
    say(answer["answer"])
    if answer["runs"]:
        say()
        table(run_view.HEADINGS, map(run_view.row, answer["runs"]))


@app.command()
def resend(
    run: RunName,
    channel: Annotated[
        str | None,
        option(
            "--channel NAME",
            "Only to this channel, even if it arrived there.",
            autocompletion=names_at("/channels"),
        ),
    ] = None,
) -> None:
    """Send a run's undelivered messages now. The task does not run again.

    Examples:
        hourhand resend 42
        hourhand resend Brief --channel phone
    """
    found = _find_run(run)
    newest = {delivery["channel"]: delivery for delivery in found["deliveries"]}
    unsent = [one for one in found["deliveries"] if one["status"] != "sent"]
    if channel:
        unsent = [newest[channel.lower()]] if channel.lower() in newest else []
    if not newest:
        raise Conflict(f"Run {found['id']} had no message for any channel.")
    if not unsent:
        raise Conflict(
            f"Run {found['id']} has nothing to send. To repeat a message, name one of its "
            f"channels with --channel: {listed(newest)}."
        )
    for delivery in unsent:
        connect().request("POST", f"/deliveries/{delivery['id']}/resend")
        say(f"Sending to {delivery['channel']}.")
    hint(f"`hourhand logs {found['id']}` shows whether it arrived.")


def _find_run(name: str, *preferred: str) -> Run:
    client = connect()
    if name.strip().isdecimal():
        try:
            return client.run(name.strip())
        except NotFound as error:
            raise NotFound(f"There is no run {name}. `hourhand runs` lists them.") from error
    task = find_task(name)
    for status in (*preferred, None):
        for run in client.runs(1, task_id=task["id"], status=status):
            return run
    raise NotFound(f"{task['name']} has not run yet. `hourhand run {task['id']}` runs it now.")
