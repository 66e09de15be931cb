"""`hourhand agent`."""

from typing import Annotated, Any

import typer

from hourhand.cli.agent_view import Name, agent_path, beating, clearable, show_agent
from hourhand.cli.common import (
    Json,
    Limit,
    Yes,
    confirm,
    connect,
    given,
    option,
    show_page,
    text_or_file,
)
from hourhand.cli.output import Cell, say

app = typer.Typer()
agents = typer.Typer(help="Add, change and stop agents.")
app.add_typer(agents, name="agent")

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
        return [name, agent["backend"], agent["model"] or "default", beating(agent["heartbeat"])]

    headings = ("name", "backend", "model", "heartbeat")
    show_page(connect().page("/agents", limit), as_json, headings, row, "No agents.")


@agents.command()
def show(name: Name = "main", as_json: Json = False) -> None:
    """Show an agent, with its home folder and its heartbeat.

    Examples:
      hourhand agent show main
    """
    show_agent(connect().request("GET", agent_path(name)), as_json)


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
    show_agent(connect().request("POST", "/agents", {"name": name, **given(**fields)}), as_json)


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
    show_agent(connect().request("PATCH", agent_path(name), fields), as_json)


@agents.command()
def stop(name: Name) -> None:
    """Skip an agent's runs and beats until it is started.

    Examples:
      hourhand agent stop main
    """
    agent = connect().request("PATCH", agent_path(name), {"stopped": True})
    say(f"Stopped {agent['name']}. Its runs and beats are skipped until you start it.")


@agents.command()
def start(name: Name) -> None:
    """Start a stopped agent.

    Examples:
      hourhand agent start main
    """
    say(f"Started {connect().request('PATCH', agent_path(name), {'stopped': False})['name']}.")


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
    agent = connect().request("GET", agent_path(name))
    confirm(f"Delete the agent {agent['name']}?", yes)
    connect().request("DELETE", agent_path(name), force=force)
    say(f"Deleted {agent['name']}. Its home is still at {agent['home']}.")


def _fields(
    backend: str | None,
    model: str | None,
    thinking: str | None,
    instructions: str | None,
    scheduling: bool | None,
) -> dict[str, Any]:
    text = instructions and text_or_file(instructions, "instructions")
    chosen = given(backend=backend, instructions=text, scheduling=scheduling)
    return chosen | clearable(model=model, thinking=thinking)
