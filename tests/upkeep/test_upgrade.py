import shutil

import pytest

from hourhand.config import DataFolder
from hourhand.errors import Unavailable
from hourhand.server.upkeep.restore import restore
from hourhand.settings import Settings
from hourhand.store import schema
from tests.support.api import reminder
from tests.support.world import World
from tests.upkeep.helpers import contents

LATER = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{current}"


def upgrade():
    op.add_column("tasks", sa.Column("colour", sa.Text))
    op.execute("UPDATE tasks SET colour = 'blue'")
    {more}
"""


@pytest.fixture
def database_url(both_databases):
    return both_databases


@pytest.fixture
def later_version(world, tmp_path, monkeypatch):
    """Stops the server and gives Hourhand one more migration. Gives where the backup belongs."""

    def install(more=""):
        world.run(world.add(reminder()))
        world.close()
        current, migrations = schema.REVISIONS[-1], tmp_path / "migrations"
        shutil.copytree(schema.MIGRATIONS, migrations)
        (migrations / "versions/9000_later.py").write_text(LATER.format(current=current, more=more))
        monkeypatch.setattr(schema, "MIGRATIONS", migrations)
        monkeypatch.setattr(schema, "REVISIONS", [*schema.REVISIONS, "9000"])
        return world.folder.backups / f"before-upgrade-from-{current}.tar.gz"

    return install


def test_an_upgrade_leaves_a_backup_of_the_old_schema(world, later_version, tmp_path, database_url):
    backup = later_version()
    before = contents(world.folder.root, database_url)
    with world:
        assert world.sql("SELECT colour FROM tasks") == [("blue",)]
    restore(DataFolder(tmp_path / "copy"), Settings(), backup, lambda: None)
    assert contents(tmp_path / "copy") == before
    with World(tmp_path / "copy") as copy:
        assert copy.sql("SELECT colour FROM tasks") == [("blue",)]


def test_a_failing_upgrade_changes_nothing_and_keeps_one_backup(world, later_version, database_url):
    backup = later_version("raise RuntimeError('broken migration')")
    before = contents(world.folder.root, database_url)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="broken migration"):
            world.open()
    assert contents(world.folder.root, database_url) == before
    assert list(world.folder.backups.iterdir()) == [backup]


def test_no_upgrade_without_a_backup(world, later_version, database_url):
    later_version().mkdir(parents=True)
    with pytest.raises(Unavailable, match="not upgraded"):
        world.open()
    assert "colour" not in contents(world.folder.root, database_url)["tasks"][0]
