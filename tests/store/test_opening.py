"""Opening a database, or refusing to."""

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hourhand.config import DataFolder
from hourhand.errors import HourhandError
from hourhand.settings import load_settings
from hourhand.store.tables import metadata
from tests.support.api import MANUAL, reminder
from tests.support.world import World


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path, both_databases):
    with World(tmp_path, database_url=both_databases) as world, world.db.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), metadata) == []


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def scribble(path):
    data = path.read_bytes()
    path.write_bytes(data[:-40_000] + b"\xab" * 40_000)


def make_foreign(path):
    path.unlink()
    execute(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: execute(path, "UPDATE alembic_version SET version_num = '9999'"), "newer"),
        (lambda path: path.write_bytes(b"not a database" * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "damaged"),
        (scribble, "damaged"),
        (lambda path: path.write_bytes(b""), "missing or empty"),
        (make_foreign, "not Hourhand's"),
    ],
)
def test_a_database_that_cannot_be_used_is_refused_and_left_alone(world, spoil, message):
    world.post(
        "/tasks/batch", {"tasks": [{"name": "T", "schedule": MANUAL, "action": reminder()}] * 500}
    )
    world.close()
    spoil(world.folder.database)
    before = world.folder.database.read_bytes()
    with pytest.raises(HourhandError, match=message):
        world.open()
    assert world.folder.database.read_bytes() == before


def test_a_second_server_says_who_holds_the_file(world):
    with pytest.raises(HourhandError, match=f"Process [0-9]+ is already serving .* at {world.url}"):
        World(world.folder.root).open()
    assert world.folder.server_url() == world.url
    world.close()
    assert world.folder.server_url() is None


def test_settings_come_from_the_environment_over_the_file(tmp_path, monkeypatch):
    folder = DataFolder(tmp_path)
    folder.config.write_bytes(
        b'\xef\xbb\xbfPort = 1\r\n\r\nhost = "::1"\r\nnode_labels = ["a"]\r\n'
    )
    monkeypatch.setenv("HOURHAND_PORT", "2")
    monkeypatch.setenv("HOURHAND_ALLOWED_HOSTS", "one, two")
    settings = load_settings(folder)
    assert (settings.port, settings.host) == (2, "::1")
    assert (settings.node_labels, settings.allowed_hosts) == (["a"], ["one", "two"])
    for text, cause in (("prot = 1", "prot"), ("port =", "line 1")):
        folder.config.write_text(f"{text}\n")
        with pytest.raises(HourhandError, match=cause):
            load_settings(folder)
