"""`hourhand heartbeat`."""

from typing import Annotated, Any

import typer

from hourhand.cli.agent_view import Name, agent_path, show_agent
from hourhand.cli.common import Json, connect, given, option
from hourhand.cli.flags import Document, Flag, section, under, with_flags
from hourhand.cli.output import hint, print_json, write
from hourhand.cli.task_flags import GATE, MODEL, SECRETS, TOOLS
from hourhand.errors import HourhandError, Invalid

app = typer.Typer()
heartbeats = typer.Typer(help="Wake an agent regularly, to see whether anything needs it.")
app.add_typer(heartbeats, name="heartbeat")

# fmt: off
SETTINGS = [
    *under("heartbeat", [
        Flag("--on/--off", "enabled", "Turn it on or off.", "switch"),
        Flag("--every DURATION", "every", "At first, 30m."),
        Flag("--active-hours RANGE", "active_hours", "Such as 08:00-22:00. At first, all day."),
        Flag("--skip-settled/--no-skip-settled", "skip_settled",
             "Skip beats while the agent is settled.", "switch"),
    ]),
    Flag("--checklist TEXT", "checklist", "Replace HEARTBEAT.md with this, or with @FILE.", "text"),
    Flag("--notify CHANNELS", "channels", "Where its messages go, or none.", "list",
         names="/channels"),
    *section("What a beat may use, besides its home",
             under("action", [MODEL, TOOLS, *GATE, SECRETS])),
]
# fmt: on


@heartbeats.command("set")
@with_flags(SETTINGS, clearable=True)
def set_heartbeat(fields: Document, name: Name = "main", as_json: Json = False) -> None:
    """Set an agent's heartbeat. The first time, this also turns it on.

    Examples:
        hourhand heartbeat set main --every 30m --active-hours 08:00-22:00
        hourhand heartbeat set main --checklist @HEARTBEAT.md --notify phone
        hourhand heartbeat set main --clear active-hours --clear gate
        hourhand heartbeat set main --off
    """
    client, path = connect(), agent_path(name)
    of_task = {part: value for part, value in fields.items() if part in ("channels", "action")}
    agent = _save(path, fields.get("heartbeat", {}), of_task)
    if "checklist" in fields:
        client.request("PUT", f"{path}/checklist", {"text": fields["checklist"] or ""})
    show_agent(agent, as_json)
    if not (as_json or client.request("GET", f"{path}/check")["checklist"]):
        hint(f"The checklist is empty. Add items to {agent['home']}/HEARTBEAT.md.")


@heartbeats.command()
def check(
    name: Name = "main",
    settled: Annotated[
        bool, option("--settled", "Declare that nothing needs the agent for now.")
    ] = False,
    next: Annotated[str | None, option("--next TIME", "When to wake it at the latest.")] = None,
    note: Annotated[str | None, option("--note TEXT", "Shown with its next beat.")] = None,
    as_json: Json = False,
) -> None:
    """Show all that is open for an agent, as a beat sees it.

    Examples:
        hourhand heartbeat check
        hourhand heartbeat check main --settled --next 15:00 --note "Waiting for the quote"
    """
    if settled:
        found = connect().request("POST", f"{agent_path(name)}/settle", given(next=next, note=note))
    elif next or note:
        raise Invalid("--next and --note belong to a declaration. Add --settled.")
    else:
        found = connect().request("GET", f"{agent_path(name)}/check")
    if as_json:
        print_json(found)
        return
    write(found["text"] + "\n")
    if found["settled"]:
        hint("The agent is settled until something changes, for 6 hours at most.")
    elif settled:
        hint("That does not hold: something is waiting for the agent, so its next beat goes out.")


def _save(path: str, settings: Document, of_task: Document) -> Any:
    """A heartbeat's tools, gate and channels are its task's, which exists once it has been on."""
    client = connect()
    if task_id := client.request("GET", path)["heartbeat"]["task_id"]:
        if of_task:
            client.update_task(task_id, of_task)
        return client.request("PATCH", path, {"heartbeat": settings})
    if of_task and settings.get("enabled") is False:
        raise Invalid("This heartbeat has never been on. Set it up without --off first.")
    agent = client.request("PATCH", path, {"heartbeat": {"enabled": True} | settings})
    try:
        if of_task:
            client.update_task(agent["heartbeat"]["task_id"], of_task)
    except HourhandError:
        # If its gate is refused, say, it must not be left beating without one.
        client.delete_task(agent["heartbeat"]["task_id"])
        raise
    return agent
