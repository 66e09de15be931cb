"""Gates and budgets."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.api import agent, at, eventually, every
from tests.support.model import KEY, Endless, Error, Text, call
from tests.support.needs import program
from tests.support.receivers import WebhookReceiver


@contextmanager
def served(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture
def priced(world, model):
    """The default model costs $10 for a million tokens."""
    endpoint = {"name": "priced", "provider": "openai-chat", "base_url": model.url, "api_key": KEY}
    world.post("/models", {**endpoint, "model": "scripted", "input_price": 10, "output_price": 10})
    world.patch("/me/preferences", {"model": "priced"})


def test_a_gate_watching_a_page_for_a_day_wakes_the_model_only_on_change(world, model, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("Price: 10")
    with served(tmp_path) as url:
        gate = {"source": f"{program('curl')} -fsS {url}/page.html", "when": "changed"}
        task = world.add(agent(gate=gate), every("5m"))
        world.advance("8h")
        assert len(model.requests) == 1
        page.write_text("Price: 12")
        world.until(world.post(f"/tasks/{task['id']}/test")["id"])
        model.script(Error(400))
        world.advance("16h")
    # The test, the run that failed, and the next one all see the change.
    assert ["Price: 12" in request.prompt for request in model.requests] == [False] + [True] * 3
    reasons = [run["reason"] for run in world.runs(task) if run["trigger"] == "schedule"]
    assert (len(reasons), reasons.count("gate")) == (288, 285)
    assert world.get("/usage")["total"]["avoided"] == 285
    assert len(world.items("/chats")) == 4


@pytest.mark.parametrize(
    ("source", "reason", "requests"),
    [("true", "gate", 0), ("echo news", None, 1), ("echo news; exit 2", "gate_failed", 0)],
)
def test_a_gate_on_output(world, model, source, reason, requests):
    run = world.run(world.add(agent(gate={"source": source})))
    assert (run["reason"], len(model.requests)) == (reason, requests)


def test_fifty_runs_at_once_overshoot_a_budget_by_less_than_one_request(world, model):
    world.restart(agent_capacity=50)
    world.patch("/users/admin", {"budget": {"daily_tokens": 5000}})
    model.respond, model.delay = (
        lambda request: Text("OK", input_tokens=100, output_tokens=700),
        0.2,
    )
    with WebhookReceiver() as phone:
        world.post("/channels", {"name": "phone", "url": phone.url})
        world.patch("/me/preferences", {"failure_channels": ["phone"]})
        task = {"name": "Task", "schedule": at("1m"), "action": agent()}
        world.post("/tasks/batch", {"tasks": [task] * 50})
        world.advance("1m")
        assert len(phone.accepted) == 1
    reasons = [run["reason"] for run in world.items("/runs")]
    assert (reasons.count(None), reasons.count("budget"), len(model.requests)) == (7, 43, 7)
    (notice,) = world.inbox()
    assert "daily budget of admin (5,000 tokens)" in notice["text"]


def test_a_money_budget_stops_a_task_until_the_next_day(world, model, priced):
    model.respond = lambda request: Text("OK", input_tokens=90_000, output_tokens=10_000)
    task = world.add(agent(), every("4h"), budget={"daily_cost": 2, "monthly_cost": 3})
    world.advance("24h")
    runs = world.runs(task)
    assert [run["reason"] for run in runs] == [None, None, "budget", None, "budget", "budget"]
    assert runs[0]["usage"]["cost"] == pytest.approx(1)
    assert "monthly" in runs[-1]["explanation"]
    assert len(world.inbox()) == 2
    usage = world.get("/usage")
    assert [(day["key"], day["cost"]) for day in usage["by_day"]] == [
        ("2027-03-01", 2),
        ("2027-03-02", 1),
    ]
    assert [one["name"] for one in usage["by_task"] + usage["by_model"]] == [
        "Task",
        "priced:scripted",
    ]
    preview = world.post("/schedules/preview", {"schedule": every("4h"), "task_id": task["id"]})
    assert preview["cost_per_month"] == pytest.approx(preview["runs_per_month"])


def test_a_budget_is_checked_during_a_run(world, model):
    model.respond = lambda request: call("list_files")
    run = world.run(world.add(agent(tools=["files"]), budget={"daily_tokens": 1}))
    assert (run["status"], run["reason"], len(model.requests)) == ("failed", "budget", 1)
    assert [item["title"] for item in world.inbox()] == ["A budget is used up"]


def test_a_run_is_capped(world, model):
    model.respond = lambda request: call("list_files")
    run = world.run(world.add(agent(tools=["files"], max_requests=3)))
    assert (run["reason"], len(model.requests)) == ("run_cap", 3)


def test_deleting_a_task_refunds_nothing(world, model):
    world.patch("/policy", {"budget": {"daily_tokens": 1}})
    task = world.add(agent())
    world.run(task)
    world.delete(f"/tasks/{task['id']}")
    assert world.run(world.add(agent()))["reason"] == "budget"


def test_an_unknown_price_is_never_zero_and_cannot_back_a_money_budget(world, model):
    assert world.add(agent(), budget={"daily_cost": 1}, expect=422)["field"] == "budget"
    task = world.add(agent())
    assert world.run(task)["usage"]["cost"] is None
    assert world.get("/usage")["total"]["cost"] is None
    world.patch("/users/admin", {"budget": {"daily_tokens": None}})
    assert "price of openai-chat:scripted is unknown" in world.run(task)["error"]
    assert len(model.requests) == 1


def test_usage_lists_the_largest_spenders_and_totals_all(world, model, monkeypatch):
    monkeypatch.setattr("hourhand.store.usage.MOST_PAYERS", 2)
    for name, sizes in {"Twice": [30, 30], "Small": [10], "Large": [50]}.items():
        task = world.add(agent(), name=name)
        for size in sizes:
            model.script(Text(input_tokens=size))
            world.run(task)
    usage = world.get("/usage")
    listed = [(one["name"], one["input_tokens"]) for one in usage["by_task"]]
    assert (listed, usage["total"]["input_tokens"]) == ([("Twice", 60), ("Large", 50)], 120)
    (user,) = world.get("/usage", everyone=True)["by_user"]
    assert (user["name"], user["input_tokens"]) == ("admin", 120)


def test_a_run_says_when_its_tokens_are_an_estimate(world, model):
    task = world.add(agent())
    model.script("Counted", Text("Uncounted", input_tokens=0, output_tokens=0), Endless(pause=1))
    assert world.run(task)["warnings"] == []
    (warning,) = world.run(task)["warnings"]
    assert "an estimate" in warning

    run = world.start(task)
    eventually(lambda: world.get(f"/runs/{run['id']}/output")["text"])
    world.post(f"/runs/{run['id']}/cancel")
    cancelled = world.until(run["id"])
    assert (cancelled["status"], cancelled["warnings"]) == ("cancelled", [warning])
