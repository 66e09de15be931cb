"""One method for each everyday route."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from hourhand.client.connection import Connection, segment
from hourhand.client.shapes import (
    Ask,
    Chat,
    ChatMessage,
    Forecast,
    InboxItem,
    Output,
    Overview,
    Run,
    Task,
    User,
    Why,
)

Id = str | int
Fields = Mapping[str, Any]

UNFINISHED = ("queued", "running")
SHORTEST_POLL, LONGEST_POLL = 0.03, 0.5


class Client(Connection):
    """With no arguments, it finds the server as the command line does."""

    def status(self) -> Overview:
        return cast(Overview, self.request("GET", "/status"))

    def me(self) -> User:
        return cast(User, self.request("GET", "/me"))

    def preview(self, schedule: Fields, **more: Any) -> Forecast:
        body = {"schedule": schedule, **more}
        return cast(Forecast, self.request("POST", "/schedules/preview", body))

    def tasks(self, limit: int | None = None, **filters: Any) -> Iterator[Task]:
        return self.each("/tasks", limit, **filters)

    def task(self, name_or_id: Id) -> Task:
        return cast(Task, self.request("GET", "/tasks/find", ref=name_or_id))

    def create_task(self, task: Fields) -> Task:
        return cast(Task, self.request("POST", "/tasks", task))

    def create_tasks(self, tasks: Sequence[Fields]) -> list[Task]:
        """All or nothing."""
        return cast(list[Task], self.request("POST", "/tasks/batch", {"tasks": tasks})["items"])

    def update_task(self, id: Id, changes: Fields) -> Task:
        """Omitted fields stay, and None clears one."""
        return cast(Task, self.request("PATCH", f"/tasks/{segment(id)}", changes))

    def delete_task(self, id: Id, *, force: bool = False) -> None:
        self.request("DELETE", f"/tasks/{segment(id)}", force=force)

    def pause_task(self, id: Id) -> Task:
        return cast(Task, self.request("POST", f"/tasks/{segment(id)}/pause"))

    def resume_task(self, id: Id) -> Task:
        return cast(Task, self.request("POST", f"/tasks/{segment(id)}/resume"))

    def run_now(self, id: Id) -> Run:
        return cast(Run, self.request("POST", f"/tasks/{segment(id)}/run-now"))

    def test_task(self, id: Id, changes: Fields | None = None, *, deliver: bool = False) -> Run:
        body = {"changes": changes or {}, "deliver": deliver}
        return cast(Run, self.request("POST", f"/tasks/{segment(id)}/test", body))

    def test_draft(self, task: Fields, *, deliver: bool = False) -> Run:
        return cast(Run, self.request("POST", "/tasks/test", task, deliver=deliver))

    def why(self, id: Id, time: str | None = None) -> Why:
        return cast(Why, self.request("GET", f"/tasks/{segment(id)}/why", time=time))

    def runs(self, limit: int | None = None, **filters: Any) -> Iterator[Run]:
        return self.each("/runs", limit, **filters)

    def run(self, id: Id) -> Run:
        return cast(Run, self.request("GET", f"/runs/{segment(id)}"))

    def cancel_run(self, id: Id) -> Run:
        return cast(Run, self.request("POST", f"/runs/{segment(id)}/cancel"))

    def output(self, id: Id, cursor: int = 0) -> Output:
        return cast(Output, self.request("GET", f"/runs/{segment(id)}/output", cursor=cursor))

    def follow(self, id: Id) -> Iterator[Output]:
        """Live output, at least twice a second. The last piece holds the finished run."""
        cursor, pause = 0, SHORTEST_POLL
        while True:
            piece = self.output(id, cursor)
            yield piece
            if piece["run"]["status"] not in UNFINISHED:
                return
            cursor = piece["cursor"]
            pause = SHORTEST_POLL if piece["text"] else min(pause * 1.5, LONGEST_POLL)
            time.sleep(pause)

    def wait(self, id: Id) -> Run:
        """The run, once it has ended."""
        for piece in self.follow(id):
            run = piece["run"]
        return run

    def inbox(self, limit: int | None = None, **filters: Any) -> Iterator[InboxItem]:
        return self.each("/inbox", limit, **filters)

    def chats(self, limit: int | None = None, **filters: Any) -> Iterator[Chat]:
        return self.each("/chats", limit, **filters)

    def chat(self, id: Id) -> Chat:
        return cast(Chat, self.request("GET", f"/chats/{segment(id)}"))

    def create_chat(self, **fields: Any) -> Chat:
        return cast(Chat, self.request("POST", "/chats", fields))

    def update_chat(self, id: Id, changes: Fields) -> Chat:
        return cast(Chat, self.request("PATCH", f"/chats/{segment(id)}", changes))

    def messages(self, chat_id: Id, limit: int | None = None) -> Iterator[ChatMessage]:
        return self.each(f"/chats/{segment(chat_id)}/messages", limit)

    def send_message(self, chat_id: Id, text: str) -> ChatMessage:
        """The reply comes from the run named by `run_id`."""
        path = f"/chats/{segment(chat_id)}/messages"
        return cast(ChatMessage, self.request("POST", path, {"text": text}))

    def asks(self, limit: int | None = None, **filters: Any) -> Iterator[Ask]:
        return self.each("/asks", limit, **filters)

    def answer(self, id: Id, text: str) -> Ask:
        return cast(Ask, self.request("POST", f"/asks/{segment(id)}/answer", {"text": text}))
