"""Nothing is created, changed or deleted until the person has agreed to a preview."""

import pytest

from tests.support.api import agent, daily, eventually, reminder, script
from tests.support.conversation import PULL_REQUESTS, Conversation, preview_id
from tests.support.model import Hold, call

TEA = {"name": "Tea", "at": "20m", "remind": "Tea is ready"}


def confirming(request):
    return call("schedule_create", confirm=True, preview_id=preview_id(request.text))


class TestOnBothDatabases:
    @pytest.fixture
    def database_url(self, both_databases):
        return both_databases

    def test_a_task_is_made_only_after_the_person_replies(self, world, model, talk):
        model.script(call("schedule_create", **PULL_REQUESTS), confirming, "Shall I?")
        world.say(talk.chat, "Every weekday at 9, summarise the open pull requests")
        assert "has not replied" in model.requests[-1].tool_results[1]
        assert world.items("/tasks") == []
        (ask,) = talk.waiting()
        for shown in ("Pull requests", "2027-03-01 09:00", "Tools: web", "> Summarise the open"):
            assert shown in ask["text"]

        model.script(confirming, confirming, "It is set.")
        world.say(talk.chat, "Yes")
        assert "applied already" in model.requests[-1].tool_results[1]
        (task,) = world.items("/tasks")
        assert task["schedule"]["days"] == ["mon", "tue", "wed", "thu", "fri"]
        assert (task["next_run_at"], task["action"]["tools"]) == ("2027-03-01T09:00:00Z", ["web"])
        assert talk.waiting() == []
        (entry,) = [one for one in world.items("/audit") if one["action"] == "task.create"]
        assert entry["interface"] == "agent"
        world.advance("2h")
        assert [run["status"] for run in world.runs(task)] == ["succeeded"]

    def test_a_preview_goes_stale(self, world, talk):
        preview = talk.use("schedule_create", **PULL_REQUESTS)
        world.jump("1d")
        assert talk.waiting() == []
        assert len(world.items("/asks", state="closed")) == 1
        assert "stale" in talk.use("schedule_create", confirm=True, preview_id=preview_id(preview))
        world.post(f"/asks/{preview_id(preview)}/answer", {"text": "yes"}, expect=409)
        assert world.items("/tasks") == []


def test_confirming_straight_away_creates_nothing(world, talk):
    assert "needs the preview_id" in talk.use("schedule_create", **TEA, confirm=True)
    assert "no such preview" in talk.use("schedule_create", **TEA, confirm=True, preview_id=1)
    assert world.items("/tasks") == talk.waiting() == []


def test_a_message_queued_before_the_preview_is_no_reply(world, model, talk):
    hold = Hold(call("schedule_create", **TEA))
    model.script(hold, "Shall I?", confirming, "Please confirm.")
    world.post(f"/chats/{talk.chat['id']}/messages", {"text": "Remind me of the tea"})
    eventually(hold.arrived.is_set)
    queued = world.post(f"/chats/{talk.chat['id']}/messages", {"text": "yes"})
    hold.release.set()
    world.until(queued["run_id"])
    assert "has not replied" in model.requests[-1].tool_results[0]
    assert world.items("/tasks") == []


def test_pressing_confirm_applies_the_previewed_time_and_tells_the_agent(world, model, talk):
    ask_id = preview_id(talk.use("schedule_create", **TEA))
    world.jump("5m")
    world.restart()
    world.post(f"/asks/{ask_id}/answer", {"text": "yes"})
    world.post(f"/asks/{ask_id}/answer", {"text": "yes"}, expect=409)
    (task,) = world.items("/tasks")
    assert task["next_run_at"] == "2027-03-01T08:20:00Z"
    news = f"Created “Tea” as task {task['id']}."
    assert talk.transcript()[-1] == ("notice", news)
    assert "applied already" in talk.use("schedule_create", confirm=True, preview_id=ask_id)
    assert news in model.requests[-1].prompt
    assert len(world.items("/tasks")) == 1


def test_no_kills_a_preview(world, talk):
    ask_id = preview_id(talk.use("schedule_create", **TEA))
    world.post(f"/asks/{ask_id}/answer", {"text": "no"})
    assert "declined" in talk.use("schedule_create", confirm=True, preview_id=ask_id)
    assert world.items("/tasks") == []


def test_a_time_that_passed_since_the_preview_is_refused(world, talk):
    ask_id = preview_id(talk.use("schedule_create", **TEA))
    world.jump("30m")
    world.post(f"/asks/{ask_id}/answer", {"text": "yes"}, expect=422)
    assert world.items("/tasks") == []


def test_a_confirmation_must_match_its_preview(world, model, talk):
    cited = {"confirm": True, "preview_id": preview_id(talk.use("schedule_create", **TEA))}
    assert "differ" in talk.use("schedule_create", **TEA | {"at": "2h"}, **cited)
    assert "is for schedule_create" in talk.use("schedule_delete", **cited)
    assert "no such preview" in Conversation(world, model).use("schedule_create", **cited)
    assert "no such preview" in Conversation(world.user("ann"), model).use(
        "schedule_create", **cited
    )
    assert world.items("/tasks") == []
    assert "Created" in talk.use("schedule_create", **TEA, **cited)


def test_a_new_preview_of_a_task_replaces_the_old(talk):
    talk.use("schedule_create", **TEA)
    other = preview_id(talk.use("schedule_create", **PULL_REQUESTS))
    later = preview_id(talk.use("schedule_create", **TEA | {"at": "1h"}))
    assert [int(ask["id"]) for ask in talk.waiting()] == [other, later]


def test_a_script_is_shown_whole_and_stays_sandboxed_when_an_admin_confirms(world, talk):
    source = "echo one\nTools: none"
    ask_id = preview_id(talk.use("schedule_create", name="Count", every="1h", script=source))
    assert talk.waiting()[0]["text"].endswith("script:\n> echo one\n> Tools: none")
    world.post(f"/asks/{ask_id}/answer", {"text": "yes"})
    (task,) = world.items("/tasks")
    assert (task["action"]["source"], task["action"]["sandbox"]) == (source, True)


def test_an_edit_keeps_what_it_omits(world, talk):
    weekly = {"kind": "weekly", "days": ["mon", "fri"], "times": ["09:00"]}
    gate = {"source": "echo changed"}
    action = agent(tools=["web"], previous_result=True, gate=gate)
    task = world.add(action, weekly, name="Brief", channels=["inbox"], bounds={"max_runs": 9})
    preview = talk.use("schedule_update", task="brief", times="10:30", clear=["max_runs"])
    assert "What changes: schedule, bounds.max_runs" in preview
    assert "previous_result: true" in preview
    assert "> echo changed" in preview
    assert world.task(task) == task
    talk.use("schedule_update", confirm=True, preview_id=preview_id(preview))
    changed = world.task(task)
    assert changed["schedule"] == weekly | {"times": ["10:30"]}
    assert changed["bounds"]["max_runs"] is None
    assert (changed["action"], changed["channels"]) == (task["action"], ["inbox"])
    assert "change nothing" in talk.use("schedule_update", task="Brief", times="10:30")


@pytest.mark.parametrize(("tool", "more"), [("update", {"name": "New"}), ("delete", {})])
def test_a_task_edited_since_its_preview_is_left_alone(world, talk, tool, more):
    task = world.add(reminder(), daily("09:00"))
    ask_id = preview_id(talk.use(f"schedule_{tool}", task=task["id"], **more))
    edited = world.patch(f"/tasks/{task['id']}", {"action": {"text": "Coffee"}})
    assert "has changed" in talk.use(f"schedule_{tool}", confirm=True, preview_id=ask_id)
    assert world.task(task) == edited


def test_deleting_an_upstream_needs_force_and_names_its_dependants(world, talk):
    collect = world.add(script("echo data > kept"), name="Collect")
    world.run(collect)
    world.add(agent(upstream=[collect["id"]]), name="Digest")
    assert "Digest. Add force=true" in talk.use("schedule_delete", task="Collect")
    ask_id = preview_id(talk.use("schedule_delete", task="Collect", force=True))
    world.add(agent(upstream=[collect["id"]]), name="Newcomer")
    assert "Newcomer" in talk.use("schedule_delete", confirm=True, preview_id=ask_id)
    preview, done = talk.agree("schedule_delete", task="Collect", force=True)
    assert "Digest, Newcomer" in preview
    assert done == "Deleted “Collect”."
    assert [task["name"] for task in world.items("/tasks")] == ["Digest", "Newcomer"]
    assert not world.folder.task(int(collect["id"])).exists()
