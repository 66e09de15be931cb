"""The REST contract for tasks."""

import pytest

from tests.support.api import MANUAL, agent, at, daily, every, reminder, script


@pytest.fixture
def database_url(both_databases):
    return both_databases


def new(**fields):
    return {"name": "Task", "schedule": MANUAL, "action": reminder(), **fields}


def test_a_new_task_is_answered_as_it_is_later_read(world):
    weekly = {"kind": "weekly", "days": ["mon", "fri"], "times": ["09:00"]}
    task = world.add(agent(), weekly, timezone="Asia/Tokyo", timeout="30m", expect=201)
    assert task == world.task(task)
    assert (task["schedule"], task["timeout"], task["revision"]) == (weekly, "30m", 1)
    assert (task["next_run_at"], task["catch_up"]) == ("2027-03-05T00:00:00Z", True)
    assert "09:00" in task["description"]


def test_bad_input_names_its_field_and_changes_nothing(world):
    cases = [
        ({"name": " "}, "name"),
        ({"name": "x" * 201}, "name"),
        ({"name": "two\nlines"}, "name"),
        ({"colour": "red"}, "colour"),
        ({"timezone": "Mars/Olympus"}, "timezone"),
        ({"agent": "nobody"}, "agent"),
        ({"schedule": {"kind": "sometimes"}}, "schedule.kind"),
        ({"schedule": {"kind": "daily"}}, "schedule.times"),
        ({"schedule": {"kind": "cron", "expr": "0 0 30 2 *"}}, "schedule.expr"),
        ({"schedule": at("2020-01-01 10:00")}, "schedule.at"),
        ({"schedule": every("1m"), "action": agent()}, "schedule"),
        ({"timeout": "3h"}, "timeout"),
        ({"timeout": 300}, "timeout"),
        ({"action": reminder("x" * 20_001)}, "action.text"),
        ({"action": reminder("a\0b")}, "action.text"),
        ({"action": script("é" * 140_000)}, "action.source"),
        ({"action": script("true", secrets=["NONE"])}, "action.secrets"),
        ({"action": agent(model="gpt")}, "action.model"),
        ({"action": agent(tools=["root"])}, "action.tools.0"),
    ]
    for fields, field in cases:
        response = world.http.post("/tasks", json=new(**fields))
        assert (response.status_code, response.json()["field"]) == (422, field), response.text
        assert response.headers["content-type"] == "application/problem+json"
    assert world.items("/tasks") == []


def test_an_edit_keeps_what_it_omits_and_null_clears(world):
    task = world.add(agent(tools=["web"], thinking="low"), daily("09:00"), timeout="5m")
    path = f"/tasks/{task['id']}"
    edited = world.patch(path, {"action": {"prompt": "Other", "thinking": None}, "timeout": None})
    assert edited["action"] == task["action"] | {"prompt": "Other", "thinking": None}
    assert (edited["timeout"], edited["schedule"], edited["revision"]) == (
        None,
        task["schedule"],
        2,
    )
    assert world.patch(path, {"key": None, "action": {"gate": None}})["action"] == edited["action"]
    world.patch(path, {"name": "Late", "revision": 1}, expect=409)
    assert world.patch(path, {"action": reminder()}, expect=422)["field"] == "action.kind"
    assert world.patch(path, {"name": None}, expect=422)["field"] == "name"
    assert world.patch(path, {"colour": None}, expect=422)["field"] == "colour"


def test_a_key_in_use_gives_the_existing_task(world):
    task = world.add(reminder(), at("8:05"), key="tea")
    assert world.add(reminder("Other"), at("2020-01-01 10:00"), key="tea", expect=200) == task
    batch = [new(key="tea"), new(key="cake"), new(), new(key="cake")]
    ids = [one["id"] for one in world.post("/tasks/batch", {"tasks": batch})["items"]]
    assert (ids[0], ids[3], len(world.items("/tasks"))) == (task["id"], ids[1], 3)
    world.patch(f"/tasks/{ids[1]}", {"key": "tea"}, expect=409)


def test_a_batch_is_all_or_nothing(world):
    batch = [new(name=f"Task {n}", schedule=every(f"{n + 1}m"), paused=n == 2) for n in range(1500)]
    batch[5] |= {"action": agent(), "bounds": {"jitter": "1m"}}
    bad = [*batch, new(channels=["nowhere"])]
    assert world.post("/tasks/batch", {"tasks": bad}, expect=422)["field"] == "tasks.1500.channels"
    assert world.items("/tasks") == []
    assert world.post("/tasks/batch", {"tasks": batch}, expect=201)["items"] == world.items(
        "/tasks"
    )
    assert "10,000" in world.post("/tasks/batch", {"tasks": [new()] * 10_001}, expect=422)["detail"]


def test_lists_filter_and_page_newest_first(world):
    for name, action in [
        ("Disk 100%", script("true")),
        ("Straße", reminder()),
        ("Tea", reminder()),
    ]:
        world.add(action, name=name, paused=name == "Tea")

    def names(**params):
        return [task["name"] for task in world.items("/tasks", **params)]

    assert names(limit=1) == ["Disk 100%", "Straße", "Tea"]
    assert (names(q="%"), names(q="STRASSE")) == (["Disk 100%"], ["Straße"])
    assert (names(kind="script"), names(state="paused")) == (["Disk 100%"], ["Tea"])
    assert world.get("/tasks/find", ref="tea")["name"] == "Tea"
    world.get("/tasks", limit=1001, expect=422)
    world.get("/tasks", cursor="1.2", expect=422)
    for missing in ("999", "nothing", "9" * 30):
        world.get(f"/tasks/{missing}", expect=404)


def test_a_page_of_long_outputs_ends_early_and_cuts_none(world):
    task = world.add(script("head -c 1000000 /dev/zero | tr '\\0' x"), channels=[])
    for __ in range(10):
        world.run(task)
    assert world.get("/runs")["next_cursor"]
    assert [len(run["output"]) for run in world.runs(task)] == [1_000_000] * 10


def test_a_preview_may_start_from_any_instant(world):
    asked = {"schedule": {"kind": "cron", "expr": "30 2 * * *"}, "timezone": "America/New_York"}
    preview = world.post(
        "/schedules/preview", {**asked, "after": "2016-03-12T12:00:00Z", "count": 2}
    )
    assert preview["next"] == ["2016-03-13T07:00:00Z", "2016-03-14T06:30:00Z"]
    assert "daylight saving" in preview["notes"][0]


def test_changes_are_audited(world):
    task = world.add(reminder())
    world.patch(f"/tasks/{task['id']}", {"name": "Other"})
    world.run(task)
    world.delete(f"/tasks/{task['id']}")
    entries = [entry for entry in world.items("/audit") if entry["action"].startswith("task.")]
    assert [entry["action"][5:] for entry in entries] == ["create", "update", "run", "delete"]
    assert {(e["user"], e["interface"], e["subject_id"]) for e in entries} == {
        ("admin", "api", task["id"])
    }
