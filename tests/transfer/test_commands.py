import json
import sqlite3
from contextlib import closing

from tests.transfer.helpers import by_name, claw, hermes, hourhand

TABLE = """CREATE TABLE cron_jobs
    (store_key, job_id, job_json, state_json, runtime_updated_at_ms, updated_at, sort_order)"""


def test_the_live_openclaw_store_is_read_with_its_log(world, tmp_path):
    path = tmp_path / ".openclaw" / "state" / "openclaw.sqlite"
    path.parent.mkdir(parents=True)
    rows = [
        ("stale", "old", json.dumps(claw("old")), "{}", None, 1, 0),
        ("live", "broken", "{", "{}", None, 1, 1),
        ("live", "new", json.dumps(claw("new")), "{}", 9, 1, 0),
    ]
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute("PRAGMA journal_mode = WAL")
        store.execute(TABLE)
        store.executemany("INSERT INTO cron_jobs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        before = path.read_bytes()
        done = hourhand(world, "import", "openclaw", HOME=str(tmp_path))
        assert path.read_bytes() == before
    assert "1 carried over, 1 left out." in done.stdout
    assert "--store stale" in done.stderr
    assert list(by_name(world)) == ["new"]


def test_the_state_file_beside_an_older_store_is_read(world, tmp_path):
    state = {"jobs": {"a": {"state": {"autoDisabled": {"reason": "too many errors"}}}}}
    (tmp_path / "jobs-state.json").write_text(json.dumps(state))
    (tmp_path / "jobs.json").write_text(json.dumps([claw(enabled=False)]))
    assert "too many errors" in hourhand(world, "import", "openclaw", tmp_path / "jobs.json").stdout


def test_hermes_scripts_come_only_from_its_scripts_folder(world, tmp_path):
    for folder in ("cron", "scripts"):
        (tmp_path / folder).mkdir()
    (tmp_path / "private").write_text("print('private')")
    (tmp_path / "scripts" / "gate.py").write_text("print('news')")
    (tmp_path / "scripts" / "link.py").symlink_to(tmp_path / "private")
    jobs = [hermes(path, script=path) for path in ("gate.py", "../private", "link.py")]
    (tmp_path / "cron" / "jobs.json").write_text(json.dumps(jobs))
    done = hourhand(world, "import", "hermes", "--json", HERMES_HOME=str(tmp_path))
    assert json.loads(done.stdout)["counts"]["left_out"] == 2
    assert "print('news')" in by_name(world)["gate.py"]["action"]["gate"]["source"]


def test_import_export_edit_and_apply(world):
    hourhand(world, "import", "crontab", "-", input="# Tidy\n0 9 * * * true\n")
    text = hourhand(world, "export").stdout.replace("0 9 * * *", "0 10 * * *")
    assert "+  expr: 0 10 * * *" in hourhand(world, "apply", "-", "--dry-run", input=text).stdout
    assert hourhand(world, "apply", "-", input=text).stdout.endswith("1 updated.\n")
    refused = hourhand(world, "apply", "-", input=f"{text}  colour: red\n")
    assert (refused.returncode, "colour: There is no such field" in refused.stderr) == (1, True)
