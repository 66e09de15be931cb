"""`hourhand agent` and `hourhand heartbeat`."""

from typing import Annotated, Any

import typer

from hourhand.cli.common import (
    Json,
    Limit,
    Yes,
    confirm,
    connect,
    given,
    names_at,
    option,
    show_page,
    split,
    text_or_file,
)
from hourhand.cli.formats import listed, relative, state, when
from hourhand.cli.output import Cell, details, hint, joined, print_json, say, write
from hourhand.client import segment
from hourhand.errors import HourhandError, Invalid

app = typer.Typer()
agents = typer.Typer(help="Add, change and stop agents.")
heartbeats = typer.Typer(help="Wake an agent regularly, to see whether anything needs it.")
app.add_typer(agents, name="agent")
app.add_typer(heartbeats, name="heartbeat")

BEAT = "What a beat may use"

Name = Annotated[
    str,
    typer.Argument(metavar="AGENT", help="An agent's name.", autocompletion=names_at("/agents")),
]
Backend = Annotated[
    str | None, option("--backend NAME", "builtin, claude, codex, gemini, opencode or a saved one.")
]
Model = Annotated[str | None, option("--model MODEL", "Its model, or none for your default.")]
Thinking = Annotated[str | None, option("--thinking LEVEL", "How hard it thinks, or none.")]
Instructions = Annotated[str | None, option("--instructions TEXT", "Its instructions, or @FILE.")]
Scheduling = Annotated[
    bool | None, option("--scheduling/--no-scheduling", "Whether it may create tasks.")
]


@agents.command("list")
def list_agents(limit: Limit = 50, as_json: Json = False) -> None:
    """List your agents.

    Examples:
      hourhand agent list
    """

    def row(agent: Any) -> list[Cell | None]:
        name = agent["name"] + (" (stopped)" if agent["stopped"] else "")
        return [name, agent["backend"], agent["model"] or "default", _beating(agent["heartbeat"])]

    headings = ("name", "backend", "model", "heartbeat")
    show_page(connect().page("/agents", limit), as_json, headings, row, "No agents.")


@agents.command()
def show(name: Name = "main", as_json: Json = False) -> None:
    """Show an agent, with its home folder and its heartbeat.

    Examples:
      hourhand agent show main
    """
    _show(connect().request("GET", _path(name)), as_json)


@agents.command()
def add(
    name: Name,
    backend: Backend = None,
    model: Model = None,
    thinking: Thinking = None,
    instructions: Instructions = None,
    scheduling: Scheduling = None,
    as_json: Json = False,
) -> None:
    """Add an agent, with a home folder of its own.

    Examples:
      hourhand agent add coder --backend claude
      hourhand agent add helpdesk --instructions @helpdesk.md --no-scheduling
    """
    fields = _fields(backend, model, thinking, instructions, scheduling)
    _show(connect().request("POST", "/agents", {"name": name, **given(**fields)}), as_json)


@agents.command()
def edit(
    name: Name,
    backend: Backend = None,
    model: Model = None,
    thinking: Thinking = None,
    instructions: Instructions = None,
    scheduling: Scheduling = None,
    as_json: Json = False,
) -> None:
    """Change an agent. What you leave out stays.

    Examples:
      hourhand agent edit main --instructions "Answer in Japanese."
    """
    fields = _fields(backend, model, thinking, instructions, scheduling)
    _show(connect().request("PATCH", _path(name), fields), as_json)


@agents.command()
def stop(name: Name) -> None:
    """Skip an agent's runs and beats until it is started.

    Examples:
      hourhand agent stop main
    """
    agent = connect().request("PATCH", _path(name), {"stopped": True})
    say(f"Stopped {agent['name']}. Its runs and beats are skipped until you start it.")


@agents.command()
def start(name: Name) -> None:
    """Start a stopped agent.

    Examples:
      hourhand agent start main
    """
    say(f"Started {connect().request('PATCH', _path(name), {'stopped': False})['name']}.")


@agents.command()
def rm(
    name: Name,
    force: Annotated[bool, option("--force", "Delete its tasks too.")] = False,
    yes: Yes = False,
) -> None:
    """Delete an agent. Its home folder and its chats stay.

    Examples:
      hourhand agent rm coder
    """
    agent = connect().request("GET", _path(name))
    confirm(f"Delete the agent {agent['name']}?", yes)
    connect().request("DELETE", _path(name), force=force)
    say(f"Deleted {agent['name']}. Its home is still at {agent['home']}.")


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
    client, path = connect(), _path(name)
    text = None if checklist is None else text_or_file(checklist, "checklist")
    action = given(tools=split(tools)) | _clearable(model=model) | _gate(gate, when)
    of_task = given(channels=split(channels), action=action or None)
    settings = given(enabled=enabled, every=every, skip_settled=skip_settled)
    settings |= _clearable(active_hours=active_hours)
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
    _show(agent, as_json)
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
        found = connect().request("POST", f"{_path(name)}/settle", given(next=next, note=note))
    elif next or note:
        raise Invalid("--next and --note belong to a declaration. Add --settled.")
    else:
        found = connect().request("GET", f"{_path(name)}/check")
    if as_json:
        print_json(found)
        return
    write(found["text"] + "\n")
    if found["settled"]:
        hint("The agent is settled until something changes, for 6 hours at most.")
    elif settled:
        hint("That does not hold: something is waiting for the agent, so its next beat goes out.")


def _path(name: str) -> str:
    return f"/agents/{segment(name)}"


def _equip_new(task_id: str, changes: dict[str, Any]) -> None:
    """If its gate is refused, say, a heartbeat must not be left beating without it."""
    try:
        connect().request("PATCH", f"/tasks/{task_id}", changes)
    except HourhandError:
        connect().request("DELETE", f"/tasks/{task_id}")
        raise


def _clearable(**options: str | None) -> dict[str, str | None]:
    """The options that were set, with `none` as null."""
    return {
        name: None if value.strip().lower() == "none" else value
        for name, value in given(**options).items()
    }


def _fields(
    backend: str | None,
    model: str | None,
    thinking: str | None,
    instructions: str | None,
    scheduling: bool | None,
) -> dict[str, Any]:
    text = instructions and text_or_file(instructions, "instructions")
    chosen = given(backend=backend, instructions=text, scheduling=scheduling)
    return chosen | _clearable(model=model, thinking=thinking)


def _gate(source: str | None, wakes: str | None) -> dict[str, Any]:
    if _clearable(gate=source) == {"gate": None}:
        return {"gate": None}
    gate = given(source=source and text_or_file(source, "gate"), when=wakes)
    return {"gate": gate} if gate else {}


def _beating(beat: Any) -> Cell:
    if not beat["enabled"]:
        return joined(state("off"), f": {beat['state_reason']}" if beat["state_reason"] else "")
    facts = [f"every {beat['every']}" if beat["every"] else None, beat["active_hours"]]
    return joined(state("on"), *(f", {fact}" for fact in facts if fact))


def _show(agent: Any, as_json: bool) -> None:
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
            ("Heartbeat", _beating(beat)),
            ("Next beat", due and f"{when(due, task['timezone'])} ({relative(due)})"),
            ("Settled beats", task and ("skipped" if beat["skip_settled"] else "sent anyway")),
            ("Beat's model", task and task["action"]["model"]),
            ("Beat's tools", task and listed(task["action"]["tools"], "its home only")),
            ("Gate", task and (task["action"]["gate"] or {}).get("source")),
            ("Notifies", task and listed(task["channels"], "its chat only")),
            ("History", task and f"hourhand runs {task_id}"),
        ]
    )
