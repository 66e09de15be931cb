import json
from datetime import UTC, datetime, timedelta

import pytest

from hourhand.server.upkeep.doctor import examine
from tests.support.api import agent, every, reminder, script
from tests.support.postgres import free_port
from tests.support.receivers import WebhookReceiver
from tests.support.world import World
from tests.upkeep.helpers import hourhand


@pytest.fixture
def world(request, tmp_path, database_url, monkeypatch):
    """On the real clock, which the doctor compares with the ledger."""
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    monkeypatch.setenv("HOURHAND_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOURHAND_DATABASE_URL", database_url or "")
    with World(tmp_path / "home", lambda: datetime.now(UTC), database_url=database_url) as running:
        yield running


def problems(world, **options):
    found = {}
    for finding in examine(world.folder, **options).findings:
        assert bool(finding.remedy) == (finding.status != "ok")
        if finding.status == "problem":
            found[finding.check] = (
                f"{found.get(finding.check, '')}{finding.detail} {finding.remedy}"
            )
    return found


def test_the_exit_code_says_whether_there_is_a_problem(world):
    findings = json.loads(hourhand(world.folder.root, "doctor", "--json").stdout)["findings"]
    checks = {"server", "database", "clock", "zone", "model", "sandbox", "channel", "task"}
    assert checks <= {finding["check"] for finding in findings}
    world.close()
    assert "hourhand serve" in hourhand(world.folder.root, "doctor", expect=1).stdout


def test_it_makes_no_install(tmp_path):
    assert "none in" in hourhand(tmp_path / "home", "doctor", expect=1).stdout
    assert "no database" in hourhand(tmp_path / "home", "backup", expect=1).stderr
    assert not (tmp_path / "home").exists()


class TestOnBothDatabases:
    @pytest.fixture
    def database_url(self, both_databases):
        return both_databases

    def test_troubles_are_found_with_the_server_up_or_down(self, world):
        world.post("/cli-agents", {"name": "coder", "command": ["no-such-agent"]})
        world.post("/agents", {"name": "dev", "backend": "coder"})
        world.add(agent(), every("24h"), agent="dev")
        world.add(agent(model="anthropic:claude-sonnet-4-5"), every("24h"))
        failing = world.add(script("exit 1"), name="Broken")
        mended = world.add(script("echo >> n; [ $(wc -l < n) = 4 ]"), name="Mended")
        for task in [failing] * 3 + [mended] * 4:
            world.run(task)
        with WebhookReceiver(default=404) as receiver:
            world.post("/channels", {"name": "hook", "url": receiver.url})
            world.run(world.add(reminder(), channels=["hook"]))
            world.settle()
        theirs = world.user("ann").add(reminder(), name="Private")
        world.sql("UPDATE tasks SET state = 'disabled' WHERE id = :id", id=int(theirs["id"]))

        found = problems(world)
        found.pop("sandbox", None)
        assert set(found) == {"model", "cli_agent", "channel", "task"}
        assert "ANTHROPIC_API_KEY" in found["model"]
        assert "no-such-agent" in found["cli_agent"]
        assert "hook" in found["channel"]
        assert "Broken" in found["task"]
        assert "Mended" not in found["task"]
        assert "Private" not in examine(world.folder).model_dump_json()
        world.close()
        assert found.items() < problems(world).items()


def test_it_spends_and_sends_only_when_asked(model, world):
    with WebhookReceiver(default=404) as receiver:
        world.post("/channels", {"name": "hook", "url": receiver.url})
        assert not problems(world)
        assert (len(model.requests), len(receiver.received)) == (0, 0)
        assert set(problems(world, try_models=True, try_channels=True)) == {"channel"}
        assert (len(model.requests), len(receiver.received)) == (1, 1)


def test_a_broken_install_is_explained(world, monkeypatch):
    world.post("/secrets", {"name": "PIN", "value": "2468-1357"})
    world.close()
    folder = world.folder
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    world.sql("UPDATE audit SET created_at = :at", at=int(tomorrow.timestamp() * 1e6))
    world.db.close()
    folder.key.unlink()
    folder.root.chmod(0o755)
    assert set(problems(world)) == {"server", "key", "clock", "folder"}
    assert "time zone cannot be read" in hourhand(folder.root, "doctor", expect=1, TZ="Mars").stdout
    whole = folder.database.read_bytes()
    for content in (whole[:-8192] + b"\xff" * 8192, b"garbage" * 1000, b""):
        folder.database.write_bytes(content)
        assert "hourhand restore" in problems(world)["database"]
    folder.database.unlink()
    assert "hourhand restore" in problems(world)["database"]
    monkeypatch.setenv("HOURHAND_DATABASE_URL", f"postgresql://127.0.0.1:{free_port()}/none")
    assert "PostgreSQL is up" in problems(world)["database"]
    folder.config.write_text("prot = 1")
    assert "prot" in problems(world)["settings"]
