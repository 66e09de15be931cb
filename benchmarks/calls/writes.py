"""The main changes that can be made over REST."""

from collections.abc import Callable, Iterator
from itertools import count

from benchmarks.calls import Calls
from benchmarks.calls.samples import Samples
from benchmarks.copying import far_off
from benchmarks.install import Install, task
from tests.support.api import reminder


def calls(install: Install) -> Calls:
    server, samples, numbers = install.server, Samples(install), count()
    new = task(0, far_off()[0], reminder())

    def fresh(query: str) -> Callable[[], int]:
        """A row that no earlier call has changed."""
        ids: Iterator[int] = (row.id for row in install.rows(f"{query} ORDER BY id DESC LIMIT 50"))
        return ids.__next__

    doomed = fresh("SELECT id FROM tasks WHERE kind = 'script'")
    paused, resumed, started = (
        fresh("SELECT id FROM tasks WHERE kind = 'reminder'") for __ in range(3)
    )
    archived, deleted = (fresh("SELECT id FROM chats WHERE task_id IS NOT NULL") for __ in range(2))
    item = fresh("SELECT id FROM inbox WHERE kind = 'reminder'")
    return {
        "create a task": lambda: server.post("/tasks", new),
        "create a task with a key": lambda: server.post(
            "/tasks", new | {"key": f"k{next(numbers)}"}
        ),
        "create 100 tasks": lambda: install.create([new] * 100),
        "rename a task": lambda: server.patch(
            f"/tasks/{samples.task}", {"name": f"T{next(numbers)}"}
        ),
        "pause a task": lambda: server.post(f"/tasks/{paused()}/pause"),
        "resume a task": lambda: server.post(f"/tasks/{resumed()}/resume"),
        "run a task now": lambda: server.post(f"/tasks/{started()}/run-now"),
        "delete a task": lambda: server.delete(f"/tasks/{doomed()}"),
        "snooze an item": lambda: server.post(f"/inbox/{item()}/snooze", {"until": "2h"}),
        "mark the inbox read": lambda: server.post("/inbox/read"),
        "take a chat turn": lambda: server.say({"id": samples.chat}, "Anything new?"),
        "archive a chat": lambda: server.patch(f"/chats/{archived()}", {"archived": True}),
        "delete a chat": lambda: server.delete(f"/chats/{deleted()}"),
        "add and delete a channel": lambda: (
            server.post("/channels", {"name": "spare", "url": server.url}),
            server.delete("/channels/spare"),
        ),
    }
