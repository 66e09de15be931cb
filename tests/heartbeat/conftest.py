from pathlib import Path

import pytest

from tests.support.model import call

OK = "HEARTBEAT_OK"


def settle(**arguments):
    return call("heartbeat_settle", **arguments)


class Heart:
    """The main agent, beating every 30 minutes, with one item on its checklist."""

    def __init__(self, world, model):
        self.world, self.model = world, model
        agent = self.set(enabled=True)
        self.home = Path(agent["home"])
        self.chat, self.task = {"id": agent["chat_id"]}, {"id": agent["heartbeat"]["task_id"]}
        self.write("HEARTBEAT.md", "- Mind the shop\n")
        model.respond = lambda request: OK

    def set(self, **settings):
        return self.world.patch("/agents/main", {"heartbeat": settings})

    def equip(self, **action):
        self.world.patch(f"/tasks/{self.task['id']}", {"action": action})

    def write(self, path, text):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def beat(self, *replies):
        """The next beat's run."""
        self.model.script(*replies)
        self.world.advance("30m")
        return self.world.runs(self.task)[-1]

    def next(self):
        """`sent`, or why the next beat was skipped."""
        run = self.beat()
        return "sent" if run["status"] == "succeeded" else run["reason"]

    def settle(self, **arguments):
        assert self.beat(settle(**arguments), OK)["quiet"]
        assert self.next() == "settled"

    def check(self):
        return self.world.get("/agents/main/check")

    @property
    def told(self):
        return self.model.requests[-1].prompt

    @property
    def answers(self):
        return self.model.requests[-1].tool_results


@pytest.fixture
def heart(world, model):
    return Heart(world, model)
