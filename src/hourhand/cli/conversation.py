"""An agent's turn in the terminal: its words as they come, its tool calls and its asks."""

import sys
import time
from collections.abc import Iterator
from datetime import datetime

from rich.text import Text

from hourhand.cli.common import connect
from hourhand.cli.formats import gist
from hourhand.cli.output import complain, end_line, hint, joined, say, styled, write
from hourhand.client.routes import LONGEST_POLL, SHORTEST_POLL
from hourhand.client.shapes import Ask, ChatMessage, Run
from hourhand.errors import Conflict, Forbidden, Invalid, NotFound

MESSAGES_AT_ONCE = 10
_VERDICTS = {"y": "yes", "yes": "yes", "n": "no", "no": "no"}
_PROMPTS = {
    "approval": "Allow it? [y/N] ",
    "proposal": "Confirm? [y/n, or Enter to go on talking] ",
}


class Conversation:
    """Live output is the reply in progress. Once that is in the transcript, it starts afresh."""

    def __init__(self, seen: int = 0) -> None:
        self._client = connect()
        self._seen = seen
        self._cursor, self._streamed = 0, ""
        self._asked: set[str] = set()

    def follow(self, run_id: str) -> Run:
        self._cursor, self._streamed, pause = 0, "", SHORTEST_POLL
        while True:
            piece = self._client.output(run_id, self._cursor)
            run = piece["run"]
            # After new messages, the piece may belong to either side of them: read it again.
            news = self._catch_up(run) or self._stream(piece["text"], piece["cursor"])
            if run["finished_at"]:
                end_line(always=True)
                return run
            if not news and run["kind"] == "message":
                self.put_asks(run["chat_id"], "approval")
            pause = SHORTEST_POLL if news else min(pause * 1.3, LONGEST_POLL)
            time.sleep(pause)

    def put_asks(self, chat_id: str | None, kind: str) -> None:
        """Each waiting ask of this kind, once."""
        for ask in reversed(list(self._client.asks(chat_id=chat_id, kind=kind, state="waiting"))):
            if ask["id"] not in self._asked:
                self._asked.add(ask["id"])
                self._put(ask)

    def unseen(self, chat_id: str, since: str) -> list[ChatMessage]:
        """Oldest first."""
        found = list(self._newest(chat_id, datetime.fromisoformat(since)))[::-1]
        self._seen = int(found[-1]["id"]) if found else self._seen
        return found

    def _newest(self, chat_id: str, since: datetime) -> Iterator[ChatMessage]:
        path, cursor = f"/chats/{chat_id}/messages", None
        while True:
            page = self._client.request("GET", path, limit=MESSAGES_AT_ONCE, cursor=cursor)
            for message in page["items"]:
                older = datetime.fromisoformat(message["created_at"]) < since
                if older or int(message["id"]) <= self._seen:
                    return
                yield message
            if not (cursor := page["next_cursor"]):
                return

    def _catch_up(self, run: Run) -> bool:
        unseen = self.unseen(run["chat_id"], run["created_at"]) if run["chat_id"] else []
        messages = [one for one in unseen if one["run_id"] == run["id"] and one["role"] != "user"]
        for message in messages:
            if message["role"] == "assistant":
                self._finish_reply(message["text"])
            elif not self._is_its_error(message, run):
                end_line(always=True)
                say(aside(message), stderr=True)
            self._cursor, self._streamed = 0, ""
        return bool(messages)

    def _is_its_error(self, message: ChatMessage, run: Run) -> bool:
        """The caller reports that. The run may have failed since it was read."""
        notice = message["role"] == "notice"
        return notice and message["text"] == self._client.run(run["id"])["error"]

    def _stream(self, text: str, cursor: int) -> bool:
        text = text if self._streamed else text.lstrip()
        write(text)
        self._cursor, self._streamed = cursor, self._streamed + text
        return bool(text)

    def _finish_reply(self, whole: str) -> None:
        if whole.startswith(self._streamed):
            write(whole[len(self._streamed) :])
        elif whole.strip() != self._streamed.strip():
            end_line(always=True)
            write(whole)
        end_line(always=True)

    def _put(self, ask: Ask) -> None:
        end_line(always=True)
        say(styled(f"{ask['kind'].title()}: ", "bold yellow"), ask["text"], stderr=True)
        if ask["kind"] == "question":
            hint(f"Answer with `hourhand ask answer {ask['id']} TEXT`.")
        elif not sys.stdin.isatty():
            hint(f"Answer with `hourhand ask answer {ask['id']} yes`, or no.")
        elif verdict := _verdict(ask):
            try:
                self._client.answer(ask["id"], verdict)
            except (Conflict, Forbidden, Invalid, NotFound) as error:
                complain(str(error))


def aside(message: ChatMessage) -> Text:
    """A tool call, or a notice."""
    style = "red" if message["failed"] else "dim"
    if message["role"] != "tool":
        return styled(message["text"], style)
    call = f"  ▸ {message['tool']} {gist(message['arguments'], 70)}"
    return joined(styled(call, "cyan"), styled(f"\n    {gist(message['text'], 74)}", style))


def _verdict(ask: Ask) -> str | None:
    while True:
        sys.stderr.write(_PROMPTS[ask["kind"]])
        sys.stderr.flush()
        if not (typed := sys.stdin.readline().strip().lower()):
            return "no" if ask["kind"] == "approval" else None
        if typed in _VERDICTS:
            return _VERDICTS[typed]
