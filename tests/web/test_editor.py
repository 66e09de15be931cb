import pytest

from hourhand.domain.templates import templates
from tests.support.api import agent, at, daily, every, reminder, script

TASKS = {
    "once": {
        "action": reminder("\n two\r\nlines \n", repeat={"every": "15m"}),
        "schedule": at("90s"),
    },
    "interval": {
        "action": script("true", monitor=True),
        "schedule": every("7m", anchor="2027-03-01T08:00:01.5Z"),
        "bounds": {"end": "2027-06-01T00:00:00.25Z", "active_days": ["mon"], "jitter": "30s"},
        "failure_channels": [],
        "key": "kept",
    },
    "monthly": {
        "action": agent(tools=["files", "web"], gate={"source": "date"}, thinking="high"),
        "schedule": {"kind": "monthly", "days": [1, "last"], "times": ["09:00", "17:30"]},
        "budget": {"daily_tokens": 5000, "daily_cost": 0.5},
        "timezone": "Asia/Tokyo",
    },
}


def edit(visitor, task, changes=()):
    return visitor.submit(f"/tasks/{task['id']}/edit", changes)


@pytest.mark.parametrize("fields", TASKS.values(), ids=TASKS)
def test_a_rename_changes_nothing_else(world, visitor, fields):
    task = world.add(**fields)
    world.jump("0.5s")
    edit(visitor, task, {"name": "Renamed"}).raise_for_status()
    after = world.task(task)
    assert {name for name in task if task[name] != after[name]} == {
        "name",
        "revision",
        "updated_at",
    }


def test_an_edit_can_change_the_schedule_and_clear_fields(world, visitor):
    task = world.add(**TASKS["monthly"])
    cleared = ("action.gate.source", "action.thinking", "budget.daily_tokens", "budget.daily_cost")
    weekly = {"schedule.kind": "weekly", "schedule.days[]": ["", "sat"], "action.tools[]": ""}
    edit(visitor, task, dict.fromkeys(cleared, "") | weekly).raise_for_status()
    after = world.task(task)
    assert after["schedule"] == {"kind": "weekly", "days": ["sat"], "times": ["09:00", "17:30"]}
    action = after["action"]
    assert (action["gate"], action["thinking"], action["tools"], after["budget"]) == (
        None,
        None,
        [],
        None,
    )


def test_a_new_zone_reads_the_time_as_it_is_shown(world, visitor):
    task = world.add(reminder(), at("2027-04-01 09:00"))
    edit(visitor, task, {"timezone": "Asia/Tokyo"})
    assert world.task(task)["next_run_at"] == "2027-04-01T00:00:00Z"


def test_a_stale_form_does_not_overwrite_a_newer_edit(world, visitor):
    task = world.add(reminder(), daily("09:00"))
    page = f"/tasks/{task['id']}/edit"
    stale = visitor.fields(page, page)
    world.patch(f"/tasks/{task['id']}", {"name": "Newer"})
    assert visitor.post(page, data=stale).status_code == 409
    assert world.task(task)["name"] == "Newer"


@pytest.mark.parametrize(("kind", "blank"), [("at", "at"), ("monthly", "dates"), ("cron", "expr")])
def test_a_blank_in_the_schedule_is_asked_for_plainly(visitor, kind, blank):
    given = {"name": "Tea", "action.text": "Tea", "schedule.kind": kind, f"schedule.{blank}": ""}
    page = visitor.submit("/tasks/new", given).text
    assert f'schedule-{blank}-note" role="alert">This is required.' in page
    assert "Fill in the schedule" in page


def test_every_template_makes_its_task(world, visitor):
    for template in templates():
        visitor.submit(
            f"/tasks/new?template={template.key}", {"understood": "true"}
        ).raise_for_status()
        made = world.items("/tasks")[-1]
        direct = world.post("/tasks", template.task)
        for field in (
            "name",
            "schedule",
            "bounds",
            "action",
            "channels",
            "catch_up",
            "next_run_at",
        ):
            assert made[field] == direct[field]


@pytest.mark.parametrize(
    "action",
    [
        {"action.kind": "script", "action.source": "date"},
        {"action.kind": "agent", "action.prompt": "Look", "action.gate.source": "date"},
    ],
)
def test_a_script_is_neither_saved_nor_tested_until_acknowledged(world, visitor, action):
    for intent in ("", "test"):
        answer = visitor.submit("/tasks/new", {"name": "Check", "intent": intent, **action})
        assert (answer.status_code, "Tick this" in answer.text) == (422, True)
    assert world.items("/tasks") == world.items("/runs") == []


@pytest.mark.parametrize(
    ("allowed", "ticked"), [(["web", "files", "shell"], ["web", "files"]), (["shell"], [])]
)
def test_a_new_agent_task_starts_with_the_safe_tools_that_policy_allows(
    world, visitor, allowed, ticked
):
    world.patch("/policy", {"tools": allowed})
    assert visitor.fields("/tasks/new", "/tasks/new")["action.tools[]"] == ["", *ticked]


def test_no_field_can_be_made_to_break_the_page(world, visitor):
    task = world.add(**TASKS["monthly"])
    for page in ("/tasks/new", f"/tasks/{task['id']}/edit"):
        good = visitor.fields(page, page) | {"name": "x", "action.text": "x"}
        for junk in (
            "schedule",
            "action",
            "bounds",
            "budget",
            "action.gate",
            "timezone",
            "revision",
        ):
            for name in (junk, f"{junk}[]", f"{junk}.kind.x"):
                assert visitor.post(f"{page}/preview", data=good | {name: "\0"}).status_code == 200
                assert (
                    visitor.post(page, data=good | {name: "\0"}, follow_redirects=False).status_code
                    < 500
                )
