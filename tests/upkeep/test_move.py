import shutil

import pytest

from hourhand.errors import Unavailable
from hourhand.settings import load_settings
from tests.support.api import every, script
from tests.support.postgres import free_port
from tests.support.world import World
from tests.upkeep.helpers import contents, hourhand


def test_an_install_moves_and_the_old_file_fires_no_more(world, cluster):
    home, url = world.folder.root, cluster.new_database()
    world.post("/secrets", {"name": "PIN", "value": "2468-1357"})
    task = world.add(script("echo ${#PIN}", secrets=["PIN"]), every("1h"))
    world.advance("2h")
    assert "is running" in hourhand(home, "move-to-postgres", url, expect=1).stderr
    world.close()
    world.folder.config.write_text("\ufeff# Mine\r\nhistory_days = 7")
    before = contents(home)

    hourhand(home, "move-to-postgres", url)
    assert contents(home, url) == before
    assert "# Mine" in world.folder.config.read_text()
    settings = load_settings(world.folder)
    assert (settings.database_url, settings.history_days) == (url, 7)
    world.settings["database_url"] = url
    with world as moved:
        moved.advance("1h")
        assert [run["output"] for run in moved.runs(task)] == ["9\n"] * 3

    with pytest.raises(Unavailable, match="missing"):
        world.open(database_url=None)
    shutil.copy(next(world.folder.backups.glob("moved-*/hourhand.db")), home)
    with world:
        assert world.get("/status")["scheduling"] is False


def test_a_move_that_cannot_be_made_changes_nothing(world, cluster, tmp_path):
    world.close()
    home, taken = world.folder.root, cluster.new_database()
    with World(tmp_path / "other", database_url=taken):
        pass
    before = contents(home)
    for url, complaint in [
        (taken, "empty database"),
        (f"postgresql://me:hunter22@127.0.0.1:{free_port()}/none", "not available"),
        ("mysql://127.0.0.1/db", "postgresql://"),
    ]:
        said = hourhand(home, "move-to-postgres", url, expect=1).stderr
        assert complaint in said
        assert "hunter22" not in said
    assert contents(home) == before
    assert not world.folder.config.exists()
