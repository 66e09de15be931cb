"""Overlap, capacity, live output, and stopping."""

import threading
from datetime import timedelta

import psutil
import pytest

from tests.support.api import agent, at, daily, eventually, every, reminder, script
from tests.support.model import Hold


def started(world, task):
    """The running run of a script that prints its process id first, and that process."""
    run = world.start(task)
    printed = eventually(lambda: world.get(f"/runs/{run['id']}/output")["text"])
    return run, psutil.Process(int(printed))


def test_an_occurrence_during_a_run_is_a_recorded_skip(world):
    task = world.add(script("sleep 600"), daily("09:00", "09:00"), timeout="2h")
    world.advance("25h", busy=True)
    first, second = world.runs(task)
    assert first["status"] in ("queued", "running")
    assert (second["status"], second["reason"], second["occurrences"]) == ("skipped", "overlap", 1)
    assert "still busy" in world.inbox()[0]["text"]
    assert world.start(task)["reason"] == "overlap"


def test_scripts_wait_for_a_slot_and_reminders_do_not(world, model):
    world.restart(script_capacity=2, agent_capacity=1)
    hold = Hold()
    model.script(hold)
    for action in [script("sleep 600")] * 3 + [agent()] * 2 + [reminder()]:
        world.add(action, at("1m"))
    world.advance("1m", busy=True)
    expected = ["running", "running", "queued", "running", "queued", "succeeded"]

    def statuses():
        return [world.runs(task)[0]["status"] for task in world.items("/tasks")]

    eventually(lambda: statuses() == expected)
    hold.release.set()
    eventually(lambda: statuses() == ["running", "running", "queued"] + ["succeeded"] * 3)


def test_cancelling_ends_the_process_and_keeps_its_output(world):
    run, process = started(world, world.add(script("echo $$; sleep 600")))
    world.post(f"/runs/{run['id']}/cancel")
    run = world.until(run["id"])
    assert (run["status"], run["output"]) == ("cancelled", f"{process.pid}\n")
    assert not process.is_running()
    assert world.inbox() == []


def test_deleting_stops_the_work_and_leaves_nothing(world):
    task = world.add(script("echo $$; [ -e ran ] && sleep 600; touch ran"))
    world.run(task)
    __, process = started(world, task)
    world.delete(f"/tasks/{task['id']}")
    eventually(lambda: not process.is_running())
    for table in ("runs", "inbox", "chunks", "deliveries"):
        assert world.sql(f"SELECT id FROM {table}") == []
    assert not world.folder.task(int(task["id"])).exists()


def test_a_long_history_is_erased_in_batches_while_tasks_fire(world):
    doomed, kept = (world.add(reminder(repeat={"every": "1m"}), every("1h")) for __ in range(2))
    world.advance("1h")
    columns = 'owner_id, workspace_id, created_at, task_id, kind, "trigger", status, finished_at'
    copy = f"INSERT INTO runs ({columns}) SELECT {columns} FROM runs WHERE task_id = :id"
    for __ in range(12):
        world.sql(copy, id=int(doomed["id"]))
    world.delete(f"/tasks/{doomed['id']}")
    assert [item["task_id"] for item in world.inbox()] == [kept["id"]]
    world.advance("1h")
    eventually(lambda: not world.sql("SELECT task_id FROM deleted_tasks"))
    assert [run["task_id"] for run in world.items("/runs")] == [kept["id"]] * 2


def test_a_timeout_fails_the_run(world, model):
    model.script(Hold())
    for action in (script("echo so far; sleep 600"), agent()):
        run = world.run(world.add(action, timeout="1s"))
        assert (run["status"], run["reason"]) == ("failed", "timeout")
    assert [item["kind"] for item in world.inbox()] == ["failure"] * 2


def test_a_shutdown_interrupts_and_only_a_task_that_opted_in_is_repeated(world):
    source = "[ -e ran ] && exit; touch ran; echo $$; sleep 600"
    plain, eager = (world.add(script(source), retry_interrupted=on) for on in (False, True))
    for task in (plain, eager):
        started(world, task)
    world.restart()
    world.settle()
    assert [(run["status"], run["reason"]) for run in world.runs(plain)] == [
        ("interrupted", "shutdown")
    ]
    assert [run["status"] for run in world.runs(eager)] == ["interrupted", "succeeded"]
    assert "was interrupted" in world.inbox()[0]["title"]


def test_nothing_starts_during_the_grace_period_and_the_queue_outlives_it(world, tmp_path):
    world.restart(script_capacity=1, grace_seconds=60)
    go = tmp_path / "go"
    first = world.add(script(f"echo $$; until [ -e {go} ]; do sleep .01; done"))
    started(world, first)
    waiting = world.start(world.add(script("true")))
    stopping = threading.Thread(target=world.close)
    stopping.start()
    eventually(lambda: world.server.scheduler._worker._closing)
    go.touch()
    stopping.join()
    world.now += timedelta(hours=1)
    world.open()
    assert world.runs(first)[0]["status"] == "succeeded"
    assert world.until(waiting["id"])["started_at"] == "2027-03-01T09:00:00Z"


def test_a_busy_pinned_chat_skips_some_occurrences_and_holds_others(world, model):
    chat = world.post("/chats", {"pinned": True})
    action = agent(chat_id=chat["id"])
    frequent = world.add(action, every("10m"), bounds={"end": "8:15"})
    patient, one_shot = world.add(action, daily("08:10")), world.add(action, at("8:10"))
    lucky = world.add(action, daily("08:14"))
    model.script(hold := Hold())
    world.post(f"/chats/{chat['id']}/messages", {"text": "Take your time"})
    hold.arrived.wait()
    world.advance("14m", busy=True)
    tasks = (frequent, patient, one_shot, lucky)
    assert [world.runs(task)[0]["status"] for task in tasks] == ["skipped"] + ["queued"] * 3
    world.advance("2m", busy=True)
    hold.release.set()
    world.settle()
    assert [world.runs(task)[0]["reason"] for task in tasks] == ["overlap", "overlap", None, None]
    assert len(model.requests) == 3


def test_tasks_due_together_in_one_chat_take_turns(world, model):
    action = agent(chat_id=world.post("/chats", {"pinned": True})["id"])
    for __ in range(2):
        world.add(action, every("1h"))
    world.advance("2h")
    assert [run["status"] for run in world.items("/runs")] == ["succeeded"] * 4


def test_a_test_in_a_pinned_chat_is_not_remembered(world, model):
    chat = world.post("/chats", {"pinned": True})
    task = world.add(agent(chat_id=chat["id"]))
    model.script("Said in a test")
    world.until(world.post(f"/tasks/{task['id']}/test")["id"])
    assert not world.get(f"/chats/{chat['id']}")["unread"]
    world.run(task)
    assert "Said in a test" not in model.requests[-1].text


@pytest.mark.parametrize("value", ["reply", 'line "one"\nline two'])
def test_a_chat_remembers_all_but_its_secrets(world, model, value):
    world.post("/secrets", {"name": "token", "value": value})
    chat = world.post("/chats", {"pinned": True, "secrets": ["TOKEN"]})
    model.script(f"Before {value} after")
    for text in ("First", "Second"):
        assert world.say(chat, text)["status"] == "succeeded"
    assert "Before [secret] after" in model.requests[-1].text


def test_a_script_gets_its_secrets_masked_and_no_model_key(world, model):
    world.post("/secrets", {"name": "token", "value": "hunter2-value"})
    source = 'echo "$TOKEN ${#TOKEN} [$OPENAI_API_KEY]"; echo "$TOKEN" >&2; exit 3'
    run = world.run(world.add(script(source, secrets=["TOKEN"])))
    assert (run["output"], run["exit_code"]) == ("[secret] 13 []\n", 3)
    assert "[secret]" in run["error"]
    assert "hunter2" not in str(world.inbox())
