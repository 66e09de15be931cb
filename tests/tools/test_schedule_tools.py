import json
import re

import pytest

from hourhand.tools.schedule import TOOLS
from tests.support.api import agent, at, daily, reminder, script
from tests.support.conversation import PULL_REQUESTS, Conversation
from tests.support.model import call

HELLO = {"name": "Hello", "remind": "Hello"}


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_a_tool_is_flat_and_its_example_is_correct(tool):
    tool.arguments.model_validate_json(tool.example)
    for schema in tool.arguments.model_json_schema()["properties"].values():
        assert schema.keys() <= {"type", "description", "enum", "items"}
        assert schema.get("items", schema)["type"] in ("string", "integer", "boolean")


@pytest.mark.parametrize("provider", ["openai", "openai-chat", "anthropic", "google"])
def test_every_provider_is_offered_the_tools(world, model, provider):
    url = model.model(f"{provider}:x").base_url
    world.post("/models", {"name": "own", "provider": provider, "base_url": url, "api_key": "k"})
    preview = Conversation(world, model, model="own:scripted").use(
        "schedule_create", **PULL_REQUESTS
    )
    assert "model: own:scripted" in preview
    assert {tool.name for tool in TOOLS} <= set(model.requests[0].tools)


def test_the_schemas_stay_small():
    schemas = [[tool.description, tool.arguments.model_json_schema()] for tool in TOOLS]
    assert len(json.dumps(schemas, separators=(",", ":"))) < 8000


def test_schedules_are_read_as_typed_in_the_persons_zone(world, talk):
    world.patch("/me/preferences", {"timezone": "Asia/Tokyo"})
    for when, first in [
        ({"at": "tomorrow 9am"}, "Tuesday 2027-03-02 09:00 (Asia/Tokyo)"),
        ({"every": "90m"}, "Monday 2027-03-01 18:30"),
        ({"times": "8:00,17:30"}, "Monday 2027-03-01 17:30"),
        ({"month_days": "last", "times": "9am"}, "Wednesday 2027-03-31 09:00"),
        ({"cron": "0 9 * * 6", "timezone": "UTC"}, "Saturday 2027-03-06 09:00 (UTC)"),
        ({"times": "9:00", "start": "2027-05-03", "working_days": "JP"}, "Thursday 2027-05-06"),
    ]:
        assert talk.use("schedule_preview", **when).splitlines()[1].startswith(first)


def test_a_wrong_call_names_the_argument_and_shows_a_correct_one(talk):
    for arguments, cause in [
        (HELLO, "exactly one of: at"),
        (HELLO | {"every": "1d", "times": "9am"}, "every and times do not go together"),
        (HELLO | {"days": "mon-fri"}, "times: This is needed with days"),
        (HELLO | {"month_days": "32", "times": "9am"}, "month_days: "),
        (HELLO | {"at": ["5m"]}, "at: Input should be a valid string"),
        (HELLO | {"at": "5m", "prompt": "Also"}, "exactly one of: remind"),
        (HELLO | {"at": "2020-01-01 09:00"}, "at: "),
        (HELLO | {"cron": "*/90 * * * *"}, "cron: "),
        (HELLO | {"every": "1m"}, "at most every 5m"),
        (HELLO | {"at": "5m", "channels": ["https://example.com/hook"]}, "channels: "),
        (HELLO | {"at": "5m", "tools": ["web"]}, "tools: This goes only with prompt"),
        (HELLO | {"schedule": {"kind": "at"}}, "schedule: "),
        ({"at": "5m", "remind": "Hello"}, "name: "),
    ]:
        answer = talk.use("schedule_create", **arguments)
        assert cause in answer
        assert "A correct call: schedule_create({" in answer
    assert talk.waiting() == []


def test_blank_arguments_count_as_omitted(world, talk):
    blanks = {"cron": "", "prompt": None, "tools": [], "max_runs": 0, "preview_id": 0}
    blanks |= {"manual": False, "only_when_it_matters": False, "language": "bash"}
    talk.agree("schedule_create", **HELLO, at="5m", **blanks)
    world.advance("5m")
    assert [item["text"] for item in world.inbox()] == ["Hello"]


def test_a_list_and_text_with_commas_are_the_same(world, talk):
    listed = {"days": ["mon", "fri"], "times": ["9am", "17:30"], "tools": "web, files"}
    talk.agree("schedule_create", **PULL_REQUESTS | listed)
    (task,) = world.items("/tasks")
    assert (task["schedule"]["days"], task["schedule"]["times"], task["action"]["tools"]) == (
        ["mon", "fri"],
        ["09:00", "17:30"],
        ["web", "files"],
    )


def test_unsetting_the_days_makes_a_task_daily(world, talk):
    task = world.add(reminder(), {"kind": "weekly", "days": ["mon"], "times": ["09:00"]})
    talk.agree("schedule_update", task=task["id"], clear=["days"])
    assert world.task(task)["schedule"] == {"kind": "daily", "times": ["09:00"]}


def test_a_long_result_is_read_whole_by_asking_for_one_run(world, talk):
    task = world.add(reminder("word " * 3000 + "the end"))
    for __ in range(2):
        world.run(task)
    assert "the end" not in talk.use("schedule_runs")
    assert "the end" in talk.use("schedule_runs", limit=1)


def test_a_task_gets_no_more_than_its_chat_could(world, model, tmp_path):
    for name in ("mine", "other"):
        (tmp_path / name).mkdir()
        world.post("/projects", {"name": name, "path": str(tmp_path / name)})
        world.post("/secrets", {"name": name, "value": f"value-of-{name}"})
    world.patch("/policy", {"tools": ["web", "files", "host"]})
    talk = Conversation(world, model, project="mine", secrets=["MINE"], tools=["host"])
    for beyond, cause in [
        ({"tools": ["host"]}, "in person"),
        ({"tools": ["shell"]}, "policy does not allow"),
        ({"secrets": ["OTHER"]}, "does not have itself: OTHER"),
        ({"project": "other"}, "does not have itself: other"),
    ]:
        assert cause in talk.use("schedule_create", **PULL_REQUESTS | beyond)
    assert "tools: web, files\n" in talk.use("schedule_options")
    world.add(agent(tools=["host"]), name="Nightly")
    assert "in person" in talk.use("schedule_update", task="Nightly", prompt="Something else")
    preview, __ = talk.agree("schedule_create", **PULL_REQUESTS, secrets=["MINE"])
    assert "project: mine\n" in preview
    assert "secrets: MINE\n" in preview
    assert world.items("/tasks")[-1]["action"]["project"] == "mine"


def test_a_task_can_work_in_the_chat_that_made_it(world, model):
    talk = Conversation(world, model, pinned=True)
    talk.agree("schedule_create", **PULL_REQUESTS, chat="this")
    assert world.items("/tasks")[0]["action"]["chat_id"] == talk.chat["id"]


def test_listing_pausing_running_and_reading_runs(world, talk):
    task = world.add(script("echo 81% full"), daily("09:00"), name="Disk")
    world.user("ann").add(reminder(), name="Private")
    listed = talk.use("schedule_list")
    assert re.fullmatch(
        rf"Task {task['id']} \| Disk \| script .* next Monday 2027-03-01 09:00.*", listed
    )
    assert "no task named" in talk.use("schedule_pause", task="Private")
    assert "> echo 81% full" in talk.use("schedule_show", task=int(task["id"]))
    talk.use("schedule_pause", task="disk")
    assert world.task(task)["state"] == "paused"
    talk.use("schedule_run", task="disk")
    world.settle()
    assert 'succeeded\n<data source="output">\n81% full' in talk.use("schedule_runs", task="disk")
    talk.use("schedule_resume", task="disk")
    assert world.task(task)["state"] == "active"


def test_channels_are_named_and_their_urls_are_not(world, talk):
    world.post("/channels", {"name": "phone", "url": "http://127.0.0.1:9/private-path"})
    options = talk.use("schedule_options")
    assert "phone" in options.splitlines()[1]
    assert "127.0.0.1" not in options


def test_a_reminder_is_snoozed_and_marked_done(world, talk):
    world.add(reminder(), at("5m"), name="Tea")
    world.advance("5m")
    item = re.search(r"item (\d+)", talk.use("inbox_list"))[1]
    assert "2027-03-01 09:05" in talk.use("inbox_snooze", item=item, until="1h")
    talk.use("inbox_done", item=item)
    assert [(one["done"], one["remind_at"]) for one in world.inbox()] == [(True, None)]


def test_an_agent_that_offers_no_scheduling_has_no_schedule_tools(world, model):
    world.post("/agents", {"name": "help", "scheduling": False})
    model.script(call("schedule_list"), "I cannot.")
    world.say(world.post("/chats", {"agent": "help"}), "What is scheduled?")
    assert not [name for name in model.requests[0].tools if name.startswith("schedule_")]
    assert "not granted" in model.requests[1].tool_results[0]
