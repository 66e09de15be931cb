"""`hourhand heartbeat`."""

from typing import Annotated, Any

import typer

from hourhand.cli.agent_view import Name, agent_path, clearable, show_agent
from hourhand.cli.common import (
    Json,
    connect,
    given,
    option,
    split,
    text_or_file,
)
from hourhand.cli.output import hint, print_json, write
from hourhand.errors import HourhandError, Invalid

app = typer.Typer()
heartbeats = typer.Typer(help="Wake an agent regularly, to see whether anything needs it.")
app.add_typer(heartbeats, name="heartbeat")

BEAT = "What a beat may use"


@heartbeats.command("set")
def set_heartbeat(
    name: Name = "main",
    enabled: Annotated[bool | None, option("--on/--off", "Turn it on or off.")] = None,
    every: Annotated[str | None, option("--every INTERVAL", "At first, 30m.")] = None,
    active_hours: Annotated[
        str | None, option("--active-hours HOURS", "Such as 08:00-22:00, or none for all day.")
    ] = None,
    skip_settled: Annotated[
        bool | None,
        option("--skip-settled/--no-skip-settled", "Skip beats while the agent is settled."),
    ] = None,
    checklist: Annotated[
        str | None, option("--checklist TEXT", "Replace HEARTBEAT.md with this, or with @FILE.")
    ] = None,
    channels: Annotated[
        list[str] | None, option("--notify CHANNEL", "Where its messages go, or none.")
    ] = None,
    tools: Annotated[
        list[str] | None, option("--tools TOOLS", "Tools beyond its home, or none.", BEAT)
    ] = None,
    model: Annotated[
        str | None, option("--model MODEL", "A model for beats, or none for the agent's.", BEAT)
    ] = None,
    gate: Annotated[
        str | None,
        option("--gate SCRIPT", "Bash, or @FILE, that looks outside for the agent; or none.", BEAT),
    ] = None,
    when: Annotated[
        str | None, option("--gate-when WHEN", "Wake on any output, or when it changed.", BEAT)
    ] = None,
    as_json: Json = False,
) -> None:
    """Set an agent's heartbeat. The first time, this also turns it on.

    Examples:
      hourhand heartbeat set main --every 30m --active-hours 08:00-22:00
      hourhand heartbeat set main --checklist @HEARTBEAT.md --notify phone
      hourhand heartbeat set main --off
    """
    client, path = connect(), agent_path(name)
    text = None if checklist is None else text_or_file(checklist, "checklist")
    action = given(tools=split(tools)) | clearable(model=model) | _gate(gate, when)
    of_task = given(channels=split(channels), action=action or None)
    settings = given(enabled=enabled, every=every, skip_settled=skip_settled)
    settings |= clearable(active_hours=active_hours)
    task_id = client.request("GET", path)["heartbeat"]["task_id"]
    if not task_id and enabled is False and of_task:
        raise Invalid("This heartbeat has never been on. Set it up without --off first.")
    if task_id and of_task:
        client.request("PATCH", f"/tasks/{task_id}", of_task)
    opening = {} if task_id else {"enabled": True}
    agent = client.request("PATCH", path, {"heartbeat": opening | settings})
    if of_task and not task_id:
        _equip_new(agent["heartbeat"]["task_id"], of_task)
    if text is not None:
        client.request("PUT", f"{path}/checklist", {"text": text})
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


def _equip_new(task_id: str, changes: dict[str, Any]) -> None:
    """If its gate is refused, say, a heartbeat must not be left beating without it."""
    try:
        connect().request("PATCH", f"/tasks/{task_id}", changes)
    except HourhandError:
        connect().request("DELETE", f"/tasks/{task_id}")
        raise


def _gate(source: str | None, wakes: str | None) -> dict[str, Any]:
    if clearable(gate=source) == {"gate": None}:
        return {"gate": None}
    gate = given(source=source and text_or_file(source, "gate"), when=wakes)
    return {"gate": gate} if gate else {}
