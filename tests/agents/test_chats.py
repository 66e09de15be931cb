"""Pinned chats, talking in them, and approvals."""

import pytest

from tests.support.api import agent, at, eventually, every
from tests.support.model import Error, Hold, call


@pytest.fixture
def chat(world):
    return world.post("/chats", {"title": "Journal", "pinned": True})


def send(world, chat, text):
    return world.post(f"/chats/{chat['id']}/messages", {"text": text})


def transcript(world, chat):
    return [message["text"] for message in world.items(f"/chats/{chat['id']}/messages")]


def test_a_pinned_chat_lends_its_model_and_its_history(model, world, chat):
    world.patch(f"/chats/{chat['id']}", {"model": "openai-chat:chosen"})
    world.say(chat, "The word is zebra.")
    world.add(agent(chat_id=chat["id"], model="openai-chat:other"), expect=422)
    task = world.add(agent("Which word?", chat_id=chat["id"]), at("1h"))
    world.restart()
    world.advance("1h")
    assert world.runs(task)[0]["chat_id"] == chat["id"]
    assert model.requests[-1].model == "chosen"
    assert "zebra" in model.requests[-1].messages[0][1]
    assert world.get(f"/chats/{chat['id']}")["unread"]


def test_only_ones_own_pinned_chat_can_be_chosen(world, chat):
    world.add(agent(chat_id=world.post("/chats", {})["id"]), expect=422)
    world.user("ann").add(agent(chat_id=chat["id"]), expect=422)


def test_archiving_disables_tasks_and_hides_runs_until_restored(model, world, chat):
    def seen():
        saved = world.task(task)
        return saved["state"], saved["succeeded"], saved["failed"], len(world.runs(task))

    model.script("Fine.", Error(400))
    task = world.add(agent(chat_id=chat["id"]), every("1h"))
    world.advance("2h")
    world.patch(f"/chats/{chat['id']}", {"archived": True})
    assert seen() == ("disabled", 0, 0, 0)
    assert world.task(task)["state_reason"] == "Its chat was archived."
    assert world.items("/runs") == []
    world.post(f"/tasks/{task['id']}/resume", expect=422)
    world.post(f"/chats/{chat['id']}/messages", {"text": "Hello"}, expect=409)
    world.patch(f"/chats/{chat['id']}", {"archived": False})
    assert seen() == ("disabled", 1, 1, 2)
    assert world.post(f"/tasks/{task['id']}/resume")["state_reason"] is None


def test_deleting_disables_tasks_and_keeps_runs(model, world, chat):
    task = world.add(agent(chat_id=chat["id"]), every("1h"))
    world.advance("1h")
    world.patch(f"/chats/{chat['id']}", {"archived": True})
    world.delete(f"/chats/{chat['id']}")
    assert (world.task(task)["state"], world.task(task)["succeeded"]) == ("disabled", 1)
    assert [run["chat_id"] for run in world.runs(task)] == [None]
    other = world.post("/chats", {"pinned": True})
    world.patch(f"/tasks/{task['id']}", {"action": {"chat_id": other["id"]}})
    world.post(f"/tasks/{task['id']}/resume")
    world.advance("1h")
    assert world.runs(task)[-1]["chat_id"] == other["id"]


def test_typed_messages_queue_and_a_busy_chat_skips_all_but_a_one_shot(model, world, chat):
    hold = Hold("First answer")
    model.script(hold)
    model.respond = lambda request: f"{request.prompt.splitlines()[-1]} answer"
    recurring = world.add(agent(chat_id=chat["id"]), every("10m"))
    once = world.add(agent("Scheduled", chat_id=chat["id"]), at("10m"))
    send(world, chat, "First")
    eventually(hold.arrived.is_set)
    assert send(world, chat, "Second")["queued"]
    world.jump("10m", busy=True)
    assert len(model.requests) == 1
    hold.release.set()
    world.settle()
    assert [run["reason"] for run in world.runs(recurring)] == ["overlap"]
    assert [run["status"] for run in world.runs(once)] == ["succeeded"]
    said = transcript(world, chat)
    assert sorted(said[::2]) == ["First", "Scheduled", "Second"]
    assert said[1::2] == [f"{prompt} answer" for prompt in said[::2]]


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_tool_beyond_the_grants_asks_the_person(model, world, chat, answer):
    model.script(call("write_file", path="a.txt", text="hello"), "Over.")
    run_id = send(world, chat, "Write it down")["run_id"]
    (ask,) = eventually(lambda: world.items("/asks", state="waiting"))
    assert (ask["kind"], ask["chat_id"]) == ("approval", chat["id"])
    assert "a.txt" in ask["text"]
    written = world.folder.chat(int(chat["id"])) / "a.txt"
    assert not written.exists()
    world.user("ann").post(f"/asks/{ask['id']}/answer", {"text": "yes"}, expect=404)
    world.post(f"/asks/{ask['id']}/answer", {"text": answer})
    world.until(run_id)
    assert written.exists() == (answer == "yes")


def test_cancelling_a_turn_closes_its_approval(model, world, chat):
    model.script(call("write_file", path="a.txt", text="hello"))
    run_id = send(world, chat, "Write it down")["run_id"]
    eventually(lambda: world.items("/asks", state="waiting"))
    world.post(f"/runs/{run_id}/cancel")
    assert world.until(run_id)["status"] == "cancelled"
    assert [ask["state"] for ask in world.items("/asks")] == ["closed"]


def test_a_stopped_agent_skips_its_runs(model, world):
    task = world.add(agent(), every("1h"))
    for stopped in (True, False):
        world.patch("/agents/main", {"stopped": stopped})
        world.advance("1h")
    assert [run["reason"] for run in world.runs(task)] == ["agent_stopped", None]
    assert len(model.requests) == 1


def test_requests_stop_growing_while_the_transcript_stays_whole(model, world, chat):
    turns = 300
    model.respond = lambda request: "Nothing much has happened since last time. " * 25
    world.add(agent("What is new?", chat_id=chat["id"]), every("5m"))
    world.advance(f"{5 * turns}m")
    sizes = [request.size for request in model.requests]
    assert max(sizes[-turns // 3 :]) <= 1.05 * max(sizes[: turns // 3])
    assert len(transcript(world, chat)) == 2 * turns
