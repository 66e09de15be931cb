"""`channel`."""

from typing import Annotated

import typer

from hourhand.cli.common import Json, connect, given, names_at, option, read_secret, split
from hourhand.cli.flags import Document, Flag, require_changes, with_flags
from hourhand.cli.formats import listed
from hourhand.cli.output import hint, print_json, say
from hourhand.cli.shelf import Item, NewName, Replace, Shelf, report_trial

app = typer.Typer()
channels = Shelf(
    app, "channel", "/channels", "channel", "Where results go. inbox and desktop are built in."
)

QUIET_HOURS = Flag("--quiet-hours RANGE", "quiet_hours", "Hold messages in these: 22:00-07:00.")
NEW_URL = Flag("--url URL", "url", "A new URL. @- reads it from standard input.", "text")

channels.add_list(
    {"Goes to": lambda item: item["label"], "Quiet hours": lambda item: item["quiet_hours"]},
    "add phone ntfys://ntfy.sh/YOUR-TOPIC",
)


@channels.app.command()
@with_flags([QUIET_HOURS])
def add(
    fields: Document,
    name: NewName,
    url: Annotated[
        str | None,
        typer.Argument(metavar="URL", help="Leave it out to type it unseen, or to pipe it in."),
    ] = None,
    default: Annotated[bool, option("--default", "Send new tasks' results here too.")] = False,
    replace: Replace = False,
) -> None:
    """Save a channel: an http(s) URL for a signed webhook, or any Apprise URL.

    The URL is a credential. It is stored encrypted and never shown again.

    Examples:
        hourhand channel add phone ntfys://ntfy.sh/my-topic --default
        hourhand channel add team --quiet-hours 22:00-07:00
    """
    client = connect()
    saved = channels.save(fields | given(name=name, url=url or read_secret("URL")), replace)
    _show_signing_secret(saved)
    if default:
        chosen = [*client.me()["preferences"]["channels"], saved["name"]]
        client.request("PATCH", "/me/preferences", {"channels": chosen})
    hint(f"Try it with `hourhand channel test {saved['name']}`.")


@channels.app.command("set")
@with_flags([QUIET_HOURS, NEW_URL], clearable=True)
def change(fields: Document, name: Annotated[str, channels.argument()]) -> None:
    """Change a channel's quiet hours or URL.

    Examples:
        hourhand channel set phone --quiet-hours 22:00-07:00
        hourhand channel set phone --clear quiet-hours
    """
    require_changes(fields)
    saved = connect().request("PATCH", channels.path_of(name), fields)
    quiet = saved["quiet_hours"] or "none"
    say(f"Changed the channel {saved['name']} ({saved['label']}). Quiet hours: {quiet}.")
    _show_signing_secret(saved)


def _show_signing_secret(saved: Item) -> None:
    if secret := saved.get("signing_secret"):
        say(f"Its signing secret, shown only now: {secret}")


@channels.app.command("test")
def try_channel(name: Annotated[str, channels.argument()], as_json: Json = False) -> None:
    """Send a test message now.

    Examples:
        hourhand channel test phone
    """
    trial = connect().request("POST", f"{channels.path_of(name)}/test")
    report_trial(trial, f"A test message was sent to {name}.", as_json)


@channels.app.command("default")
def set_default(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME", help="Channels, or none.", autocompletion=names_at("/channels")
        ),
    ] = None,
    failures: Annotated[bool, option("--failures", "Set where failures go instead.")] = False,
    as_json: Json = False,
) -> None:
    """Show or set the channels that new tasks send to.

    Examples:
        hourhand channel default phone
        hourhand channel default --failures phone team
    """
    if names:
        changes = {"failure_channels" if failures else "channels": split(names)}
        connect().request("PATCH", "/me/preferences", changes)
    chosen = connect().me()["preferences"]
    if as_json:
        print_json(chosen)
        return
    say(f"New tasks' results go to: {listed(chosen['channels'], 'no channel')}.")
    say(f"Failures go to: {listed(chosen['failure_channels'], 'the channels of their task')}.")


channels.add_rm()
