import json
import logging

import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from hourhand.scheduler.scheduler import Scheduler
from hourhand.server.upkeep import watch
from hourhand.server.upkeep.logs import Formatter
from hourhand.settings import Settings
from tests.support.api import Api, agent, daily, eventually, every, reminder, script
from tests.support.model import Text
from tests.support.process import ServerProcess
from tests.support.receivers import WebhookReceiver
from tests.support.world import World


def scrape(api):
    response = api.http.get(f"{api.url}/metrics")
    response.raise_for_status()
    return {
        (one.name.removeprefix("hourhand_"), *one.labels.values()): one.value
        for family in text_string_to_metric_families(response.text)
        for one in family.samples
    }


class TestOnBothDatabases:
    @pytest.fixture
    def database_url(self, both_databases):
        return both_databases

    def test_metrics_follow_the_ledger(self, world, model):
        model.script(Text("Done.", input_tokens=120, output_tokens=7))
        slow = world.until(world.start(world.add(script("sleep 280")))["id"], "running")
        assert scrape(world)["queue_depth", "script", "running"] == 1
        world.post(f"/runs/{slow['id']}/cancel")
        world.until(slow["id"])
        with WebhookReceiver(default=503) as receiver:
            world.post("/channels", {"name": "private-hook", "url": receiver.url})
            world.add(reminder(), daily("08:30"), name="private-name", channels=["private-hook"])
            world.jump("30m20s")
        world.run(world.add(script("exit 3")))
        world.run(world.add(agent()))

        found = scrape(world)
        assert found == scrape(world)
        assert "private" not in str(found)
        assert {key[1:]: n for key, n in found.items() if key[0] == "runs_total" and n} == {
            ("reminder", "succeeded"): 1,
            ("script", "cancelled"): 1,
            ("script", "failed"): 1,
            ("agent", "succeeded"): 1,
        }
        expected = {
            ("queue_depth", "script", "running"): 0,
            ("run_reasons_total", "exit_code", "failed"): 1,
            ("lateness_seconds_bucket", "reminder", "5.0"): 0,
            ("lateness_seconds_bucket", "reminder", "30.0"): 1,
            ("lateness_seconds_sum", "reminder"): 20,
            ("lateness_seconds_count", "script"): 0,
            ("tokens_total", "input"): 120,
            ("tokens_total", "output"): 7,
            ("undelivered", "pending"): 1,
            ("tasks", "active"): 4,
            ("healthy",): 1,
        }
        assert {key: found[key] for key in expected} == expected


def test_a_scrape_does_not_read_history(world):
    def steps():
        counted = []
        # With the server stopped, no chore adds steps of its own.
        world.close()
        world.db.engine.dispose()
        sa.event.listen(
            world.db.engine,
            "connect",
            lambda connection, _: connection.set_progress_handler(lambda: counted.append(1), 1),
        )
        world.service.metrics.scrape(world.service.access.first_admin(), None)
        world.db.close()
        return len(counted)

    world.add(reminder(), every("1s"))
    world.advance("1s")
    columns = 'owner_id, workspace_id, created_at, task_id, kind, "trigger", status, finished_at'
    for _ in range(15):
        world.sql(f"INSERT INTO runs ({columns}) SELECT {columns} FROM runs")
    assert scrape(world)["runs_total", "reminder", "succeeded"] == 2**15
    # Reading a run takes several steps of SQLite's machine.
    assert 0 < steps() < 10_000


def test_metrics_need_an_admin_but_only_the_read_scope(world):
    reader = world.post("/tokens", {"name": "prometheus", "scopes": ["read"]})["token"]
    assert scrape(Api(world.url, reader))["healthy",] == 1
    member = world.user("ann")
    member.get("/metrics", expect=403)
    member.get("/checks", expect=403)
    Api(world.url, "wrong").get("/metrics", expect=401)


def test_the_ping_stops_while_tasks_cannot_fire(tmp_path, monkeypatch):
    problem, answers = Scheduler.problem, []

    def recording(scheduler):
        answers.append(problem(scheduler))
        return answers[-1]

    def stalled_for(count):
        return eventually(lambda: len(answers) >= count and all(answers[-count:]))

    monkeypatch.setattr(Scheduler, "problem", recording)
    monkeypatch.setattr(watch, "PING_EVERY", 0.01)
    with WebhookReceiver() as receiver:
        receiver.script(500)
        with World(tmp_path / "home", ping_url=receiver.url) as world:
            receiver.wait_for(2)
            world.sql("ALTER TABLE tasks RENAME TO hidden")
            stalled_for(5)
            pings = len(receiver.received)
            stalled_for(30)
            assert len(receiver.received) == pings
            world.sql("ALTER TABLE hidden RENAME TO tasks")
            receiver.wait_for(pings + 1)


def test_the_log_tells_of_failures_and_keeps_secrets(tmp_path, model):
    with WebhookReceiver(default=500) as receiver:
        env = {"HOURHAND_LOG_FORMAT": "json", "HOURHAND_PING_URL": f"{receiver.url}/private-ping"}
        with ServerProcess(tmp_path / "home", **env, **model.env()) as server:
            server.post("/channels", {"name": "hook", "url": f"{receiver.url}/private-hook"})
            server.run(server.add(agent("private prompt"), name="private name", channels=["hook"]))
            failed = server.run(server.add(script("echo private >&2; exit 3")))
            receiver.wait_for(2)
            eventually(lambda: "ping failed" in server.log.read_text())
            server.close()
    text = server.log.read_text()
    assert "private" not in text
    entries = {entry["message"]: entry for entry in map(json.loads, text.splitlines())}
    failure = entries.pop("A run did not succeed")
    assert (failure["run"], failure["reason"]) == (int(failed["id"]), "exit_code")
    assert {"Started", "The health ping failed: HTTP 500", "Stopping"} <= set(entries)
    assert {entry["logger"].partition(".")[0] for entry in entries.values()} == {"hourhand"}


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_entries_are_scrubbed(log_format, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private-1")
    formatter = Formatter(Settings(log_format=log_format, secret_key="private key"))
    prompt = "a private prompt"
    with pytest.raises(ValueError, match="private") as raised:
        int(prompt)
    message = (
        "sk-private-1, private key, hh_private890123456789012345, tgram://private/1 %s\nforged "
        "https://me:private@example.com/private?private=1 postgresql://me:private@db/name"
    )
    trace = (raised.type, raised.value, raised.tb)
    entry = formatter.format(
        logging.LogRecord("hourhand.x", 40, "", 1, message, (raised.value,), trace)
    )
    assert "private" not in entry
    assert "\nforged" not in entry
    for kept in ("https://example.com/", "ValueError", "test_monitoring.py"):
        assert kept in entry
