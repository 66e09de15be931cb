"""Downtime, sleep and clock jumps."""

from datetime import timedelta

import pytest

from tests.support.api import agent, at, daily, eventually, every, reminder, script
from tests.support.world import MONDAY_8AM


def ledger(world, task):
    return [(run["status"], run["reason"], run["occurrences"]) for run in world.runs(task)]


@pytest.mark.parametrize("action", [reminder(), script("true")], ids=["reminder", "script"])
def test_after_a_week_down_the_newest_runs_late_and_the_rest_are_one_row(world, action):
    task = world.add(action, daily("09:00"), name="Brief")
    world.restart(down_for="7d")
    world.settle()
    missed, caught_up = world.runs(task)
    assert (missed["reason"], missed["occurrences"]) == ("missed", 6)
    assert missed["scheduled_for"] == "2027-03-01T09:00:00Z"
    assert missed["missed_until"] == "2027-03-06T09:00:00Z"
    assert (caught_up["status"], caught_up["late"]) == ("succeeded", True)
    assert caught_up["scheduled_for"] == "2027-03-07T09:00:00Z"
    assert caught_up["started_at"] == "2027-03-08T08:00:00Z"
    assert world.task(task)["next_run_at"] == "2027-03-08T09:00:00Z"
    (notice,) = [item for item in world.inbox() if item["kind"] == "notice"]
    assert notice["title"] == "Brief did not run"
    assert "6 runs" in notice["text"]


@pytest.mark.parametrize(
    ("sleep", "expected"),
    [
        ("3h4m59s", [("skipped", "missed", 2), ("succeeded", None, 1)]),
        ("3h5m", [("skipped", "missed", 3)]),
    ],
)
def test_without_catch_up_only_a_time_under_five_minutes_late_runs(world, sleep, expected):
    task = world.add(reminder(), every("1h"))
    assert task["catch_up"] is False
    world.jump(sleep)
    assert ledger(world, task) == expected
    assert not [item for item in world.inbox() if item["kind"] == "notice"]


def test_a_chain_catches_up_in_order(world, model):
    collect = world.add(script("sleep 0.2; echo fresh"), daily("09:00"))
    digest = world.add(agent(upstream=[collect["id"]], upstream_max_age="2h"), daily("09:30"))
    world.jump("4h")
    assert ledger(world, digest) == [("succeeded", None, 1)]
    assert "fresh" in model.requests[0].prompt


def test_a_year_of_seconds_is_one_row(world):
    task = world.add(reminder(), every("1s"))
    world.jump("365d")
    assert ledger(world, task) == [("skipped", "missed", 365 * 86400 - 1), ("succeeded", None, 1)]


def test_a_one_shot_older_than_its_catch_up_limit_expires_and_says_so(world):
    task = world.add(reminder(), at("1h"), catch_up_within="2h")
    world.jump("3h1s")
    assert ledger(world, task) == [("skipped", "missed", 1)]
    assert world.task(task)["state"] == "expired"
    assert [item["kind"] for item in world.inbox()] == ["notice"]


def test_a_clock_set_back_repeats_nothing_even_through_edits(world):
    task = world.add(reminder(), every("10m"))
    world.advance("30m")
    world.jump(MONDAY_8AM)
    world.post(f"/tasks/{task['id']}/pause")
    world.post(f"/tasks/{task['id']}/resume")
    world.patch(f"/tasks/{task['id']}", {"schedule": {"kind": "cron", "expr": "*/10 * * * *"}})
    world.advance("40m")
    times = [run["scheduled_for"][11:16] for run in world.runs(task)]
    assert times == ["08:10", "08:20", "08:30", "08:40"]


def test_time_with_scheduling_off_counts_as_downtime(world):
    task = world.add(reminder(), every("10m"))
    world.call("PUT", "/scheduling", {"enabled": False})
    world.jump("1h7m")
    assert world.runs(task) == []
    assert "Scheduling is off" in world.get(f"/tasks/{task['id']}/why", time="8:20")["answer"]
    assert world.run(task)["status"] == "succeeded"
    world.call("PUT", "/scheduling", {"enabled": True})
    world.settle()
    assert ledger(world, task) == [("succeeded", None, 0), ("skipped", "missed", 6)]


@pytest.mark.parametrize("how", ["pause", "reschedule"])
def test_a_due_time_that_the_dispatcher_has_not_seen_survives_an_edit(world, how):
    task = world.add(reminder(), every("10m"))
    world.settle()
    world.now += timedelta(minutes=10)
    if how == "pause":
        world.post(f"/tasks/{task['id']}/pause")
    else:
        world.patch(f"/tasks/{task['id']}", {"schedule": daily("20:00")})
    assert ledger(world, task) == [("succeeded", None, 1)]


@pytest.mark.parametrize("column", ["timing", "routing"])
def test_a_task_that_cannot_be_planned_is_disabled_and_the_rest_fire(world, column):
    broken, sound = (world.add(reminder(), every("1m")) for __ in range(2))
    world.sql(f"UPDATE tasks SET {column} = '[1' WHERE id = :id", id=int(broken["id"]))
    world.advance("2m")
    assert len(world.runs(sound)) == 2
    listed = world.items("/tasks")
    assert [task["state"] for task in listed] == ["disabled", "active"]
    assert "cannot be loaded or planned" in listed[0]["state_reason"]
    assert "was disabled" in world.inbox()[0]["title"] + world.inbox()[1]["title"]
    world.delete(f"/tasks/{broken['id']}")


def test_a_local_task_follows_the_machine(world, monkeypatch):
    from hourhand.schedule import zones

    monkeypatch.setattr(zones, "_machine_zone", lambda period: zones.ZoneInfo("Europe/Berlin"))
    task = world.add(reminder(), daily("12:00"), timezone="local")
    assert task["next_run_at"] == "2027-03-01T11:00:00Z"
    monkeypatch.setattr(zones, "_machine_zone", lambda period: zones.ZoneInfo("America/New_York"))
    world.restart()
    eventually(lambda: world.task(task)["next_run_at"] == "2027-03-01T17:00:00Z")


def test_why_explains_any_time(world):
    task = world.add(reminder(), every("1h"), bounds={"active_hours": "06:00-20:00"})
    world.advance("1h")
    world.jump("3h30m")

    def why(time):
        return world.get(f"/tasks/{task['id']}/why", time=time)["answer"]

    assert "succeeded" in why("9am")
    assert "was due at 2027-03-01 11:00, and was skipped" in why("11:00")
    assert "off or asleep" in why("11:00")
    assert "next due at 2027-03-01 13:00" in why("11:30")
    assert "outside the active hours" in why("2027-03-01 22:00")
    assert why("2027-03-02 09:00") == "It is due at 2027-03-02 09:00."
    assert "12:00" in world.get(f"/tasks/{task['id']}/why")["answer"]
