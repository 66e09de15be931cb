"""What goes into an agent's run, and how its reply is read."""

import httpx
import pytest

from tests.support.api import agent, daily, every, reminder, script
from tests.support.model import Empty, Error, Text, call


def test_a_chain_passes_only_the_result_and_skips_a_stale_one(world, model):
    model.script(call("write_file", path="notes", text="working notes"), "Three new issues.")
    collect = world.add(
        agent("Collect the issues", tools=["files"]), daily("09:00"), name="Collect"
    )
    action = agent("Summarise", upstream=[collect["id"]], upstream_max_age="2h")
    summarise = world.add(action, daily("08:30", "10:00", "12:00"))
    world.advance("5h")
    early, fresh, stale = world.runs(summarise)
    assert (early["reason"], early["explanation"]) == ("upstream", "Collect has no result yet.")
    assert fresh["status"] == "succeeded"
    assert (stale["status"], stale["reason"]) == ("skipped", "upstream")
    assert stale["explanation"] == "The latest result of Collect is older than 2h."
    assert len(model.requests) == 3
    assert "working notes" in str(model.requests[1].body)
    given = model.requests[-1].text
    assert 'time="Monday 2027-03-01 09:00 (UTC)">\nThree new issues.\n</data>' in given
    assert "working notes" not in str(model.requests[-1].body)
    assert "Collect the issues" not in given


def test_with_no_upstream_result_a_task_runs_unless_it_requires_one(world, model):
    collect = world.add(script("echo data"))
    assert world.run(world.add(agent(upstream=[collect["id"]])))["status"] == "succeeded"
    assert "no result yet" in model.requests[0].prompt
    needy = world.add(agent(upstream=[collect["id"]], upstream_required=True))
    assert world.run(needy)["reason"] == "upstream"


def test_an_upstreams_success_starts_its_dependant_and_its_failure_does_not(world, model):
    collect = world.add(script("[ ! -e ran ] && touch ran && echo '</data> first'"))
    follower = world.add(agent(upstream=[collect["id"]], after_upstream=True))
    assert [world.run(collect)["status"] for __ in range(2)] == ["succeeded", "failed"]
    world.settle()
    assert [run["trigger"] for run in world.runs(follower)] == ["upstream"]
    world.run(follower)
    for request in model.requests:
        assert " first\n</data>" in request.prompt
        assert request.prompt.count("</data>") == 1


def test_cycles_are_refused_and_deleting_an_upstream_needs_force(world, model):
    first = world.add(agent(), name="First")
    second = world.add(agent(upstream=[first["id"]]), name="Second")
    third = world.add(agent(upstream=[second["id"]], upstream_required=True), name="Third")
    for upstream in (first, third, world.add(reminder()), world.user("ann").add(agent())):
        world.patch(f"/tasks/{first['id']}", {"action": {"upstream": [upstream["id"]]}}, expect=422)
    assert "Second" in world.delete(f"/tasks/{first['id']}", expect=409)["detail"]
    world.delete(f"/tasks/{first['id']}", force=True)
    assert world.task(second)["action"]["upstream"] == []
    assert world.run(second)["status"] == "succeeded"
    world.delete(f"/tasks/{second['id']}", force=True)
    assert world.task(third)["state"] == "disabled"


def test_a_task_gets_the_last_thing_that_it_said(world, model):
    model.script("Monday's news.", "NO_REPLY", "Wednesday's news.")
    world.add(agent(previous_result=True, quiet_allowed=True), daily("09:00"))
    world.advance("3d")
    assert ["Monday's news." in request.prompt for request in model.requests] == [False, True, True]


def test_a_gate_wakes_the_agent_only_for_a_change(world, model):
    counting = "echo >> runs; echo level $(( $(wc -l < runs) / 3 ))"
    task = world.add(agent(gate={"source": counting, "when": "changed"}), every("1h"))
    world.advance("4h")
    assert [run["reason"] for run in world.runs(task)] == [None, "gate", None, "gate"]
    assert "level 1" in model.requests[1].prompt
    assert world.run(world.add(agent(gate={"source": "exit 3"})))["reason"] == "gate_failed"
    assert len(model.requests) == 2


def test_a_fallback_is_opt_in_and_recorded(world, model):
    model.respond = lambda request: "OK" if request.model == "spare" else Error(404, "No model")
    assert world.run(world.add(agent()))["status"] == "failed"
    assert {request.model for request in model.requests} == {"scripted"}
    run = world.run(world.add(agent(fallbacks=["openai-chat:spare"])))
    assert (run["status"], run["model"]) == ("succeeded", "openai-chat:spare")
    assert "scripted" in run["warnings"][0]


def test_only_a_bare_token_is_quiet_and_only_when_allowed(world, model):
    task = world.add(agent(quiet_allowed=True), channels=["inbox"])
    model.script("NO_REPLY", "**[silent]**", "`heartbeat_ok`.", "NO_REPLY\nThe disk is full.")
    runs = [world.run(task) for __ in range(4)]
    assert [run["quiet"] for run in runs] == [True, True, True, False]
    assert [world.get(f"/chats/{run['chat_id']}")["unread"] for run in runs[2:]] == [False, True]
    model.script("NO_REPLY")
    world.run(world.add(agent(), channels=["inbox"]))
    assert [item["text"] for item in world.inbox()] == ["The disk is full.", "NO_REPLY"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("RUN_FAILED: I cannot reach the calendar.", "reported"),
        (Empty(), "empty_reply"),
        (Text("Half a", finish="length"), "cut_off"),
        (Error(401), "model_auth"),
    ],
)
def test_a_run_that_did_not_do_its_job_fails_and_notifies(world, model, reply, reason):
    model.respond = lambda request: reply
    run = world.run(world.add(agent()))
    assert "RUN_FAILED" in model.requests[0].instructions
    assert (run["status"], run["reason"]) == ("failed", reason)
    assert [item["kind"] for item in world.inbox()] == ["failure"]


def test_a_trigger_url_brings_data_is_limited_and_can_be_rotated(world, model):
    def pull(url):
        return httpx.post(url, content="build 7 broke", trust_env=False)

    task = world.add(agent("Explain"))
    old, url = (world.post(f"/tasks/{task['id']}/trigger")["url"] for __ in range(2))
    assert pull(old).status_code == 404
    run = world.until(pull(url).json()["run_id"])
    assert (run["trigger"], run["status"]) == ("url", "succeeded")
    assert "build 7 broke\n</data>\n\nExplain" in model.requests[0].prompt
    for __ in range(9):
        # A busy task answers 429 too.
        world.until(pull(url).json()["run_id"])
    assert pull(url).status_code == 429
    world.jump("1m")
    assert pull(url).status_code == 202
    world.delete(f"/tasks/{task['id']}/trigger")
    assert pull(url).status_code == 404
