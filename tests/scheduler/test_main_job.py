from tests.support.api import agent, at, every, reminder, script
from tests.support.model import Text
from tests.support.receivers import WebhookReceiver


def test_a_reminder_arrives_as_typed(world):
    text = '  お茶 🍵\r\n*ready* <b>\\n "now"\n'
    task = world.add(reminder(text), at("5m"))
    world.advance("10m")
    (run,) = world.runs(task)
    assert (run["status"], run["output"], run["occurrences"]) == ("succeeded", text, 1)
    assert run["scheduled_for"] == "2027-03-01T08:05:00Z"
    assert [(item["text"], item["run_id"]) for item in world.inbox()] == [(text, run["id"])]
    assert world.task(task)["state"] == "completed"


def test_a_script_result_reaches_the_inbox_and_a_channel(world):
    with WebhookReceiver() as receiver:
        world.post("/channels", {"name": "hook", "url": receiver.url})
        task = world.add(script("echo 81% full"), every("10m"), channels=["inbox", "hook"])
        world.advance("30m")
    runs = world.runs(task)
    assert [run["output"] for run in runs] == ["81% full\n"] * 3
    assert [one["status"] for run in runs for one in run["deliveries"]] == ["sent"] * 3
    assert len(world.inbox()) == len(receiver.accepted) == world.task(task)["succeeded"] == 3


def test_an_agent_answers_in_a_new_chat(world, model):
    model.script(Text("All quiet.", input_tokens=120, output_tokens=7))
    task = world.add(agent("Brief me"), at("1h"), name="Brief")
    world.advance("2h")
    (run,) = world.runs(task)
    assert (run["status"], run["output"]) == ("succeeded", "All quiet.")
    assert run["usage"] == {
        "input_tokens": 120,
        "output_tokens": 7,
        "cache_read_tokens": 0,
        "cost": None,
    }
    assert "Monday 2027-03-01 09:00" in model.requests[0].prompt
    assert "Nobody can answer" in model.requests[0].instructions
    chat = world.get(f"/chats/{run['chat_id']}")
    assert (chat["title"], chat["unread"], chat["task_id"]) == ("Brief", True, task["id"])
    assert world.say(chat, "Thanks")["status"] == "succeeded"
    said = [(one["role"], one["text"]) for one in world.items(f"/chats/{chat['id']}/messages")]
    assert said == [
        ("user", "Brief me"),
        ("assistant", "All quiet."),
        ("user", "Thanks"),
        ("assistant", "OK"),
    ]
    assert world.runs(task) == [run]
    assert world.get("/usage")["total"]["requests"] == 2
