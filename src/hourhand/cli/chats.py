"""`chat`."""

from typing import Annotated

import typer

from hourhand.cli.common import (
    Json,
    Limit,
    Yes,
    confirm,
    connect,
    names_at,
    option,
    show_page,
    text_or_file,
)
from hourhand.cli.flags import Document, require_changes, with_flags
from hourhand.cli.formats import listed, relative
from hourhand.cli.lookup import find_chat
from hourhand.cli.output import Cell, hint, print_json, say, styled
from hourhand.cli.talking import converse, exchange, show_message
from hourhand.cli.task_flags import AGENT, EQUIPMENT, SECRETS
from hourhand.client.shapes import Chat

app = typer.Typer()
chats = typer.Typer(help="Talk to an agent. With no command, start a conversation.")
app.add_typer(chats, name="chat")

_TITLES = names_at("/chats", "title")
ChatName = Annotated[
    str, typer.Argument(metavar="CHAT", help="A chat's title or id.", autocompletion=_TITLES)
]
SETTINGS = [*EQUIPMENT, SECRETS]


@chats.command("open")
@with_flags([AGENT, *SETTINGS])
def open_chat(
    fields: Document,
    chat: Annotated[
        str | None,
        typer.Argument(metavar="CHAT", help="Default: a new chat.", autocompletion=_TITLES),
    ] = None,
) -> None:
    """Talk in a new chat, or go on with one.

    Replies stream in. You are asked before a tool acts beyond its grants, and before a task is
    created, changed or deleted.

    Examples:
        hourhand chat
        hourhand chat --tools web,files --project website
        hourhand chat Journal
    """
    converse(None if chat is None else _with_changes(chat, fields), fields)


@chats.command()
@with_flags([AGENT, *SETTINGS])
def send(
    fields: Document,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The message, @FILE or @-.")],
    chat: Annotated[
        str | None, option("--chat CHAT", "Default: a new chat.", autocompletion=_TITLES)
    ] = None,
    as_json: Json = False,
) -> None:
    """Send one message and print the reply. The exit code is 1 if the turn fails.

    Examples:
        hourhand chat send "What is scheduled for tomorrow?"
        git diff | hourhand chat send @- --chat Reviews
    """
    client, message = connect(), text_or_file(text, "text")
    found = client.create_chat(**fields) if chat is None else _with_changes(chat, fields)
    if as_json:
        run = client.wait(client.send_message(found["id"], message)["run_id"] or "")
        print_json(run)
    else:
        run = exchange(found, message)
        if chat is None:
            hint(f"Go on with `hourhand chat {found['id']}`.")
    raise typer.Exit(0 if run["status"] == "succeeded" else 1)


@chats.command("list")
def list_chats(
    pinned: Annotated[bool, option("--pinned", "Only pinned chats.")] = False,
    archived: Annotated[bool, option("--archived", "Archived chats instead.")] = False,
    agent: Annotated[str | None, option("--agent NAME", "Only this agent's.")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """List chats, the latest first. A dot marks the unread.

    Examples:
        hourhand chat list --pinned
    """
    page = connect().page("/chats", limit, pinned=pinned or None, archived=archived, agent=agent)
    headings = ["ID", "", "Title", "Agent", "Updated", "Notes"]
    show_page(page, as_json, headings, _row, "No chats. Start one with `hourhand chat`.")


def _row(chat: Chat) -> list[Cell]:
    notes = {
        "pinned": chat["pinned"],
        "heartbeat": chat["standing"],
        "scheduled": chat["task_id"],
        "working": chat["busy"],
    }
    return [
        chat["id"],
        styled("●" * chat["unread"], "cyan"),
        chat["title"] or "Untitled",
        chat["agent"],
        relative(chat["updated_at"]),
        listed(note for note, applies in notes.items() if applies),
    ]


@chats.command()
@with_flags([AGENT, *SETTINGS])
def new(
    fields: Document,
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What to call it.")],
    pinned: Annotated[bool, option("--pin", "Pin it, so that tasks can work in it.")] = False,
    as_json: Json = False,
) -> None:
    """Make a chat without talking in it.

    Examples:
        hourhand chat new Journal --pin --thinking high
        hourhand add Evening --daily --time 21:00 --chat Journal --prompt "Sum up the day"
    """
    chat = connect().create_chat(title=title, pinned=pinned, **fields)
    if as_json:
        print_json(chat)
    else:
        _tell("Made", chat)


@chats.command()
def show(chat: ChatName, limit: Limit = 50, as_json: Json = False) -> None:
    """Print the end of a chat's transcript, and mark it read.

    Examples:
        hourhand chat show Journal -n 200
    """
    found = find_chat(chat)
    page = connect().page(f"/chats/{found['id']}/messages", limit)
    if as_json:
        print_json(page)
        return
    if page["next_cursor"]:
        hint("Raise --limit to see earlier messages.")
    for message in reversed(page["items"]):
        show_message(message)
    if not page["items"]:
        say(f"No messages yet. Talk in it with `hourhand chat {found['id']}`.")
    if found["unread"]:
        connect().update_chat(found["id"], {"unread": False})


@chats.command("set")
@with_flags(SETTINGS, clearable=True)
def change(fields: Document, chat: ChatName) -> None:
    """Change a chat's model or tools.

    Examples:
        hourhand chat set Journal --tools memory --clear thinking
    """
    require_changes(fields)
    _tell("Changed", _with_changes(chat, fields))


@chats.command()
def rename(
    chat: ChatName, title: Annotated[str, typer.Argument(metavar="TITLE", help="The new title.")]
) -> None:
    """Give a chat another title.

    Examples:
        hourhand chat rename 12 "Trip to Kyoto"
    """
    _tell("Renamed", _with_changes(chat, {"title": title}))


@chats.command()
def pin(chat: ChatName, undo: Annotated[bool, option("--undo", "Unpin it.")] = False) -> None:
    """Pin a chat, so that tasks can work in it.

    Examples:
        hourhand chat pin 12
    """
    _tell("Unpinned" if undo else "Pinned", _with_changes(chat, {"pinned": not undo}))


@chats.command()
def archive(chat: ChatName, undo: Annotated[bool, option("--undo", "Restore it.")] = False) -> None:
    """Archive a chat. Its tasks are disabled, and its runs hidden.

    Examples:
        hourhand chat archive 12
    """
    _tell("Restored" if undo else "Archived", _with_changes(chat, {"archived": not undo}))


@chats.command()
def rm(chat: ChatName, yes: Yes = False) -> None:
    """Delete a chat and its transcript. Its tasks are disabled.

    Examples:
        hourhand chat rm 12
    """
    found = find_chat(chat)
    confirm(f"Delete {found['title'] or 'the chat'} and its transcript?", yes)
    connect().request("DELETE", f"/chats/{found['id']}")
    _tell("Deleted", found)


def _with_changes(name: str, changes: Document) -> Chat:
    chat = find_chat(name)
    return connect().update_chat(chat["id"], changes) if changes else chat


def _tell(verb: str, chat: Chat) -> None:
    say(f"{verb} ", styled(chat["title"] or "Untitled", "bold"), f" (chat {chat['id']}).")
