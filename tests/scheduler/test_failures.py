"""Retries, disabling, and what the owner hears."""

import pytest

from tests.support.api import agent, at, daily, every, script
from tests.support.model import Drop, Empty, Error, Text
from tests.support.receivers import WebhookReceiver


@pytest.fixture
def phone(world):
    with WebhookReceiver() as receiver:
        world.post("/channels", {"name": "phone", "url": receiver.url})
        yield receiver


def types(receiver):
    return [request.json["type"] for request in receiver.accepted]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Error(401), "model_auth"),
        (Error(400), "model_rejected"),
        (Error(429), "model_rate_limited"),
        (Error(503), "model_unavailable"),
        (Drop(), "model_unavailable"),
        (Empty(), "empty_reply"),
        (Text("RUN_FAILED: no access to the calendar"), "reported"),
    ],
)
def test_a_models_fault_is_a_failed_run_with_a_typed_reason(world, model, reply, reason):
    model.respond = lambda request: reply
    run = world.run(world.add(agent(), notify=False))
    assert (run["status"], run["reason"]) == ("failed", reason)
    assert run["error"] in world.inbox()[0]["text"]


def test_with_no_model_the_run_says_what_to_do(world):
    run = world.run(world.add(agent()))
    assert run["reason"] == "no_model"
    assert "hourhand model add" in run["error"]


def test_a_passing_error_is_retried_three_times_before_anyone_outside_hears(world, model, phone):
    model.respond = lambda request: Error(500)
    task = world.add(agent(), at("1m"), channels=["phone"])
    world.advance("7m")
    assert (world.task(task)["state"], types(phone)) == ("active", [])
    world.advance("1h")
    runs = world.runs(task)
    assert [run["started_at"][14:19] for run in runs] == ["01:00", "01:30", "02:30", "07:30"]
    assert [(run["attempt"], run["occurrences"]) for run in runs] == [
        (1, 1),
        (2, 0),
        (3, 0),
        (4, 0),
    ]
    assert (len(model.requests), world.task(task)["state"]) == (4, "failed")
    assert types(phone) == ["failure"]


def test_retry_after_is_honoured_and_a_retry_that_works_raises_no_alarm(world, model, phone):
    model.script(Error(429, retry_after=600))
    task = world.add(agent(), daily("08:01"), channels=["phone"])
    world.advance("1h")
    assert [run["started_at"][11:16] for run in world.runs(task)] == ["08:01", "08:11"]
    assert types(phone) == ["result"]
    assert world.inbox()[0]["text"].endswith("A later attempt succeeded.")


def test_no_retry_when_the_next_occurrence_comes_first(world, model):
    model.script(Error(429, retry_after=600))
    task = world.add(agent(), every("5m"))
    world.advance("19m")
    assert [run["trigger"] for run in world.runs(task)] == ["schedule"] * 3


def test_pausing_drops_a_waiting_retry_and_run_now_brings_it_forward(world, model):
    model.script(Error(500), Error(500))
    paused, hurried = (world.add(agent(), daily("08:01")) for __ in range(2))
    world.advance("1m")
    world.post(f"/tasks/{paused['id']}/pause")
    assert world.run(hurried)["attempt"] == 2
    world.advance("1h")
    assert [run["status"] for run in world.runs(paused)] == ["failed", "cancelled"]
    assert [run["status"] for run in world.runs(hurried)] == ["failed", "succeeded"]


def test_after_a_sleep_a_stale_retry_gives_way_to_the_new_occurrence(world, model):
    model.script(Error(503))
    task = world.add(agent(), daily("08:01"))
    world.advance("1m")
    world.jump("25h")
    assert [run["status"] for run in world.runs(task)] == ["failed", "cancelled", "succeeded"]


def test_other_retries_are_opt_in(world):
    plain, eager = (world.add(script("false"), at("1m"), retries=n) for n in (0, 2))
    world.advance("1h")
    assert (len(world.runs(plain)), len(world.runs(eager))) == (1, 3)


def test_ten_failures_disable_an_agent_task_but_never_a_script_or_a_gate(world, model):
    model.respond = lambda request: Error(401)
    actions = agent(), script("false"), agent(gate={"source": "false"})
    tasks = [world.add(action, every("5m")) for action in actions]
    world.advance("1h")
    assert [len(world.runs(task)) for task in tasks] == [10, 12, 12]
    assert [world.task(task)["state"] for task in tasks] == ["disabled", "active", "active"]
    assert "10 times in a row" in world.task(tasks[0])["state_reason"]
    assert "Task was disabled" in [item["title"] for item in world.inbox()]
    world.post(f"/tasks/{tasks[0]['id']}/resume")
    world.advance("5m")
    assert world.task(tasks[0])["state"] == "active"


def test_a_day_of_failing_every_minute(world, phone, tmp_path):
    if world.db.shared:
        length, failures = "130m", 130
    else:
        length, failures = "24h", 1440
    mended = tmp_path / "mended"
    task = world.add(script(f"[ -e {mended} ]"), every("1m"), notify=False, channels=["phone"])
    world.advance(length)
    (item,) = world.inbox()
    assert (item["kind"], item["count"]) == ("failure", failures)
    alerts = ["failure"] * -(-failures // 60)
    assert types(phone) == alerts
    mended.touch()
    world.advance("10m")
    assert types(phone) == [*alerts, "recovery"]
    assert [item["kind"] for item in world.inbox()] == ["failure", "recovery"]
    assert world.task(task)["failed"] == failures


def test_a_flapping_task_is_not_called_recovered_until_the_hour_is_over(world, phone):
    source = "rm up 2>/dev/null || { touch up; false; }"
    task = world.add(script(source), every("1m"), channels=["phone"])
    world.advance("50m")
    assert types(phone) == ["failure", "recovery", "failure"]
    world.patch(f"/tasks/{task['id']}", {"action": {"source": "true"}})
    world.advance("20m")
    assert types(phone) == ["failure", "recovery"] * 2


def test_a_failure_goes_out_when_its_retry_comes_to_nothing(world, model, phone):
    model.script(Error(503))
    task = world.add(agent(), at("1m"), channels=["phone"])
    world.advance("1m")
    world.patch(f"/tasks/{task['id']}", {"timezone": "Asia/Tokyo"})
    world.patch("/agents/main", {"stopped": True})
    world.advance("1h")
    assert [run["reason"] for run in world.runs(task)] == ["model_unavailable", "agent_stopped"]
    assert (types(phone), world.task(task)["state"]) == (["failure"], "failed")
    assert "tried again" not in phone.accepted[0].json["text"] + world.inbox()[0]["text"]


def test_a_retry_is_given_what_the_gate_said_only_once(world, model):
    model.script(Error(503), Error(503))
    task = world.add(agent(gate={"source": "[ -e seen ] || echo news; touch seen"}), at("1m"))
    world.advance("1h")
    assert ["news\n</data>" in request.prompt for request in model.requests] == [True] * 3
    assert world.task(task)["state"] == "completed"


def test_a_gate_that_hangs_is_the_gates_failure_and_a_quiet_one_mends_it(world, model, phone):
    gate = {"source": "[ -e hung ] || { touch hung; sleep 600; }"}
    task = world.add(agent(gate=gate), timeout="3s", channels=["phone"])
    assert [world.run(task)["reason"] for __ in range(2)] == ["gate_failed", "gate"]
    world.settle()
    assert types(phone) == ["failure", "recovery"]


def test_failure_channels_default_to_the_owners_and_then_the_tasks(world, phone):
    with WebhookReceiver() as pager:
        world.post("/channels", {"name": "pager", "url": pager.url})
        world.patch("/me/preferences", {"failure_channels": ["pager"]})
        world.run(world.add(script("false"), channels=["phone"]))
        world.run(world.add(script("false"), failure_channels=["phone"]))
        world.settle()
        assert (types(pager), types(phone)) == (["failure"], ["failure"])


def test_a_monitor_is_sent_at_once_then_hourly_and_once_when_it_clears(world, phone, tmp_path):
    state = tmp_path / "state"
    state.write_text("")
    world.add(script(f"cat {state}", monitor=True), every("10m"), channels=["inbox", "phone"])
    world.advance("30m")
    assert (types(phone), world.inbox()) == ([], [])
    state.write_text("Disk is 95% full")
    world.advance("90m")
    assert types(phone) == ["incident", "incident"]
    assert phone.accepted[0].json["text"] == "Disk is 95% full"
    state.write_text("")
    world.advance("30m")
    assert types(phone) == ["incident", "incident", "recovery"]
    assert [(item["kind"], item["count"]) for item in world.inbox()] == [
        ("incident", 9),
        ("recovery", 1),
    ]
