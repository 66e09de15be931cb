"""`status`, `open` and `scheduling`."""

import os
import sys
from typing import Annotated, Literal

import typer

from hourhand.cli.common import Json, connect, option
from hourhand.cli.formats import counted, listed, state
from hourhand.cli.output import Cell, details, hint, print_json, say, styled
from hourhand.client.shapes import Overview

app = typer.Typer()

UNREAD_COUNTED = 100


@app.command()
def status(as_json: Json = False) -> None:
    """Show whether tasks are firing, and what needs you. The exit code is 1 if it is stalled.

    Examples:
        hourhand status
    """
    overview = connect().status()
    if as_json:
        print_json(overview)
    else:
        say(f"Hourhand {overview['version']} at {connect().url}")
        details(_rows(overview), indent=2)
    raise typer.Exit(1 if overview["problem"] else 0)


def _rows(overview: Overview) -> list[tuple[str, Cell | None]]:
    user, unread, unsent = overview["user"], overview["unread"], overview["undelivered"]
    off = styled("off: turn it on with `hourhand scheduling on`", "yellow")
    stalled = overview["problem"] and styled(f"stalled: {overview['problem']}", "red")
    lost = styled(f"{counted(unsent, 'message')}: see `hourhand runs --undelivered`", "yellow")
    nodes = counted(overview["nodes"], "node")
    return [
        ("Scheduling", stalled or (state("on") if overview["scheduling"] else off)),
        ("Tasks", _counts(overview["tasks"]) or "none: create one with `hourhand add`"),
        ("Runs", _counts(overview["runs"]) or "none in progress"),
        ("Inbox", f"{unread}{'+' * (unread >= UNREAD_COUNTED)} unread"),
        ("Undelivered", lost if unsent else None),
        ("Model", overview["default_model"] or "none: add one with `hourhand model add`"),
        ("Database", f"PostgreSQL, {nodes}" if overview["database"] != "sqlite" else None),
        ("You", f"{user['name']} ({user['role']})" if overview["team"] else None),
    ]


def _counts(by_state: dict[str, int]) -> str:
    return listed(f"{count:,} {name}" for name, count in by_state.items() if count)


@app.command("open")
def open_web_app(
    only_print: Annotated[bool, option("--print", "Only print the link.")] = False,
) -> None:
    """Open the web app with a link that signs you in once.

    Examples:
        hourhand open
    """
    link = connect().request("POST", "/me/sign-in-link")["url"]
    say(link)
    # A text browser would take over the terminal, and use the link up.
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if only_print or not (desktop and sys.stdout.isatty()):
        hint("Open this link in a browser. It works once.")
    else:
        typer.launch(link)


@app.command()
def scheduling(
    switch: Annotated[
        Literal["on", "off"] | None,
        typer.Argument(metavar="on|off", help="Leave it out to see which it is."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn all scheduling on or off, for every user. Time off counts as downtime.

    Examples:
        hourhand scheduling off
    """
    if switch:
        connect().request("PUT", "/scheduling", {"enabled": switch == "on"})
    enabled = connect().status()["scheduling"]
    if as_json:
        print_json({"enabled": enabled})
    else:
        say("Scheduling is ", state("on" if enabled else "off"), ".")
