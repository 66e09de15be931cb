"""Policy, quotas and fair shares."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from hourhand import network
from tests.support.api import MANUAL, agent, at, daily, eventually, every, reminder, script
from tests.support.model import Hold, Text


@pytest.fixture
def database_url(both_databases):
    return both_databases


def test_the_quota_holds_under_concurrent_creating_and_resuming(world, ann):
    world.patch("/policy", {"max_active_tasks": 5})
    task = {"name": "Task", "schedule": daily("09:00"), "action": reminder()}
    paused = ann.post("/tasks/batch", {"tasks": [task | {"paused": True}] * 10})["items"]
    requests = [
        request
        for one in paused
        for request in (
            ("/tasks", task),
            (f"/tasks/{one['id']}/resume", None),
            ("/tasks/batch", {"tasks": [task] * 2}),
        )
    ]
    with ThreadPoolExecutor(len(requests)) as pool:
        answers = list(pool.map(lambda sent: ann.http.post(sent[0], json=sent[1]), requests))
    assert {answer.status_code for answer in answers} <= {200, 201, 403}
    assert len(ann.items("/tasks", state="active")) == 5
    assert len(world.post("/tasks/batch", {"tasks": [task] * 6})["items"]) == 6


def test_reviving_a_finished_task_counts_against_the_quota(world, ann):
    world.patch("/policy", {"max_active_tasks": 1})
    finished = ann.add(reminder(), at("1m"))
    world.advance("1m")
    ann.add(reminder())
    ann.patch(f"/tasks/{finished['id']}", {"schedule": daily("09:00")}, expect=403)


def test_each_workspace_has_its_own_policy(world, ann):
    world.post("/workspaces", {"name": "lab"})
    bob = world.user("bob", workspace="lab")
    strict = {"min_member_interval": "1h", "max_timeout": "10m", "tools": ["web"]}
    world.patch("/policy", strict, workspace="lab")
    for action, fields, status, field in (
        (reminder(), {"schedule": every("1m")}, 422, "schedule"),
        (agent(), {"timeout": "11m"}, 422, "timeout"),
        (agent(tools=["files"]), {}, 403, "action.tools"),
    ):
        ann.add(action, **fields)
        assert bob.add(action, expect=status, **fields)["field"] == field
    ann.add(reminder(), every("59s"), expect=422)
    ann.add(agent(), every("4m"), expect=422)
    ann.get("/policy", workspace="lab", expect=403)


def test_a_tool_that_policy_withdraws_stops_the_tasks_that_have_it(world, ann, model):
    task = ann.add(agent(tools=["files"]))
    world.patch("/policy", {"tools": []})
    run = ann.run(task)
    assert (run["reason"], model.requests) == ("setup", [])
    assert "policy" in run["error"]


def test_one_members_200_slow_runs_do_not_starve_another(world, ann, model):
    bob, hold = world.user("bob"), Hold()
    model.respond = lambda request: hold if "slow" in request.prompt else "Quick."
    slow = {"name": "Slow", "schedule": at("1m"), "action": agent("slow")}
    ann.post("/tasks/batch", {"tasks": [slow] * 200})
    world.jump("1m", busy=True)
    model.wait_for(7, timeout=60)
    assert bob.run(bob.add(agent("quick")))["output"] == "Quick."
    assert ann.get("/status")["runs"] == {"running": 7, "queued": 193}


def running(api):
    return api.get("/status")["runs"]["running"]


def test_freed_slots_go_to_whoever_has_fewest(world, sandbox):
    world.restart(script_capacity=5)
    ann, bob = world.user("ann"), world.user("bob")
    slow = {"name": "Slow", "schedule": MANUAL, "action": script("sleep 280")}
    for member in (ann, bob):
        for task in member.post("/tasks/batch", {"tasks": [slow] * 8})["items"]:
            member.start(task)
        eventually(lambda member=member: running(member) == (4 if member is ann else 1))
    for run in ann.items("/runs", status="running")[:2]:
        ann.until(ann.post(f"/runs/{run['id']}/cancel")["id"])
    eventually(lambda: running(bob) == 2)
    assert running(ann) == 2


def test_a_workspaces_budget_is_shared_by_its_members(world, ann, model):
    world.patch("/policy", {"budget": {"daily_tokens": 100}})
    model.respond = lambda request: Text(input_tokens=100)
    reasons = Counter(api.run(api.add(agent()))["reason"] for api in (ann, world.user("bob")))
    assert reasons == {None: 1, "budget": 1}


def test_a_member_cannot_reprice_the_servers_own_key(ann, model, monkeypatch):
    monkeypatch.setattr(network, "is_public", lambda address: address == "127.0.0.1")
    free = {"name": "free", "provider": "openai-chat", "input_price": 0, "output_price": 0}
    ann.post("/models", free)
    assert ann.run(ann.add(agent(model="free:gpt-4o")))["usage"]["cost"] > 0
