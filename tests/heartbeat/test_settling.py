"""Each way that a declaration ends, and what does not end one."""

import os

import pytest

from tests.heartbeat.conftest import OK, settle
from tests.support.api import agent, daily, every, reminder, script
from tests.support.model import Error, Hold, call, calls

MATTER = "## State\nDrafting\n"


def test_a_settled_beat_is_one_line_and_no_call(heart, world, model):
    heart.settle(next="12:00")
    requests, run = len(model.requests), heart.beat()
    assert run["explanation"] == "Nothing to check: the agent is settled until 2027-03-01 12:00."
    assert len(model.requests) == requests
    assert world.get("/usage")["total"]["avoided"] == 2


def test_a_declaration_survives_a_restart(heart, world):
    heart.settle()
    world.restart()
    assert heart.next() == "settled"


def test_a_message_ends_it(heart, world):
    heart.settle()
    world.say(heart.chat, "Hello")
    assert heart.next() == "sent"
    assert "something has been said" in heart.told


def test_a_notice_ends_it(heart, world, model):
    model.respond = lambda request: OK if "<heartbeat" in request.prompt else "It is 42."
    heart.beat(call("delegate", prompt="Work it out", name="Sum"))
    heart.settle()
    world.run(next(task for task in world.items("/tasks") if task["name"] == "Sum"))
    assert heart.next() == "sent"
    assert "It is 42." in heart.told


@pytest.mark.parametrize(("verb", "body"), [("answer", {"text": "Yes"}), ("close", None)])
def test_answering_or_closing_an_ask_ends_it(heart, world, verb, body):
    heart.beat(call("ask_owner", text="May I?"), settle(), OK)
    assert heart.next() == "settled"
    world.post(f"/asks/{world.items('/asks')[0]['id']}/{verb}", body)
    assert heart.next() == "sent"


def rewrite_in_disguise(home):
    before = (home / "HEARTBEAT.md").stat()
    (home / "HEARTBEAT.md").write_text("- Mind the ship\n")
    os.utime(home / "HEARTBEAT.md", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        rewrite_in_disguise,
        lambda home: (home / "memory/photo.png").write_bytes(b"\0"),
        lambda home: (home / "AGENTS.md").unlink(),
        lambda home: (home / "AGENTS.md").rename(home / "OLD.md"),
        lambda home: (home / "drafts").mkdir(),
    ],
)
def test_any_change_in_the_home_ends_it(heart, change):
    heart.settle()
    change(heart.home)
    assert heart.next() == "sent"


def test_the_beat_names_the_files_that_changed(heart):
    heart.settle()
    heart.write("inbox/letter.txt", "Dear agent")
    heart.beat()
    assert "Files changed:\n- inbox/letter.txt\n" in heart.told


def test_a_change_in_its_tasks_ends_it_but_their_runs_do_not(heart, world):
    heart.settle()
    task = world.add(reminder(), every("20m"))
    path = f"/tasks/{task['id']}"
    for change in (
        lambda: world.patch(path, {"name": "Renamed"}),
        lambda: world.post(f"{path}/pause"),
        lambda: world.delete(path),
    ):
        heart.settle()
        change()
    assert heart.next() == "sent"


def test_a_task_that_starts_failing_ends_it(heart, world):
    world.add(script("exit 1"), daily("09:10"), name="Backup")
    heart.settle()
    assert heart.next() == "sent"
    assert "Backup (active, failing" in heart.told


def test_another_agents_affairs_do_not_end_it(heart, world):
    heart.settle()
    world.post("/agents", {"name": "other"})
    world.add(agent(), daily("23:00"), agent="other")
    world.say(world.post("/chats", {"agent": "other"}), "Hello")
    assert heart.next() == "settled"


def test_a_memory_passing_ends_it(heart):
    heart.write("memory/freeze.md", "---\nuntil: 2027-03-01 09:40\n---\nNo deploys.")
    heart.settle()
    assert [heart.next(), heart.next()] == ["settled", "sent"]
    assert "Expired memories:\n- memory/freeze.md" in heart.told
    heart.settle()


def test_its_next_time_ends_it_even_with_nothing_open(heart):
    heart.beat(call("write_file", path="HEARTBEAT.md", text=""), settle(next="9:30", note="Oven"))
    assert [heart.next(), heart.next(), heart.next()] == ["settled", "sent", "idle"]
    assert "Note: Oven" in heart.told


def test_six_hours_end_it(heart):
    heart.settle(next="tomorrow 9am")
    assert [heart.next() for _ in range(11)] == ["settled"] * 10 + ["sent"]


def test_the_next_beat_being_sent_ends_it(heart):
    heart.set(skip_settled=False)
    heart.beat(settle(), OK)
    assert heart.beat()["warnings"] == ["This beat could have been skipped: the agent was settled."]
    assert heart.beat()["warnings"] == []
    heart.set(skip_settled=True)
    assert heart.next() == "sent"


def test_one_made_in_a_conversation_does_not_count(heart, world, model):
    model.script(settle(), "Bye")
    world.say(heart.chat, "That is all")
    assert heart.answers[0].startswith("Not settled")
    assert not world.post("/agents/main/settle", {})["settled"]
    assert heart.next() == "sent"


def test_the_owner_can_settle_it(heart, world):
    assert world.post("/agents/main/settle", {"next": "soon"}, expect=422)["field"] == "next"
    assert world.post("/agents/main/settle", {"next": "1h"})["settled"]
    assert [heart.next(), heart.next()] == ["settled", "sent"]


def test_its_own_doings_before_it_settles_do_not_wake_it(heart):
    heart.equip(tools=["memory", "host"])
    work = calls(
        ("write_file", {"path": "work/見積/README.md", "text": MATTER}),
        ("edit_file", {"path": "~/HEARTBEAT.md", "old": "shop", "new": "store"}),
        ("remember", {"name": "hours", "text": "Nine to five"}),
        ("host", {"command": "echo hi > ./log.txt && rm AGENTS.md"}),
        ("follow_up", {"at": "15:10", "prompt": "Report"}),
        ("ask_owner", {"text": "May I?"}),
        ("heartbeat_settle", {}),
    )
    heart.beat(work, "Tidied.")
    assert (heart.home / "log.txt").exists()
    assert heart.answers[-1].startswith("Settled.")
    assert heart.next() == "settled"


def test_its_own_write_after_it_settles_wakes_it(heart):
    heart.beat(settle(), call("write_file", path="note.txt", text="x"), OK)
    assert heart.next() == "sent"


MEANWHILE = {
    "checklist": lambda heart: heart.write("HEARTBEAT.md", "- Lock the door\n"),
    "file": lambda heart: heart.write("inbox/letter.txt", "Dear agent"),
    "deletion": lambda heart: (heart.home / "AGENTS.md").unlink(),
    "task": lambda heart: heart.world.add(reminder(), daily("23:00")),
    "message": lambda heart: heart.world.post(
        f"/chats/{heart.chat['id']}/messages", {"text": "Hi"}
    ),
}


def during(heart, change, before, held, *after):
    """Make a change while the model is thinking about its reply `held`."""
    hold = Hold(held)
    heart.model.script(*before, hold, *after)
    run = heart.world.start(heart.task)
    assert hold.arrived.wait(60)
    change(heart)
    hold.release.set()
    assert heart.world.until(run["id"])["status"] == "succeeded"


@pytest.mark.parametrize("change", MEANWHILE)
def test_a_change_between_the_check_and_the_settle_is_not_lost(heart, change):
    own = call("write_file", path="work/a/README.md", text="See HEARTBEAT.md and AGENTS.md")
    during(heart, MEANWHILE[change], [], own, settle(), OK)
    assert heart.next() == "sent"


@pytest.mark.parametrize("change", MEANWHILE)
def test_a_change_between_the_settle_and_the_reply_is_not_lost(heart, change):
    during(heart, MEANWHILE[change], [settle()], OK)
    assert heart.next() == "sent"


def test_a_file_that_changes_after_the_agent_read_it_is_not_lost(heart):
    read = call("read_file", path="AGENTS.md")
    during(heart, MEANWHILE["deletion"], [read], settle(), OK)
    assert heart.next() == "sent"


def test_it_can_settle_once_it_has_been_shown_the_change(heart):
    during(heart, MEANWHILE["checklist"], [], settle(), settle(), OK)
    refused, accepted = heart.answers
    assert refused.startswith("Not settled. Changed since your last check: HEARTBEAT.md.")
    assert "- Lock the door" in refused
    assert (accepted, heart.next()) == ("Settled.", "settled")


def test_an_edit_just_before_its_own_to_the_same_file_is_shown(heart):
    own = call("edit_file", path="HEARTBEAT.md", old="door", new="front door")
    during(heart, MEANWHILE["checklist"], [], own, settle(), OK)
    assert "- Lock the front door" in heart.answers[-1]


def test_a_beat_that_fails_after_settling_is_not_settled(heart):
    assert heart.beat(settle(), Error(400))["status"] == "failed"
    assert heart.next() == "sent"
    assert 'last_result="failed: ' in heart.told


def test_a_test_run_is_always_sent_and_cannot_settle(heart, world, model):
    heart.settle()
    model.script(settle(), OK)
    assert world.until(world.post(f"/tasks/{heart.task['id']}/test", {})["id"])["quiet"]
    assert heart.answers[0].startswith("Not settled")
