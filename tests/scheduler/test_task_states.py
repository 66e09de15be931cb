"""Edits, pauses, bounds, and how tasks end."""

import pytest

from tests.support.api import MANUAL, agent, at, daily, eventually, every, reminder, script


@pytest.mark.parametrize(("source", "state"), [("true", "completed"), ("false", "failed")])
def test_a_one_shot_ends_as_its_run_did(world, source, state):
    task = world.add(script(source), at("1m"))
    world.advance("1h")
    assert (world.task(task)["state"], world.task(task)["next_run_at"]) == (state, None)
    assert world.run(task)["occurrences"] == 0
    assert world.task(task)["state"] == state
    assert [one["id"] for one in world.items("/tasks", state="finished")] == [task["id"]]
    world.post(f"/tasks/{task['id']}/resume", expect=409)
    assert world.patch(f"/tasks/{task['id']}", {"schedule": at("5m")})["state"] == "active"


@pytest.mark.parametrize("action", [reminder(), script("true")], ids=["reminder", "script"])
@pytest.mark.parametrize(
    ("bounds", "state"), [({"max_runs": 3}, "completed"), ({"end": "8:35"}, "expired")]
)
def test_bounds_end_a_task(world, action, bounds, state):
    task = world.add(action, every("10m"), bounds=bounds)
    world.run(task)
    world.advance("2h")
    assert sum(run["occurrences"] for run in world.runs(task)) == 3
    assert world.task(task)["state"] == state


def test_bounds_hold_for_upstreams_and_trigger_urls_too(world, model):
    upstream = world.add(script("echo news"), every("1h"))
    action = agent(upstream=[upstream["id"]], after_upstream=True)
    task = world.add(action, bounds={"active_hours": "11:00-20:00", "max_runs": 2})
    url = world.post(f"/tasks/{task['id']}/trigger")["url"]
    assert "outside the active hours" in world.post(url, expect=409)["detail"]
    world.advance("8h")
    assert [run["started_at"][11:16] for run in world.runs(task)] == ["11:00", "12:00"]
    assert world.task(task)["state"] == "completed"
    assert world.patch(f"/tasks/{task['id']}", {"schedule": every("1h")})["state"] == "active"


def test_a_task_that_lost_its_required_upstream_is_not_resumed_without_one(world, model):
    upstream = world.add(script("echo news"))
    task = world.add(agent(upstream=[upstream["id"]], upstream_required=True), every("1h"))
    world.delete(f"/tasks/{upstream['id']}", force=True)
    assert world.post(f"/tasks/{task['id']}/resume", expect=422)["field"] == "action.upstream"
    world.patch(f"/tasks/{task['id']}", {"action": {"upstream_required": False}})
    assert world.post(f"/tasks/{task['id']}/resume")["state"] == "active"


def test_a_one_shot_paused_over_its_time_says_so(world):
    task = world.add(reminder(), at("1m"), paused=True)
    world.advance("1h")
    resumed = world.post(f"/tasks/{task['id']}/resume")
    assert (resumed["state"], world.runs(task)) == ("expired", [])
    assert "while it was paused" in world.get(f"/tasks/{task['id']}/why")["answer"]


def test_a_task_with_a_run_in_progress_is_still_current(world):
    task = world.add(script("sleep 600"), at("1m"))
    world.advance("2m", busy=True)
    assert world.items("/tasks", state="current")[0]["state"] == "active"
    (run,) = world.runs(task)
    world.post(f"/runs/{run['id']}/cancel")
    world.until(run["id"])
    assert world.task(task)["state"] == "failed"


def test_renaming_or_saving_the_same_schedule_moves_nothing(world):
    task = world.add(reminder(), every("1h"), bounds={"jitter": "5m"})
    world.advance("20m")
    for changes in ({"name": "Other"}, {"schedule": every("60m")}, {"schedule": task["schedule"]}):
        assert world.patch(f"/tasks/{task['id']}", changes)["next_run_at"] == task["next_run_at"]
    assert world.post(f"/tasks/{task['id']}/resume")["next_run_at"] == task["next_run_at"]
    world.advance("1h")
    assert [run["scheduled_for"] for run in world.runs(task)] == [task["next_run_at"]]


def test_a_changed_schedule_applies_from_the_edit_on(world):
    task = world.add(reminder(), every("6h"))
    world.advance("2h")
    edited = world.patch(f"/tasks/{task['id']}", {"schedule": every("5m")})
    assert edited["next_run_at"] == "2027-03-01T10:05:00Z"
    edited = world.patch(f"/tasks/{task['id']}", {"schedule": daily("09:00")})
    assert (edited["next_run_at"], edited["catch_up"]) == ("2027-03-02T09:00:00Z", True)
    assert world.runs(task) == []


def test_resuming_counts_from_now(world):
    task = world.add(reminder(), daily("09:00"))
    assert world.post(f"/tasks/{task['id']}/pause")["next_run_at"] is None
    world.advance("3d")
    assert world.post(f"/tasks/{task['id']}/resume")["next_run_at"] == "2027-03-04T09:00:00Z"
    assert world.runs(task) == []


def test_run_now_works_while_paused_and_leaves_the_schedule_alone(world):
    active, paused = (world.add(script("echo hi"), every("1h"), paused=p) for p in (False, True))
    for task in (active, paused):
        run = world.run(task)
        assert (run["trigger"], run["output"], run["revision"]) == ("manual", "hi\n", 1)
        now = world.task(task)
        assert (now["state"], now["next_run_at"]) == (task["state"], task["next_run_at"])
        assert now["recent"] == [{"id": run["id"], "status": "succeeded"}]


def test_a_test_is_listed_but_delivers_only_if_asked(world):
    task = world.add(script("echo saved"), MANUAL)
    changes = {"action": {"source": "echo edited"}}
    run = world.until(world.post(f"/tasks/{task['id']}/test", {"changes": changes})["id"])
    assert (run["trigger"], run["output"]) == ("test", "edited\n")
    assert (world.runs(task), world.inbox(), world.task(task)["succeeded"]) == ([run], [], 0)
    draft = {"name": "Draft", "schedule": MANUAL, "action": reminder("Try")}
    world.until(world.post("/tasks/test", draft, deliver=True)["id"])
    assert [item["text"] for item in world.inbox()] == ["Try"]
    assert len(world.items("/tasks")) == 1


def test_history_is_pruned_but_for_what_is_always_kept(world):
    source = "[ -e once ] && exit 1; touch once; echo first"
    task, plain = world.add(script(source), every("1m")), world.add(reminder(), every("1m"))
    world.advance("30m")
    snoozed = next(item for item in world.inbox() if item["kind"] == "reminder")
    world.post(f"/inbox/{snoozed['id']}/snooze", {"until": "200d"})
    for one in (task, plain):
        world.post(f"/tasks/{one['id']}/pause")
    world.restart(down_for="91d")
    eventually(lambda: len(world.runs(task)) < 30)
    assert [run["status"] for run in world.runs(task)] == ["succeeded"] + ["failed"] * 20
    assert len(world.runs(plain)) == 21
    assert len([item for item in world.inbox() if item["kind"] == "reminder"]) == 21
