"""Finding what a person named."""

from itertools import chain

from hourhand.cli.common import connect
from hourhand.cli.formats import listed
from hourhand.client.shapes import Chat, Task
from hourhand.errors import Conflict, Invalid, NotFound

CHATS_SEARCHED = 1000


def find_task(name: str) -> Task:
    try:
        return connect().task(name)
    except NotFound as error:
        raise NotFound(f"{error.message} `hourhand list` shows your tasks.") from error
    except Invalid as error:
        raise Invalid(error.message, field="TASK") from error


def find_chat(name: str, field: str | None = None) -> Chat:
    """By id or title. Runs open many chats of one title, so a pinned one comes first."""
    client, title = connect(), name.strip().casefold()
    if title.isdecimal():
        return client.chat(title)
    recent = chain(client.chats(CHATS_SEARCHED), client.chats(CHATS_SEARCHED, archived=True))
    for chats in (client.chats(pinned=True), recent):
        found = [chat for chat in chats if (chat["title"] or "").casefold() == title]
        if len(found) > 1:
            ids = listed(chat["id"] for chat in found[:10])
            raise Conflict(f"Several chats are titled {name}. Use an id: {ids}.", field=field)
        if found:
            return found[0]
    raise NotFound(f"There is no chat titled {name}. `hourhand chat list` shows them.", field=field)
