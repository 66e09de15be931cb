import gzip
import io
import json
import os
import random
import stat
import tarfile
import threading
import tracemalloc
from collections import Counter
from datetime import timedelta

import pytest

from hourhand.config import MIB, DataFolder
from hourhand.errors import Conflict, Invalid
from hourhand.server.upkeep.backup import back_up
from hourhand.server.upkeep.restore import restore
from hourhand.settings import Settings, load_settings
from tests.support.api import agent, eventually, every, reminder, script
from tests.support.world import World
from tests.upkeep.helpers import contents, files, hourhand

PASSPHRASE = "correct horse battery"
TO_EITHER = pytest.mark.parametrize("other_database", ["sqlite", "postgres"], indirect=True)


def save(world, path, passphrase=None):
    return back_up(world.folder, Settings(**world.settings), path, passphrase)


def put_back(home, path, passphrase=None, **settings):
    folder = DataFolder(home)
    return restore(folder, load_settings(folder, **settings), path, lambda: passphrase)


@pytest.fixture
def saved(world, tmp_path):
    """A backup of a stopped install that has moved on since."""
    world.post("/secrets", {"name": "PIN", "value": "2468-1357"})
    world.run(world.add(script("echo before > note; seq 5000"), name="Before"))
    save(world, tmp_path / "backup", PASSPHRASE)
    world.run(world.add(script("echo after > note"), name="After"))
    world.close()
    return tmp_path / "backup"


class TestOnBothDatabases:
    @pytest.fixture
    def database_url(self, both_databases):
        return both_databases

    @TO_EITHER
    def test_everything_comes_back(self, world, model, tmp_path, database_url, other_database):
        world.post("/secrets", {"name": "PIN", "value": "2468-1357"})
        world.add(reminder('お茶 🍵\t\\N "\r\n\u2028'), every("1h"))
        world.run(world.add(agent()))
        counter = world.add(script("echo x >> n; wc -l < n; echo ${#PIN}", secrets=["PIN"]))
        world.run(counter)
        world.advance("3h")
        doomed = world.add(reminder())
        last_run = world.run(doomed)
        world.delete(f"/tasks/{doomed['id']}")
        world.sql("UPDATE runs SET cost = :cost", cost=0.1 + 0.2)
        world.close()
        save(world, tmp_path / "backup", PASSPHRASE)

        home = tmp_path / "elsewhere"
        assert put_back(home, tmp_path / "backup", PASSPHRASE, database_url=other_database).key_fits
        assert contents(home, other_database) == contents(world.folder.root, database_url)
        with World(home, clock=world.clock, database_url=other_database) as copy:
            run = copy.run(counter)
            assert run["output"].split() == ["2", "9"]
            assert int(run["id"]) > int(last_run["id"])
            assert int(copy.add(reminder())["id"]) > int(doomed["id"])

    def test_a_backup_under_load_is_one_moment(self, world, tmp_path):
        task = {"name": "Tick", "schedule": every("1s"), "action": reminder()}
        world.post("/tasks/batch", {"tasks": [task] * 100})
        busy = world.add(script("head -c 200000 /dev/urandom > a; mv a b; : > b"), every("1s"))
        world.advance("2s")
        stop = threading.Event()

        def load():
            while not stop.wait(0.01):
                world.jump("1s", busy=True)

        loading = threading.Thread(target=load)
        loading.start()
        try:
            for number in range(3):
                # The second jump starts once the first has been dispatched.
                later = world.now + timedelta(seconds=2)
                eventually(lambda later=later: world.now >= later)
                save(world, tmp_path / f"backup{number}")
        finally:
            stop.set()
            loading.join()

        sizes = []
        for number in range(3):
            put_back(home := tmp_path / f"copy{number}", tmp_path / f"backup{number}")
            tables = contents(home)
            ticks = [run for run in tables["runs"] if run["kind"] == "reminder"]
            assert {run["id"] for run in ticks} <= {item["run_id"] for item in tables["inbox"]}
            assert {item["run_id"] for item in tables["inbox"]} <= {r["id"] for r in tables["runs"]}
            fired = {t["id"]: t["fired"] for t in tables["tasks"] if t["kind"] == "reminder"}
            assert Counter(run["task_id"] for run in ticks) == fired
            sizes.append(len(ticks))
        assert sizes[0] < sizes[1] < sizes[2]
        with World(home, clock=world.clock) as copy:
            copy.settle()
            assert copy.run(busy)["status"] == "succeeded"

    @TO_EITHER
    def test_a_run_in_progress_is_interrupted_in_the_copy(self, world, tmp_path, other_database):
        run = world.until(world.start(world.add(script("sleep 280")))["id"], "running")
        save(world, tmp_path / "backup")
        put_back(tmp_path / "copy", tmp_path / "backup", database_url=other_database)
        with World(tmp_path / "copy", database_url=other_database) as copy:
            assert copy.until(run["id"])["status"] == "interrupted"

    def test_a_running_server_is_refused(self, world, tmp_path):
        save(world, tmp_path / "backup")
        with pytest.raises(Conflict, match="is running"):
            put_back(world.folder.root, tmp_path / "backup")


def test_what_is_replaced_is_kept_and_its_ids_are_not_reused(world, saved):
    before = contents(world.folder.root)
    kept = put_back(world.folder.root, saved).replaced
    assert contents(kept) == before
    assert (kept / "tasks/2/note").read_text() == "after\n"
    assert not (world.folder.root / "tasks/2").exists()
    with world:
        assert [task["name"] for task in world.items("/tasks")] == ["Before"]
        assert int(world.add(reminder())["id"]) == 3


@pytest.mark.parametrize("left", [None, b"", b"garbage" * 1000])
def test_a_lost_or_damaged_database_is_restored(world, saved, left):
    world.folder.database.unlink()
    if left is not None:
        world.folder.database.write_bytes(left)
    put_back(world.folder.root, saved)
    with world:
        assert [task["name"] for task in world.items("/tasks")] == ["Before"]


def test_postgres_in_use_is_not_overwritten(saved, tmp_path, cluster):
    url = cluster.new_database()
    put_back(tmp_path / "first", saved, database_url=url)
    with pytest.raises(Conflict, match="empty database"):
        put_back(tmp_path / "second", saved, database_url=url)


def repacked(path, *extra, edit=lambda manifest: None, drop=""):
    out = io.BytesIO()
    with tarfile.open(path) as source, tarfile.open(fileobj=out, mode="w:gz") as target:
        for member in source:
            content = source.extractfile(member).read() if member.isfile() else b""
            if member.name.endswith("backup.json"):
                edit(manifest := json.loads(content))
                content = json.dumps(manifest).encode()
            member.size = len(content)
            if not (drop and member.name.startswith(drop)):
                target.addfile(member, io.BytesIO(content))
        for name, kind, link in extra:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, link
            target.addfile(member)
    return out.getvalue()


def test_a_bad_file_changes_nothing(world, saved, tmp_path):
    whole, outside = saved.read_bytes(), tmp_path / "outside"
    outside.mkdir()
    file, link = tarfile.REGTYPE, tarfile.SYMTYPE
    cuts = [*random.Random(1).sample(range(20, len(whole)), 4), len(whole) - 1]
    cases = [
        *((whole[:cut], "cut short") for cut in cuts),
        (whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:], "damaged"),
        (b"", "not a file made by"),
        (b"name: Tea\n", "not a file made by"),
        (gzip.compress(b"hello" * 999), "not a file made by"),
        (repacked(saved, drop="hourhand-backup"), "not a file made by"),
        (repacked(saved, drop="database/"), "should be"),
        (repacked(saved, edit=lambda m: m.update(format=2)), "newer Hourhand"),
        (repacked(saved, edit=lambda m: m["layout"].update(revision="9999")), "newer Hourhand"),
        (repacked(saved, edit=lambda m: m["layout"]["tables"].pop("asks")), "not those"),
        (repacked(saved, ("tasks/../../../outside/x", file, "")), "unsafe"),
        (repacked(saved, (f"{outside}/x", file, "")), "unsafe"),
        (repacked(saved, ("secret.key", file, "")), "unsafe"),
        (repacked(saved, ("skills", link, str(outside))), "unsafe"),
        (repacked(saved, ("tasks/l", link, str(outside)), ("tasks/l/x", file, "")), "unsafe"),
        (repacked(saved, ("tasks/l", link, f"{outside}/x"), ("tasks/l", file, "")), "unsafe"),
        (repacked(saved, ("tasks/pipe", tarfile.FIFOTYPE, "")), "damaged"),
    ]
    before = files(world.folder.root)
    for content, complaint in cases:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(Invalid, match=complaint):
            put_back(world.folder.root, tmp_path / "bad")
    with pytest.raises(Invalid, match="not the passphrase"):
        put_back(world.folder.root, saved, "incorrect horse")
    assert files(world.folder.root) == before
    assert not list(outside.iterdir())


def test_folders_keep_modes_links_and_odd_names(world, tmp_path):
    home = world.folder.home(1, "main")
    (home / "empty").mkdir(parents=True)
    (home / os.fsdecode(b"caf\xe9 \n.sh")).write_text("echo")
    (home / "run").touch(mode=0o700)
    (home / "key").symlink_to(world.folder.key)
    (home / "all").symlink_to(world.folder.root)
    os.mkfifo(home / "pipe")
    home.joinpath(*"d" * 120).mkdir(parents=True)
    (too_deep,) = save(world, tmp_path / "backup").left_out
    assert "too long" in too_deep
    assert world.folder.key.read_bytes() not in gzip.decompress((tmp_path / "backup").read_bytes())
    put_back(tmp_path / "copy", tmp_path / "backup")
    copy = DataFolder(tmp_path / "copy").home(1, "main")
    assert set(os.listdir(copy)) == set(os.listdir(home)) - {"pipe"}
    assert stat.S_IMODE((copy / "run").stat().st_mode) == 0o700
    assert (copy / "key").readlink() == world.folder.key


def test_memory_does_not_grow_with_the_data(world, tmp_path):
    task = world.add(reminder(), every("1s"))
    world.advance("1s")
    world.close()
    columns = 'owner_id, workspace_id, created_at, task_id, kind, "trigger", status, finished_at'
    for _ in range(12):
        world.sql(f"INSERT INTO runs ({columns}) SELECT {columns} FROM runs")
    world.sql("UPDATE runs SET output = :text", text="x" * 10_000)
    world.folder.task(task["id"]).mkdir(parents=True)
    (world.folder.task(task["id"]) / "large").write_bytes(bytes(40 * MIB))
    tracemalloc.start()
    try:
        save(world, tmp_path / "backup")
        put_back(tmp_path / "copy", tmp_path / "backup")
        assert tracemalloc.get_traced_memory()[1] < 20 * MIB
    finally:
        tracemalloc.stop()


def test_secrets_travel_only_under_a_passphrase(tmp_path):
    home, key, ping = tmp_path / "home", " key from the shell", "http://127.0.0.1:9/p1ng-uuid"
    with World(home, secret_key=key) as world:
        world.post("/secrets", {"name": "PIN", "value": "2468-1357"})
        task = world.add(script("echo ${#PIN}", secrets=["PIN"]))
    world.folder.config.write_text(f'# old: hunter22\nHistory_Days = 7\nping_url = "{ping}"\n')
    plain, keyed = tmp_path / "plain", tmp_path / "keyed"
    hourhand(home, "backup", plain, HOURHAND_SECRET_KEY=key)
    hourhand(home, "backup", keyed, "--with-key", stdin=f"{PASSPHRASE}\n", HOURHAND_SECRET_KEY=key)
    for path in (plain, keyed):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        unpacked = gzip.decompress(path.read_bytes())
        for secret in (key, "p1ng-uuid", "hunter22", "2468-1357", world.token, PASSPHRASE):
            assert secret.encode() not in unpacked
    assert "exists" in hourhand(home, "backup", plain, expect=1).stderr
    assert "does not open" in hourhand(tmp_path / "keyless", "restore", plain).stderr

    copy, given = tmp_path / "copy", {"HOURHAND_BACKUP_PASSPHRASE": PASSPHRASE}
    assert "--without-key" in hourhand(copy, "restore", keyed, expect=1).stderr
    clash = hourhand(copy, "restore", keyed, expect=1, HOURHAND_SECRET_KEY="other", **given)
    assert "not the key" in clash.stderr
    assert "Warning" not in hourhand(copy, "restore", keyed, **given).stderr
    settings = load_settings(DataFolder(copy))
    assert (settings.history_days, settings.ping_url) == (7, ping)
    with World(copy, secret_key=settings.secret_key) as restored:
        assert restored.run(task)["output"] == "9\n"
