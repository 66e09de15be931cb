import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import needs
from tests.transfer.helpers import bring, by_name, claw, export, hermes, notes, output_of


@pytest.fixture
def database_url(both_databases):
    return both_databases


def recorded_next(job):
    if "next_run_at" in job:
        text = job["next_run_at"]
        return datetime.fromisoformat(text if "+" in text else f"{text}+09:00")
    milliseconds = job.get("state", {}).get("nextRunAtMs")
    return milliseconds and datetime.fromtimestamp(milliseconds / 1000, UTC)


@pytest.mark.parametrize(
    ("origin", "name", "left_out"),
    [
        ("openclaw", "openclaw-jobs.json", [3, 8, 9, 10, 11]),
        ("openclaw", "openclaw-list.json", [0, 1, 6, 9, 10]),
        ("hermes", "hermes-jobs.json", []),
    ],
)
def test_every_shared_job_keeps_its_next_time_or_is_reported(world, origin, name, left_out):
    text = needs.shared(f"imports/{name}").read_text()
    jobs = json.loads(text)["jobs"]
    scripts = {job["script"]: "exit(0)" for job in jobs if job.get("script")}
    world.jump(datetime(2026, 10, 5, 3, 9, tzinfo=UTC))
    items = bring(world, origin, text, timezone="Asia/Tokyo", scripts=scripts)["items"]
    assert [n for n, item in enumerate(items) if item["verdict"] == "left_out"] == left_out
    for job, item in zip(jobs, items, strict=True):
        assert bool(item["notes"]) == (item["verdict"] != "carried")
        if item["task_id"] and job.get("enabled") and (recorded := recorded_next(job)):
            task = world.post(f"/tasks/{item['task_id']}/resume")
            slack = timedelta(minutes=5 if task["bounds"]["jitter"] else 0)
            assert abs(datetime.fromisoformat(task["next_run_at"]) - recorded) <= slack
    assert "example.invalid/ledger" not in json.dumps(items) + export(world)


def test_tasks_arrive_paused_and_only_once(world):
    jobs = [claw("a"), claw("b"), claw("a"), {"schedule": "0 9 * * *", "message": "No id"}]
    assert bring(world, "openclaw", jobs, dry_run=True)["counts"]["carried"] == 2
    assert not by_name(world)
    first = bring(world, "openclaw", jobs)
    assert [item["verdict"] for item in first["items"]] == [
        *("carried", "carried", "left_out", "changed")
    ]
    before = by_name(world)
    assert {task["state"] for task in before.values()} == {"paused"}
    assert bring(world, "openclaw", jobs[::-1])["counts"]["existing"] == 3
    assert by_name(world) == before


def test_a_bad_job_is_left_out_and_the_rest_go_on(world):
    bad = {
        "not a job": 7,
        "minute": claw("b", "61 * * * *"),
        "Policy": claw("c", {"kind": "every", "everyMs": 60_000}),
        "JavaScript": claw("d", trigger={"script": "json({fire: false})"}),
        "has passed": claw("e", {"kind": "at", "at": "2020-01-01T00:00:00"}),
        "time zone": claw("f", {"kind": "cron", "expr": "0 9 * * *", "tz": "Mars/Base"}),
        "everyMs": claw("g", {"kind": "every", "everyMs": 1e30}),
    }
    *items, good = bring(world, "openclaw", [*bad.values(), claw("good")])["items"]
    for cause, item in zip(bad, items, strict=True):
        assert (item["verdict"], cause in notes(item)) == ("left_out", True), item
    assert (good["verdict"], list(by_name(world))) == ("carried", ["good"])


def test_upstreams_are_linked_in_any_order_and_losses_reported(world):
    jobs = [
        hermes("digest", context_from=["prices", "gone", "self"]),
        hermes("prices"),
    ]
    digest, __ = bring(world, "hermes", jobs)["items"]
    tasks = by_name(world)
    assert tasks["digest"]["action"]["upstream"] == [tasks["prices"]["id"]]
    assert tasks["digest"]["action"]["previous_result"]
    assert "hermes:gone" in notes(digest)
    world.delete(f"/tasks/{tasks['prices']['id']}", expect=409)
    circle = [hermes("x", context_from="y"), hermes("y", context_from="x")]
    assert "circle" in notes(bring(world, "hermes", circle)["items"][0])
    assert by_name(world)["x"]["action"]["upstream"] == []


def test_credentials_become_secrets_and_never_overwrite_one(world):
    world.post("/secrets", {"name": "API_TOKEN", "value": "already-mine"})
    command = "printf '%s %s' \"$API_TOKEN\" 'Bearer abc123def456' | tr a-z A-Z"
    payload = {"kind": "command", "argv": ["sh", "-c", command], "env": {"API_TOKEN": "from-file"}}
    jobs = [
        claw("a", payload=payload, delivery={"mode": "webhook", "to": "https://x.test/k-7731"}),
        claw("b", payload={"message": "Post to https://hooks.slack.com/services/T1/B2/k-7731"}),
    ]
    report = bring(world, "openclaw", jobs)
    shown = json.dumps([report, by_name(world), world.items("/audit")]) + export(world)
    assert not [leak for leak in ("from-file", "abc123def456", "k-7731") if leak in shown]
    assert by_name(world)["a"]["action"]["secrets"] == ["API_TOKEN_2", "IMPORTED"]
    assert output_of(world, report["items"][0]) == "FROM-FILE BEARER ABC123DEF456"
