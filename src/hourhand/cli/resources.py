"""`secret`, `project`, `cli-agent` and `mcp-server`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from hourhand.cli.common import connect, given, option, read_secret
from hourhand.cli.formats import relative
from hourhand.cli.output import hint
from hourhand.cli.shelf import Item, NewName, Node, Replace, Shared, Shelf, sharing
from hourhand.errors import Invalid

app = typer.Typer()
secrets = Shelf(app, "secret", "/secrets", "secret", "Values that are encrypted and never shown.")
projects = Shelf(app, "project", "/projects", "project", "Named folders for agents to work in.")
cli_agents = Shelf(
    app,
    "cli-agent",
    "/cli-agents",
    "CLI agent",
    "Programs that speak the Agent Client Protocol. An admin can use claude, codex, gemini and "
    "opencode without saving them.",
)
mcp_servers = Shelf(
    app, "mcp-server", "/mcp-servers", "MCP server", "MCP servers that tasks can be granted."
)

Command = Annotated[
    list[str] | None, typer.Argument(metavar="COMMAND", help="What starts it, after --.")
]
Environment = Annotated[
    list[str] | None,
    option("--env NAME[=VALUE]", "A variable for it, encrypted. With no value, this shell's."),
]


def _command(item: Item) -> str:
    return shlex.join(item["command"]) or item["label"]


secrets.add_list({"Saved": lambda item: relative(item["created_at"])}, "set NAME")
projects.add_list(
    {"Folder": lambda item: item["path"], "Node": lambda item: item["node"], "Shared": sharing},
    "add NAME FOLDER",
)
cli_agents.add_list(
    {"Command": _command, "Node": lambda item: item["node"], "Shared": sharing},
    "add NAME -- COMMAND",
)
mcp_servers.add_list({"Command or host": _command, "Shared": sharing}, "add NAME -- COMMAND")


@secrets.app.command("set")
def set_secret(
    name: Annotated[str, secrets.argument("The environment variable that it becomes.")],
    from_env: Annotated[bool, option("--from-env", "Take the value that this shell has.")] = False,
) -> None:
    """Save or replace a secret, from a hidden prompt or standard input.

    Examples:
        hourhand secret set GITHUB_TOKEN
        gh auth token | hourhand secret set GITHUB_TOKEN
    """
    connect()
    value = _from_shell(name, "--from-env") if from_env else read_secret("Value")
    saved = secrets.save({"name": name, "value": value}, replace=True)
    hint(f"A task gets it with --secret {saved['name']}.")


@projects.app.command("add")
def add_project(
    name: NewName,
    path: Annotated[str, typer.Argument(metavar="FOLDER", help="On the server's machine.")],
    node: Node = None,
    shared: Shared = False,
    replace: Replace = False,
) -> None:
    """Name a folder. The files tool of a task in that project cannot leave it.

    Examples:
        hourhand project add website ~/code/website
    """
    folder = str(Path(path).absolute())
    projects.save(given(name=name, path=folder, node=node, shared=shared), replace)


@cli_agents.app.command("add")
def add_cli_agent(
    name: NewName,
    command: Command = None,
    env: Environment = None,
    node: Node = None,
    shared: Shared = False,
    replace: Replace = False,
) -> None:
    """Save a CLI agent. One with a preset's name needs no command.

    Examples:
        hourhand cli-agent add claude --env ANTHROPIC_API_KEY --shared
        hourhand cli-agent add goose -- goose acp
    """
    spec = given(name=name, command=command, env=_variables(env, "--env"), node=node, shared=shared)
    cli_agents.save(spec, replace)


@mcp_servers.app.command("add")
def add_mcp_server(
    name: NewName,
    command: Command = None,
    env: Environment = None,
    url: Annotated[str | None, option("--url URL", "A server to call, with no command.")] = None,
    headers: Annotated[
        list[str] | None,
        option("--header NAME[=VALUE]", "A header for it, encrypted. With no value, it asks."),
    ] = None,
    shared: Shared = False,
    replace: Replace = False,
) -> None:
    """Save an MCP server: a command to start, or a URL to call.

    Examples:
        hourhand mcp-server add github --env GITHUB_TOKEN -- github-mcp-server stdio
        hourhand mcp-server add docs --url https://mcp.example.com/mcp --header Authorization
    """
    spec = given(name=name, command=command, url=url, shared=shared)
    spec |= {"env": _variables(env, "--env"), "headers": _variables(headers, "--header")}
    saved = mcp_servers.save(spec, replace)
    hint(f"A task gets it with --mcp-server {saved['name']}.")


def _variables(pairs: list[str] | None, flag: str) -> dict[str, str]:
    values = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            value = _from_shell(name, flag) if flag == "--env" else read_secret(name)
        values[name] = value
    return values


def _from_shell(name: str, flag: str) -> str:
    if name not in os.environ:
        raise Invalid(f"{name} is not set in this shell.", field=flag)
    return os.environ[name]


for _shelf in (secrets, projects, cli_agents, mcp_servers):
    _shelf.add_rm()
