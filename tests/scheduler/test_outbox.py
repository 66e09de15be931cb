"""Deliveries, snoozing and system notifications."""

import pytest
from standardwebhooks import Webhook

from tests.support.api import agent, at, eventually, every, reminder, script
from tests.support.receivers import HANG, WebhookReceiver


@pytest.fixture
def phone(world):
    with WebhookReceiver() as receiver:
        receiver.channel = world.post("/channels", {"name": "phone", "url": receiver.url})
        yield receiver


def delivery(world, task):
    return world.runs(task)[0]["deliveries"][0]


def test_a_webhook_is_signed_and_links_to_its_run(world, phone):
    world.restart(public_url="https://hourhand.example")
    text = "家賃 💸\n*pay* " + "x" * 19_980
    run = world.run(world.add(reminder(text), channels=["phone"], name="Rent"))
    (request,) = phone.wait_for(1)
    body = Webhook(phone.channel["signing_secret"]).verify(request.body, request.headers)
    assert (body["type"], body["text"], body["task"]["name"]) == ("reminder", text, "Rent")
    assert (body["run"]["id"], body["link"]) == (
        run["id"],
        f"https://hourhand.example/runs/{run['id']}",
    )
    assert "signing_secret" not in world.items("/channels")[0]


def test_a_message_outlives_a_dead_receiver_and_a_restart_without_another_run(world, model, phone):
    phone.default = 503
    task = world.add(agent(), at("1m"), channels=["phone"])
    world.advance("3m")
    assert world.runs(task)[0]["undelivered"]
    assert [run["task_id"] for run in world.items("/runs", undelivered=True)] == [task["id"]]
    assert [item["title"] for item in world.inbox()] == ["Messages are not reaching phone"]
    phone.default = 200
    world.restart()
    world.advance("5m")
    assert (delivery(world, task)["status"], len(phone.accepted), len(model.requests)) == (
        "sent",
        1,
        1,
    )
    assert len({request.headers["webhook-id"] for request in phone.received}) == 1
    assert world.inbox()[-1]["title"] == "phone recovered"


def test_retries_back_off_up_to_a_day_and_then_wait_for_a_resend(world, phone):
    phone.default = 500
    task = world.add(reminder(), at("1m"), channels=["phone"])
    world.advance("3d")
    failed = delivery(world, task)
    assert (failed["status"], failed["attempts"]) == ("failed", 14)
    phone.default = 200
    for count in (1, 2):
        world.post(f"/deliveries/{failed['id']}/resend")
        world.settle()
        assert len({request.headers["webhook-id"] for request in phone.accepted}) == count


def test_a_late_reminder_says_so_in_its_title_alone(world, phone):
    world.add(reminder("Pay"), at("1m"), name="Rent", channels=["inbox", "phone"])
    world.jump("2h31m20s")
    for shown in (world.inbox()[0], phone.accepted[0].json):
        assert (shown["title"], shown["text"]) == ("Rent (2h30m late)", "Pay")


def test_a_permanent_refusal_is_not_retried(world, phone):
    phone.default = 410
    task = world.add(reminder(), at("1m"), channels=["phone"])
    world.advance("1d")
    assert (delivery(world, task)["status"], len(phone.received)) == ("failed", 1)
    assert "410" in world.inbox()[0]["text"]


def test_retry_after_is_honoured(world, phone):
    phone.script((429, {"Retry-After": "900"}))
    task = world.add(reminder(), at("1m"), channels=["phone"])
    world.advance("1h")
    assert (delivery(world, task)["sent_at"], len(phone.received)) == ("2027-03-01T08:16:00Z", 2)


def test_quiet_hours_hold_messages_until_they_end(world, phone):
    world.patch("/channels/phone", {"quiet_hours": "22:00-07:00"})
    task = world.add(reminder(), at("23:00"), channels=["phone"])
    world.advance("24h")
    assert (delivery(world, task)["sent_at"], len(phone.received)) == ("2027-03-02T07:00:00Z", 1)


def test_a_channel_that_hangs_delays_no_other(world, phone):
    with WebhookReceiver(default=HANG) as stuck:
        world.post("/channels", {"name": "stuck", "url": stuck.url})
        task = {
            "name": "Task",
            "schedule": at("1m"),
            "action": reminder(),
            "channels": ["stuck", "phone"],
        }
        world.post("/tasks/batch", {"tasks": [task] * 1000})
        world.advance("1m", busy=True)
        eventually(lambda: len(phone.accepted) == 1000)
        assert len({request.json["run"]["id"] for request in phone.accepted}) == 1000
        assert stuck.received
        assert world.sql("SELECT id FROM deliveries WHERE channel = 'stuck' AND attempts > 0") == []


def test_results_go_where_the_task_says(world, model, phone):
    world.patch("/me/preferences", {"channels": ["phone"]})
    assert world.add(script("true"))["channels"] == ["inbox", "phone"]
    assert world.add(agent())["channels"] == ["phone"]
    world.run(world.add(reminder(), channels=[]))
    assert world.run(world.add(script("true")))["quiet"]
    world.settle()
    assert (world.inbox(), phone.received) == ([], [])


def test_a_snoozed_reminder_comes_back_once(world, phone):
    world.run(world.add(reminder("Pills"), channels=["inbox", "phone"]))
    world.post(f"/inbox/{world.inbox()[0]['id']}/snooze", {"until": "1h"})
    world.advance("59m")
    assert world.items("/inbox", unread=True) == []
    world.advance("5h")
    assert [item["text"] for item in world.items("/inbox", unread=True)] == ["Pills"]
    assert [request.json["text"] for request in phone.accepted] == ["Pills"] * 2


@pytest.mark.parametrize(("done_after", "messages"), [("25m", 3), ("5h", 5)])
def test_a_reminder_repeats_until_done_or_its_limit(world, phone, done_after, messages):
    world.add(reminder(repeat={"every": "10m", "limit": 4}), at("1m"), channels=["phone"])
    world.advance(done_after)
    assert world.post(f"/inbox/{world.inbox()[0]['id']}/done")["done"]
    world.advance("5h")
    assert len(phone.accepted) == messages


def test_only_the_newest_reminder_repeats_and_pausing_stops_it(world, phone):
    task = world.add(reminder(repeat={"every": "10m"}), every("15m"), channels=["phone"])
    world.advance("50m")
    world.post(f"/tasks/{task['id']}/pause")
    world.advance("2h")
    assert len(phone.accepted) == 5


def test_system_notifications_follow_the_setting_except_for_failures(world):
    alerts = []
    with world.db.bus.listening(lambda event: event.topic == "alert" and alerts.append(event)):
        loud = world.run(world.add(reminder("Tea"), name="Loud"))
        world.run(world.add(reminder(), notify=False))
        failed = world.run(world.add(script("false"), notify=False))
        task = {"name": "Many", "schedule": at("1m"), "action": reminder()}
        world.post("/tasks/batch", {"tasks": [task] * 50})
        world.advance("1m")
        eventually(lambda: len(alerts) >= 3)
    assert [(alert.id, alert.title) for alert in alerts] == [
        (int(loud["id"]), "Loud"),
        (int(failed["id"]), "Task failed"),
        (None, "Hourhand"),
    ]
    assert alerts[2].text == "50 new messages"


def test_marking_all_read_reaches_the_end_of_a_long_inbox(world):
    world.run(world.add(reminder()))
    columns = "owner_id, workspace_id, created_at, updated_at, kind, run_id"
    for __ in range(13):
        world.sql(f"INSERT INTO inbox ({columns}) SELECT {columns} FROM inbox")
    world.post("/inbox/read")
    assert world.items("/inbox", unread=True) == []


def test_a_channel_in_use_is_not_deleted(world, phone):
    task = world.add(reminder(), name="Rent", channels=["phone"])
    assert "Rent" in world.delete("/channels/phone", expect=409)["detail"]
    world.patch(f"/tasks/{task['id']}", {"channels": None})
    world.delete("/channels/phone")
    assert world.add(reminder(), channels=["phone"], expect=422)["field"] == "channels"
