"""Talking in a chat: one message, or a whole conversation."""

import sys
from contextlib import suppress
from importlib import import_module

from hourhand.cli.common import connect
from hourhand.cli.conversation import Conversation, aside
from hourhand.cli.flags import Document
from hourhand.cli.formats import listed
from hourhand.cli.output import complain, end_line, hint, say, styled, warn
from hourhand.client.shapes import Chat, ChatMessage, Run
from hourhand.errors import Conflict, Invalid, Throttled, TooLarge

RECALLED_MESSAGES = 10
LEAVE = ("/exit", "/quit")


def show_message(message: ChatMessage) -> None:
    if message["role"] == "user":
        say(styled("> ", "bold"), message["text"], styled(" (queued)" * message["queued"], "dim"))
    elif message["role"] == "assistant":
        say(styled(message["text"], "dim" if message["quiet"] else ""), "\n")
    else:
        say(aside(message))


def exchange(chat: Chat, text: str) -> Run:
    """Send a message and show the turn that answers it. Ctrl-C stops the turn."""
    client = connect()
    sent = client.send_message(chat["id"], text)
    assert sent["run_id"]
    conversation = Conversation(seen=int(sent["id"]))
    if sent["queued"] and chat["busy"]:
        hint("The chat is busy. Your message is next in line.")
    try:
        run = conversation.follow(sent["run_id"])
    except KeyboardInterrupt:
        with suppress(Conflict):
            client.cancel_run(sent["run_id"])
        raise
    for warning in run["warnings"]:
        warn(warning)
    if run["status"] != "succeeded":
        complain(run["error"] or run["explanation"] or run["status"])
    for kind in ("question", "proposal"):
        conversation.put_asks(chat["id"], kind)
    for message in conversation.unseen(chat["id"], sent["created_at"]):
        show_message(message)
    client.update_chat(chat["id"], {"unread": False})
    return run


def converse(chat: Chat | None, new: Document) -> None:
    """With no chat, one is made for the first message, so that leaving at once leaves none."""
    if sys.stdin.isatty():
        # Importing it gives input() line editing and history.
        import_module("readline")
        hint("End a line with \\ to go on. Ctrl-C stops a reply, and Ctrl-D leaves.")
    if chat:
        _recall(chat)
    while (text := _next_message()) is not None:
        chat = connect().chat(chat["id"]) if chat else _introduced(connect().create_chat(**new))
        try:
            exchange(chat, text)
        except KeyboardInterrupt:
            end_line(always=True)
            hint("Stopped.")
        except (Invalid, Conflict, Throttled, TooLarge) as error:
            complain(error.message)
        say()
    if chat:
        hint(f"Come back with `hourhand chat {chat['id']}`.")


def _introduced(chat: Chat) -> Chat:
    tools = listed([*chat["tools"], *chat["mcp_servers"]], "none granted")
    model = f" on {chat['model']}" if chat["model"] else ""
    hint(f"Chat {chat['id']} with {chat['agent']}{model}. Tools: {tools}.")
    return chat


def _recall(chat: Chat) -> None:
    """The end of the transcript, and whatever in it still waits for the person."""
    client = connect()
    messages = list(client.messages(_introduced(chat)["id"], RECALLED_MESSAGES))
    for message in reversed(messages):
        show_message(message)
    conversation = Conversation(seen=int(messages[0]["id"]) if messages else 0)
    if chat["busy"] and messages and messages[0]["run_id"]:
        conversation.follow(messages[0]["run_id"])
    for kind in ("question", "proposal"):
        conversation.put_asks(chat["id"], kind)
    client.update_chat(chat["id"], {"unread": False})


def _next_message() -> str | None:
    lines: list[str] = []
    while True:
        try:
            line = input((". " if lines else "> ") * sys.stdin.isatty())
        except EOFError:
            if sys.stdin.isatty():
                say()
            return None
        lines.append(line.removesuffix("\r").removesuffix("\\"))
        if not line.removesuffix("\r").endswith("\\"):
            text, lines = "\n".join(lines).strip(), []
            if text:
                return None if text in LEAVE else text
