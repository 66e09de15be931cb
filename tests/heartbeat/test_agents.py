"""Agents and their heartbeats' settings, through REST."""

from pathlib import Path

import pytest

from tests.support.api import agent, daily


def test_main_exists_with_a_home_and_its_heartbeat_off(world):
    (main,) = world.items("/agents")
    assert main["heartbeat"].items() >= {
        ("enabled", False),
        ("every", "30m"),
        ("active_hours", None),
        ("skip_settled", True),
        ("task_id", None),
    }
    assert "belongs in a task" in Path(main["home"], "HEARTBEAT.md").read_text()
    assert world.get("/agents/main/check")["text"] == "Nothing is open."
    world.delete("/agents/main", expect=409)


def test_an_agent_is_created_edited_and_deleted_on_the_record(world, model):
    new = {"name": "Scout", "model": "openai-chat:small", "instructions": "Be brief."}
    scout = world.post("/agents", new | {"heartbeat": {"enabled": True, "every": "1h"}}, expect=201)
    world.post("/agents", new, expect=409)
    world.run(world.add(agent(), daily("09:00"), agent="scout"))
    assert (model.requests[0].model, model.requests[0].instructions[:9]) == ("small", "Be brief.")
    edited = world.patch("/agents/SCOUT", {"model": None})
    assert edited == scout | {"model": None}
    assert "It has 1 task." in world.delete("/agents/scout", expect=409)["detail"]
    world.delete("/agents/scout", force=True)
    assert world.items("/tasks") == []
    assert Path(scout["home"], "HEARTBEAT.md").exists()
    actions = [one["action"] for one in world.items("/audit") if one["subject"] == "scout"]
    assert actions == ["agent.create", "agent.update", "agent.delete"]


def test_bad_changes_are_refused_whole(world):
    before = world.get("/agents/main")
    for changes, field in [
        ({"backend": "nonesuch"}, "backend"),
        ({"model": "gpt"}, "model"),
        ({"name": "other"}, "name"),
        ({"home": "/"}, "home"),
        ({"heartbeat": True}, "heartbeat"),
        ({"heartbeat": {"evry": "1h"}}, "heartbeat.evry"),
        ({"heartbeat": {"every": "30"}}, "heartbeat.every"),
        ({"heartbeat": {"every": "1m"}}, "heartbeat.every"),
        ({"heartbeat": {"active_hours": "daytime"}}, "heartbeat.active_hours"),
        ({"heartbeat": {"every": "1d", "active_hours": "01:00-02:00"}}, "heartbeat.active_hours"),
    ]:
        refusal = world.patch("/agents/main", {"stopped": True, **changes}, expect=422)
        assert refusal["field"] == field
    assert world.post("/agents", {"name": "../up"}, expect=422)["field"] == "name"
    assert world.get("/agents/main") == before


def test_each_account_has_its_own(world):
    world.post("/agents", {"name": "scout"})
    ann = world.user("ann")
    for path in ("", "/check", "/checklist"):
        ann.get(f"/agents/scout{path}", expect=404)
    assert ann.get("/agents/main")["home"] != world.get("/agents/main")["home"]
    ann.post("/agents", {"name": "coder", "backend": "claude"}, expect=403)


def test_saving_settings_again_keeps_the_next_beat_and_the_tasks_own_edits(heart, world):
    heart.equip(tools=["memory"])
    world.advance("10m")
    again = heart.set(enabled=True, every="30m", skip_settled=False)["heartbeat"]
    assert again["next_run_at"] == "2027-03-01T08:30:00Z"
    heart.set(enabled=False, every="1h")
    assert heart.set(enabled=True)["heartbeat"]["every"] == "1h"
    assert world.task(heart.task)["action"]["tools"] == ["memory"]


@pytest.mark.parametrize(
    ("method", "what", "body"),
    [
        ("DELETE", "task", None),
        ("DELETE", "chat", None),
        ("PATCH", "chat", {"archived": True}),
    ],
)
def test_a_heartbeat_that_was_taken_apart_is_off_until_set_again(heart, world, method, what, body):
    heart.beat()
    world.call(method, f"/{what}s/{getattr(heart, what)['id']}", body)
    assert not world.get("/agents/main")["heartbeat"]["enabled"]
    main = heart.set(enabled=True)
    heart.task = {"id": main["heartbeat"]["task_id"]}
    run = heart.beat()
    assert (run["status"], run["chat_id"]) == ("succeeded", main["chat_id"])
    assert len(world.items("/tasks")) == 1


def test_a_heartbeat_cannot_be_moved_out_of_its_chat(heart, world):
    for elsewhere in (None, world.post("/chats", {"pinned": True})["id"]):
        change = {"action": {"chat_id": elsewhere}}
        refusal = world.patch(f"/tasks/{heart.task['id']}", change, expect=422)
        assert refusal["field"] == "action.chat_id"
    assert world.get("/agents/main")["heartbeat"]["enabled"]


def test_the_checklist_is_the_file_in_whatever_case_it_was_saved(heart, world):
    (heart.home / "HEARTBEAT.md").rename(heart.home / "heartbeat.md")
    assert world.get("/agents/main/checklist") == {"text": "- Mind the shop\n"}
    world.call("PUT", "/agents/main/checklist", {"text": "- Lock up\n"})
    assert (heart.home / "heartbeat.md").read_text() == "- Lock up\n"
