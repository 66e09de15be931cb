"""Child tasks, follow-ups and asks."""

import pytest

from tests.heartbeat.conftest import OK
from tests.support.api import agent
from tests.support.model import Error, Text, call, calls
from tests.support.receivers import WebhookReceiver

FIVE = {"heartbeat_check", "heartbeat_settle", "follow_up", "delegate", "ask_owner"}


def made(world, role):
    return [task for task in world.items("/tasks") if task["role"] == role]


def by_kind(model, beats, other):
    """A beat and its children run at once, so each needs replies of its own."""
    beats = iter(beats)
    model.respond = lambda request: next(beats, OK) if "<heartbeat" in request.prompt else other


def test_who_gets_which_tools(heart, world, model):
    def offered():
        return {tool for tool in model.requests[-1].tools if not tool.endswith(("file", "files"))}

    heart.beat()
    assert offered() == FIVE
    world.say(heart.chat, "Hello")
    assert offered() > FIVE
    world.say(world.post("/chats", {}), "Hello")
    assert not offered() & FIVE
    world.run(world.add(agent(chat_id=heart.chat["id"])))
    assert not offered()
    world.patch("/agents/main", {"scheduling": False})
    heart.beat()
    assert offered() == FIVE - {"follow_up", "delegate"}


def test_a_follow_up_fires_once_and_cannot_make_another(heart, world, model):
    world.patch(f"/tasks/{heart.task['id']}", {"channels": ["inbox"], "timezone": "Asia/Tokyo"})
    heart.equip(model="openai-chat:cheap")
    heart.beat(call("follow_up", at="17:40", prompt="Report on the deploy"), OK, "It is out.")
    assert heart.answers[0].endswith("2027-03-01 17:40 (Asia/Tokyo).")
    world.advance("15m")
    (task,) = made(world, "follow_up")
    assert (task["state"], world.runs(task)[0]["chat_id"]) == ("completed", heart.chat["id"])
    assert [item["text"] for item in world.inbox()] == ["It is out."]
    assert model.requests[-1].model == "cheap"
    assert not {"follow_up", "delegate"} & set(model.requests[-1].tools)


@pytest.mark.parametrize(
    "when", [{"at": "every day 9am"}, {"at": "2020-01-01 09:00"}, {"at": "9am", "every": "1d"}]
)
def test_a_follow_up_is_never_recurring_or_past(heart, world, when):
    heart.beat(call("follow_up", prompt="Report", **when), OK)
    assert "A correct call: follow_up(" in heart.answers[0]
    assert not made(world, "follow_up")


@pytest.mark.parametrize(("reply", "result"), [("It is 42.", "It is 42."), (Error(400), "failed")])
def test_a_childs_result_is_shown_once(heart, world, model, reply, result):
    heart.write("HEARTBEAT.md", "")
    world.say(heart.chat, "Hello")
    by_kind(model, [call("delegate", prompt="Work it out")], reply)
    heart.beat()
    assert heart.check()["child_results"] == 1
    assert heart.next() == "sent"
    assert result in heart.told.partition('<data source="notice">')[2]
    assert heart.next() == "idle"


def test_a_child_has_no_more_rights_than_its_parent(heart, world, model):
    heart.equip(tools=["memory", "host"], max_requests=7)
    wishes = [{"tools": ["web"]}, {"tools": ["host"]}, {"tools": []}, {}]
    by_kind(model, [calls(*(("delegate", {"prompt": "Go", **wish}) for wish in wishes))], "Done")
    heart.beat()
    actions = [task["action"] for task in made(world, "child")]
    assert [(one["tools"], one["max_requests"]) for one in actions] == [([], 7), (["memory"], 7)]


def test_children_go_two_levels_deep_at_their_parents_cost(heart, world, model):
    def respond(request):
        delegating = "delegate" in request.tools and not request.tool_results
        return call("delegate", prompt="Pass it on") if delegating else "Passed on."

    model.respond = respond
    heart.beat()
    child, grandchild = made(world, "child")
    assert (child["parent_id"], grandchild["parent_id"]) == (heart.task["id"], child["id"])
    assert heart.check()["child_results"] == 2
    assert world.sql("SELECT DISTINCT payer_id FROM spending") == [(int(heart.task["id"]),)]


def test_a_child_cannot_spend_past_its_parents_budget(heart, world, model):
    world.patch(f"/tasks/{heart.task['id']}", {"budget": {"daily_tokens": 1000}})
    by_kind(model, [calls(("delegate", {"prompt": "Go"}), input_tokens=1000)], Text("Done"))
    heart.beat()
    assert [run["reason"] for run in world.runs(made(world, "child")[0])] == ["budget"]


def test_only_so_many_can_be_open(heart, world, model):
    many = [("follow_up", {"at": "5h", "prompt": "Later"})] * 21
    many += [("ask_owner", {"text": f"Question {n}"}) for n in range(21)]
    heart.beat(calls(*many), OK)
    assert (len(made(world, "follow_up")), len(world.items("/asks"))) == (20, 20)
    assert "20 of these are open already" in heart.answers[20]


def test_only_ten_children_at_once(heart, world, model):
    by_kind(model, [calls(*[("delegate", {"prompt": "Go"})] * 11)], Error(503))
    heart.beat()
    assert len(made(world, "child")) == len(heart.check()["children"]) == 10


def test_a_members_quota_holds(world, model):
    world.patch("/policy", {"max_active_tasks": 1})
    ann = world.user("ann")
    ann.call("PUT", "/agents/main/checklist", {"text": "- Mind the shop"})
    ann.patch("/agents/main", {"heartbeat": {"enabled": True}})
    model.script(call("follow_up", at="5h", prompt="Later"), OK)
    world.advance("30m")
    assert "Policy allows 1 active tasks" in model.requests[-1].tool_results[0]


def test_the_owner_hears_an_ask_once_and_the_answer_is_a_message(heart, world):
    with WebhookReceiver() as receiver:
        world.post("/channels", {"name": "phone", "url": receiver.url})
        world.patch(f"/tasks/{heart.task['id']}", {"channels": ["phone"]})
        heart.beat(call("ask_owner", text="May I book it?"), OK)
        heart.beat(call("ask_owner", text="may I  book it?"), OK)
    assert "Asks waiting for the owner" in heart.told
    (ask,), (item,) = world.items("/asks"), world.inbox()
    assert item["text"].startswith("May I book it?")
    assert len(receiver.accepted) == 1
    world.post(f"/asks/{ask['id']}/answer", {"text": "Go ahead"})
    world.settle()
    assert heart.told.endswith("Answer: Go ahead")
    assert heart.check()["asks"] == []


def test_an_ask_never_carries_a_secret(heart, world):
    world.post("/secrets", {"name": "KEY", "value": "open-sesame-123"})
    heart.equip(secrets=["KEY"])
    heart.beat(call("ask_owner", text="Is open-sesame-123 right?"), OK)
    assert "sesame" not in world.items("/asks")[0]["text"] + world.inbox()[0]["text"]
