"""`preferences` and `policy`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from hourhand.cli.common import Json, connect, option
from hourhand.cli.flags import Document, Flag, require_changes, with_flags
from hourhand.cli.formats import limits, listed
from hourhand.cli.output import details, print_json, styled

app = typer.Typer()
preferences = typer.Typer(help="Your zone, language and defaults.")
policy = typer.Typer(help="What a workspace allows. Only an admin can change it.")
app.add_typer(preferences, name="preferences")
app.add_typer(policy, name="policy")

Workspace = Annotated[str | None, option("--workspace NAME", "Default: yours.")]

PREFERENCES = [
    Flag("--tz ZONE", "timezone", "The zone of new tasks, quiet hours and budget days."),
    Flag("--language CODE", "language", "For the web app and messages: en, ja, zh-CN or zh-TW."),
    Flag("--model MODEL", "model", "For tasks and chats that name none.", names="/models"),
    Flag("--notify CHANNELS", "channels", "For new tasks' results.", "list", names="/channels"),
    Flag(
        "--notify-failure CHANNELS", "failure_channels", "For failures.", "list", names="/channels"
    ),
]
POLICY = [
    Flag("--max-active-tasks N", "max_active_tasks", "For each member."),
    Flag("--max-timeout DURATION", "max_timeout", "The longest timeout of a task."),
    Flag(
        "--min-agent-interval DURATION",
        "min_agent_interval",
        "For agent tasks, heartbeats and whatever an agent creates.",
    ),
    Flag("--min-admin-interval DURATION", "min_admin_interval", "For admins' other tasks."),
    Flag("--min-member-interval DURATION", "min_member_interval", "For members' other tasks."),
    Flag("--tools TOOLS", "tools", "The most that may be granted, or none.", "list"),
    Flag(
        "--web-private-addresses/--no-web-private-addresses",
        "web_private_addresses",
        "Let the web tool reach private addresses.",
        "switch",
    ),
    Flag("--default-model MODEL", "default_model", "For users who have chosen none."),
]


@preferences.command("show")
def show_preferences(as_json: Json = False) -> None:
    """Show your preferences.

    Examples:
        hourhand preferences
    """
    _show(connect().me()["preferences"], PREFERENCES, as_json)


@preferences.command("set")
@with_flags(PREFERENCES, clearable=True)
def set_preferences(fields: Document, as_json: Json = False) -> None:
    """Change your preferences. Existing tasks keep their zone and channels.

    Examples:
        hourhand preferences set --tz Asia/Tokyo --language ja
    """
    require_changes(fields)
    user = connect().request("PATCH", "/me/preferences", fields)
    _show(user["preferences"], PREFERENCES, as_json)


@policy.command("show")
def show_policy(workspace: Workspace = None, as_json: Json = False) -> None:
    """Show a workspace's policy.

    Examples:
        hourhand policy
    """
    _show(connect().request("GET", "/policy", workspace=workspace), POLICY, as_json)


@policy.command("set")
@with_flags(POLICY, clearable=True)
def set_policy(fields: Document, workspace: Workspace = None, as_json: Json = False) -> None:
    """Change a workspace's policy. `hourhand budget set --workspace` sets its budget.

    Examples:
        hourhand policy set --min-agent-interval 1m
        hourhand policy set --workspace interns --tools web,memory --max-active-tasks 20
    """
    require_changes(fields)
    _show(connect().request("PATCH", "/policy", fields, workspace=workspace), POLICY, as_json)


def _show(saved: Mapping[str, Any], flags: Sequence[Flag], as_json: bool) -> None:
    """Each value beside the name of the option that sets it."""
    if as_json:
        print_json(saved)
        return
    unset = styled("not set", "dim")
    rows = [(flag.name[2:], _worded(saved[flag.path or ""]) or unset) for flag in flags]
    details([*rows, ("budget", limits(saved.get("budget")))])


def _worded(value: object) -> str:
    if isinstance(value, list):
        return listed(value, "none")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
