"""`inbox`."""

from typing import Annotated

import typer

from hourhand.cli.common import Json, Limit, connect, option, show_page
from hourhand.cli.formats import gist, relative, state, when
from hourhand.cli.output import Cell, hint, joined, print_json, say, styled
from hourhand.client.shapes import InboxItem

app = typer.Typer()
inbox = typer.Typer(help="Reminders, results, failures and notices.")
app.add_typer(inbox, name="inbox")

Ids = Annotated[list[int], typer.Argument(metavar="ID", help="Items' ids.")]


@inbox.command("list")
def list_items(
    unread: Annotated[bool, option("--unread -u", "Only unread items.")] = False,
    everything: Annotated[bool, option("--all -a", "Those marked done too.")] = False,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """List items, newest first. A dot marks the unread.

    Examples:
        hourhand inbox
        hourhand inbox --unread
    """
    page = connect().page("/inbox", limit, unread=unread, done=None if everything else False)
    headings = ["ID", "", "When", "Kind", "Title", "Text"]
    show_page(page, as_json, headings, _row, "Nothing unread." if unread else "The inbox is empty.")


def _row(item: InboxItem) -> list[Cell]:
    mark = "✓" if item["done"] else "" if item["read"] else "●"
    back = f"(back {relative(item['remind_at'])}) " if item["remind_at"] else ""
    return [
        str(item["id"]),
        styled(mark, "cyan"),
        relative(item["updated_at"]),
        _kind(item),
        item["title"],
        joined(styled(back, "dim"), gist(item["text"])),
    ]


def _kind(item: InboxItem) -> Cell:
    return joined(state(item["kind"]), f" ×{item['count']}" if item["count"] > 1 else "")


@inbox.command()
def read(
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="ID", help="Default: the newest 20 unread.")
    ] = None,
    everything: Annotated[bool, option("--all -a", "Mark all read, without showing them.")] = False,
    as_json: Json = False,
) -> None:
    """Show items in full and mark them read.

    Examples:
        hourhand inbox read
        hourhand inbox read 7
    """
    client = connect()
    if everything:
        client.request("POST", "/inbox/read")
        hint("Marked all as read.")
        return
    chosen = ids or [int(item["id"]) for item in client.inbox(20, unread=True)][::-1]
    items = [client.request("POST", f"/inbox/{id}/read") for id in chosen]
    if as_json:
        print_json({"items": items, "next_cursor": None})
        return
    for item in items:
        source = f" · run {item['run_id']}" if item["run_id"] else ""
        facts = f" · {when(item['updated_at'])} · item {item['id']}{source}"
        say(styled(item["title"], "bold"), " · ", _kind(item), styled(facts, "dim"))
        say(item["text"].rstrip("\n"), "\n")
    if not items:
        say("Nothing unread.")


@inbox.command()
def done(ids: Ids) -> None:
    """Mark items done, so that they do not come back.

    Examples:
        hourhand inbox done 7 8
    """
    for id in ids:
        say("Done: ", connect().request("POST", f"/inbox/{id}/done")["title"])


@inbox.command()
def snooze(
    id: Annotated[int, typer.Argument(metavar="ID", help="An item's id.")],
    until: Annotated[
        list[str] | None, typer.Argument(metavar="TIME", help="Until when. Default: 10m.")
    ] = None,
) -> None:
    """Bring an item back later. A reminder is then sent again.

    Examples:
        hourhand inbox snooze 7 1h
        hourhand inbox snooze 7 tomorrow 9am
    """
    body = {"until": " ".join(until)} if until else None
    item = connect().request("POST", f"/inbox/{id}/snooze", body)
    say(f"{item['title']} comes back {when(item['remind_at'])} ({relative(item['remind_at'])}).")
