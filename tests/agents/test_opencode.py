"""Real opencode, through the real server."""

import pytest

from tests.support.api import agent, every
from tests.support.cli_agents import opencode, with_loopback_only
from tests.support.conversation import PULL_REQUESTS, preview_id
from tests.support.model import call


@pytest.fixture
def replies(model):
    """What the model says next. opencode also asks it for a title, with no tools."""
    waiting = []
    model.respond = lambda request: waiting.pop(0) if request.tools else "A title"
    return waiting


@pytest.fixture
def chat(world, model, tmp_path):
    program = opencode(tmp_path / "user", model)
    world.post("/cli-agents", {"name": "opencode", "command": program.command, "env": program.env})
    world.post("/agents", {"name": "coder", "backend": "opencode"})
    return world.post("/chats", {"agent": "coder", "pinned": True})


def last_turn(model):
    return next(request for request in reversed(model.requests) if request.tools)


@with_loopback_only
def test_a_pinned_chat_keeps_its_context_across_a_restart(world, model, chat, replies):
    replies += ["The word is zebra.", "It was zebra."]
    task = world.add(agent("Pick a word", chat_id=chat["id"]), every("1h"))
    world.advance("1h")
    world.restart()
    world.advance("1h")
    said = [(run["status"], run["output"], run["warnings"]) for run in world.runs(task)]
    assert said == [("succeeded", "The word is zebra.", []), ("succeeded", "It was zebra.", [])]
    second = last_turn(model)
    assert ("assistant", "The word is zebra.") in second.messages
    assert "2027-03-01 10:00" in second.prompt
    assert not [name for name in second.tools if "schedule_" in name]


@with_loopback_only
def test_scheduling_by_conversation(world, model, chat, replies):
    def confirming(request):
        return call("hourhand_schedule_create", confirm=True, preview_id=preview_id(request.text))

    replies.append(call("hourhand_schedule_create", **PULL_REQUESTS, confirm=True))
    replies += [call("hourhand_schedule_create", **PULL_REQUESTS), confirming, "Shall I?"]
    run = world.say(chat, "Every weekday at 9, summarise the open pull requests")
    assert run["output"] == "Shall I?"
    assert "has not replied" in last_turn(model).tool_results[-1]
    assert world.items("/tasks") == []

    replies += [confirming, "It is set."]
    world.say(chat, "Yes")
    (task,) = world.items("/tasks")
    assert (task["agent"], task["next_run_at"]) == ("coder", "2027-03-01T09:00:00Z")
