"""What a beat says, and each reason for skipping one."""

import threading
from datetime import timedelta

import pytest

from hourhand.scheduler import beat
from tests.heartbeat.conftest import OK, settle
from tests.support.api import agent, daily, eventually, reminder
from tests.support.heartbeat_days import simulate_busy_day, simulate_idle_day
from tests.support.model import Error, Hold, call


class TestDays:
    @pytest.fixture
    def database_url(self, both_databases):
        return both_databases

    def test_an_idle_day_takes_four_turns(self, world, model):
        day = simulate_idle_day(world, model)
        assert (day.beats, day.model_turns, day.requests) == (48, 4, 8)

    def test_a_busy_day_reacts_to_everything_by_the_next_beat(self, world, model):
        day = simulate_busy_day(world, model)
        assert day.reactions == {
            "message": timedelta(minutes=20),
            "edited checklist": timedelta(minutes=20),
            "child result": timedelta(minutes=30),
            "answered ask": timedelta(0),
            "promise at 15:10": timedelta(0),
        }
        assert day.model_turns < 12


def test_a_beat_is_the_tag_and_the_check(heart, model):
    heart.beat('Fixed the "till" <now>.')
    assert heart.told.startswith(
        '<heartbeat time="Monday 2027-03-01 08:30 (UTC)" every="30m" last="never" '
        'last_result="none"/>\nChecklist (HEARTBEAT.md):\n- Mind the shop\n'
    )
    assert "answer only HEARTBEAT_OK" in model.requests[-1].instructions
    heart.beat()
    assert (
        'last="Monday 2027-03-01 08:30 (UTC)" last_result="Fixed the &quot;till&quot; &lt;now&gt;."'
    ) in heart.told


def test_a_quiet_beat_is_folded_and_forgotten_and_any_other_is_heard(heart, world, model):
    world.patch(f"/tasks/{heart.task['id']}", {"channels": ["inbox"]})
    path = f"/chats/{heart.chat['id']}"
    heart.beat(call("heartbeat_check"), "**HEARTBEAT_OK**")
    assert {message["quiet"] for message in world.items(f"{path}/messages")} == {True}
    assert (world.get(path)["unread"], world.inbox()) == (False, [])
    heart.beat("The roof leaks.")
    assert world.get(path)["unread"]
    assert [item["text"] for item in world.inbox()] == ["The roof leaks."]
    heart.beat()
    world.say(heart.chat, "And?")
    replies = [text for role, text in model.requests[-1].messages if role != "user"]
    assert replies == ["The roof leaks."]


def test_agents_md_joins_every_turn(heart, world, model):
    heart.write("AGENTS.md", "\ufeff<!-- a hint -->\r\nNever rhyme.\r\n")
    heart.beat()
    world.say(world.post("/chats", {}), "Hello")
    world.run(world.add(agent()))
    assert [one.instructions.split("\n")[0] for one in model.requests] == ["Never rhyme."] * 3


def test_a_new_home_with_healthy_tasks_is_idle_until_someone_speaks(world, model):
    main = world.patch("/agents/main", {"heartbeat": {"enabled": True}})
    world.add(reminder(), daily("09:00"))
    world.advance("1h")
    assert not model.requests
    world.say({"id": main["chat_id"]}, "Hello")
    world.advance("1h")
    reasons = [run["reason"] for run in world.runs({"id": main["heartbeat"]["task_id"]})]
    assert reasons == ["idle", "idle", None, "idle"]


@pytest.mark.parametrize(
    ("path", "text", "outcome"),
    [
        ("work/a/README.md", "# State\nDrafting", "sent"),
        ("work/a/README.md", "# State\nDone", "idle"),
        ("work/a/notes.txt", "No README", "sent"),
        ("memory/a.md", "until: 2027-02-28", "sent"),
        ("memory/a.md", "until: 2027-03-01", "idle"),
        ("memory/a.md", "until: whenever", "sent"),
        ("HEARTBEAT.md", "- Mind the shop".encode("utf-16"), "sent"),
    ],
)
def test_what_keeps_a_home_from_being_idle(heart, path, text, outcome):
    heart.write("HEARTBEAT.md", "# Checklist\n\n- [x] Open the shop\n- [ ]\n")
    heart.write(path, text)
    assert heart.next() == outcome


def beat_while_busy(heart):
    heart.world.advance("30m", busy=True)
    return heart.world.runs(heart.task)[-1]["reason"]


def test_it_is_skipped_while_the_agent_works_and_never_sent_later(heart, world, model):
    model.script(hold := Hold())
    world.post(f"/chats/{heart.chat['id']}/messages", {"text": "A long job"})
    assert hold.arrived.wait(60)
    assert beat_while_busy(heart) == "overlap"
    hold.release.set()
    world.advance("29m")
    assert len(model.requests) == 1


def test_it_is_skipped_while_the_agent_waits_for_an_approval(heart, world, model):
    model.script(call("recall"))
    world.post(f"/chats/{heart.chat['id']}/messages", {"text": "What do you remember?"})
    eventually(lambda: world.items("/asks", kind="approval"))
    assert beat_while_busy(heart) == "overlap"


def test_it_is_skipped_when_a_message_queues_before_it_is_sent(heart, world, tmp_path):
    heart.equip(gate={"source": f"until [ -e {tmp_path}/go ]; do sleep 0.01; done; echo news"})
    run = world.until(world.start(heart.task)["id"], "running")
    world.post(f"/chats/{heart.chat['id']}/messages", {"text": "Hello"})
    (tmp_path / "go").touch()
    assert world.until(run["id"])["explanation"] == "Messages were waiting in the chat."


def test_it_is_skipped_while_the_agent_is_stopped(heart, world):
    world.patch("/agents/main", {"stopped": True})
    assert heart.next() == "agent_stopped"
    world.patch("/agents/main", {"stopped": False})
    assert heart.next() == "sent"


def test_it_is_skipped_over_budget_and_loses_no_change(heart, world):
    heart.equip(gate={"source": "true"})
    world.patch(f"/tasks/{heart.task['id']}", {"budget": {"daily_tokens": 10}})
    heart.beat()
    heart.write("HEARTBEAT.md", "- Lock the door")
    assert heart.next() == "budget"
    world.patch(f"/tasks/{heart.task['id']}", {"budget": None})
    assert heart.next() == "sent"


def test_none_is_due_outside_its_hours(heart, world):
    heart.set(active_hours="22:30-00:15")
    world.advance("24h")
    times = [run["scheduled_for"][11:16] for run in world.runs(heart.task)]
    assert times == ["22:30", "23:00", "23:30", "00:00"]


def test_missed_and_failed_beats_are_not_sent_later(heart, world, model):
    world.restart(down_for="2h10m")
    model.script(Error(503))
    world.advance("49m")
    assert [run["reason"] for run in world.runs(heart.task)] == ["missed", "model_unavailable"]


def test_a_gate_looks_outside_but_hides_nothing_inside(heart, world, tmp_path):
    (page := tmp_path / "page").write_text("green")
    heart.equip(gate={"source": f"cat {page}", "when": "changed"})
    assert [heart.next(), heart.next()] == ["sent", "gate"]
    world.say(heart.chat, "Hello")
    assert [heart.next(), heart.next()] == ["sent", "gate"]
    heart.write("HEARTBEAT.md", "- Lock the door")
    heart.settle()
    page.write_text("red")
    assert heart.beat(settle(), Error(400))["status"] == "failed"
    assert heart.beat(settle(), OK)["quiet"]
    assert '<data source="gate">\nred' in heart.told
    assert heart.next() == "settled"


def test_the_server_answers_while_a_home_is_being_read(heart, world, monkeypatch):
    reading, go_on, read = threading.Event(), threading.Event(), beat.Home

    def slow_disk(*arguments):
        reading.set()
        assert go_on.wait(60)
        return read(*arguments)

    monkeypatch.setattr(beat, "Home", slow_disk)
    run = world.start(heart.task)
    assert reading.wait(60)
    world.add(reminder())
    go_on.set()
    assert world.until(run["id"])["status"] == "succeeded"
