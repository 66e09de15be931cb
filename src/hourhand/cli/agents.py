"""`hourhand agent`."""

from typing import Annotated, Any

import typer

from hourhand.cli.agent_view import Name, agent_path, beating, show_agent
from hourhand.cli.common import Json, Limit, Yes, confirm, connect, option, show_page
from hourhand.cli.flags import Document, Flag, require_changes, with_flags
from hourhand.cli.output import Cell, say
from hourhand.cli.task_flags import MODEL, THINKING

app = typer.Typer()
agents = typer.Typer(help="Add, change and stop agents.")
app.add_typer(agents, name="agent")

SETTINGS = [
    Flag("--backend NAME", "backend", "builtin, claude, codex, gemini, opencode or a saved one."),
    MODEL,
    THINKING,
    Flag("--instructions TEXT", "instructions", "Sent on every turn. Or @FILE.", "text"),
    Flag("--scheduling/--no-scheduling", "scheduling", "Whether it may create tasks.", "switch"),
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
@with_flags(SETTINGS)
def add(fields: Document, name: Name, as_json: Json = False) -> None:
    """Add an agent, with a home folder of its own.

    Examples:
        hourhand agent add coder --backend claude
        hourhand agent add helpdesk --instructions @helpdesk.md --no-scheduling
    """
    show_agent(connect().request("POST", "/agents", {"name": name, **fields}), as_json)


@agents.command("set")
@with_flags(SETTINGS, clearable=True)
def change(fields: Document, name: Name, as_json: Json = False) -> None:
    """Change an agent. What you leave out stays.

    Examples:
        hourhand agent set main --instructions "Answer in Japanese."
        hourhand agent set main --clear model
    """
    require_changes(fields)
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
