"""The server stays up, bounded in memory and truthful about its health, and then recovers."""

import socket
import sqlite3
import subprocess
import tracemalloc
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from hourhand.config import MIB
from hourhand.domain.events import Event
from tests.faults.load import Load
from tests.faults.scripts import begin, held_until
from tests.support import needs
from tests.support.api import MANUAL, agent, eventually, reminder, script
from tests.support.cli_agents import processes_marked
from tests.support.model import Endless
from tests.support.process import ServerProcess
from tests.support.receivers import WebhookReceiver

TASK = {"name": "Task", "schedule": MANUAL, "action": reminder()}


def health(server):
    return server.http.get(f"{server.url}/healthz")


def refusal(ask):
    """The body of the first 503."""
    return eventually(lambda: (answer := ask()).status_code == 503 and answer.json())


def peak_memory(server):
    """In MiB. Some kernels keep no high-water mark, so the present size counts too."""
    status = Path(f"/proc/{server.process.pid}/status")
    lines = status.read_text().splitlines() if status.exists() else ()
    marks = [int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")]
    return max([*marks, psutil.Process(server.process.pid).memory_info().rss]) / MIB


def run_and_weigh(server, task):
    """The finished run, and the most that the server grew by meanwhile."""
    sizes, run_id = [peak_memory(server)], server.start(task)["id"]

    def ended():
        sizes.append(peak_memory(server))
        assert health(server).is_success
        return not any(server.get("/status")["runs"].values())

    eventually(ended, timeout=240)
    return server.get(f"/runs/{run_id}"), max(sizes) - sizes[0]


class OnSmallDisk(ServerProcess):
    """Its data folder is a 16 MiB file system, in a mount namespace of its own."""

    def __init__(self, folder):
        disk, unshare = folder / "disk", [needs.program("unshare"), "--map-root-user", "--mount"]
        disk.mkdir()
        if subprocess.run([*unshare, "true"]).returncode:
            needs.lacking("a mount namespace cannot be made")
        # The client reads the token from outside, so it is copied there once it exists.
        enter = f"""
        mount -t tmpfs -o size=16m tmpfs {disk} || exit
        HOURHAND_HOME={disk} exec "$@" > >(read line; cp {disk}/token $HOURHAND_HOME; exec cat)
        """
        (folder / "home").mkdir()
        super().__init__(folder / "home", prefix=[*unshare, "bash", "-c", enter, "server"])
        self._disk = disk

    @property
    def filler(self):
        return Path(f"/proc/{self.process.pid}/root{self._disk}/filler")

    def fill(self):
        with suppress(OSError):
            self.filler.write_bytes(bytes(16 * MIB))


def test_a_full_disk_is_reported_and_loses_nothing(tmp_path):
    """Small writes fit now and then, in pages that SQLite has already. The result does not."""
    release, ended = tmp_path / "release", tmp_path / "ended"
    long = script(f"{held_until(release)['source']}; seq 150000; touch {ended}")
    with WebhookReceiver() as receiver, OnSmallDisk(tmp_path) as server:
        run_id = begin(server, server.add(long, paused=True))
        # A script cannot start on a full disk, and the audit allows no failure.
        with Load([server], tmp_path, receiver, seed=5, scripts=0) as load:
            server.fill()
            release.touch()
            eventually(ended.exists)
            paused = TASK | {"paused": True}
            assert "full" in refusal(lambda: server.http.post("/tasks", json=paused))["detail"]
            assert "full" in refusal(lambda: health(server))["problem"]
            assert server.get(f"/runs/{run_id}")["status"] == "running"
            server.filler.unlink()
            numbers = map(str, range(1, 150_001))
            assert server.until(run_id)["output"].split() == ["begun", "done", *numbers]
            eventually(lambda: health(server).is_success)
        load.audit(server)


def test_a_locked_database_is_reported_until_it_is_free_again(server):
    task = server.add(reminder())
    with closing(sqlite3.connect(server.home / "hourhand.db", isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        assert "locked" in server.post("/tasks", TASK, expect=503)["detail"]
        assert "locked" in health(server).json()["problem"]
        assert server.items("/tasks") == [task]
    eventually(lambda: health(server).is_success)
    assert server.run(task)["status"] == "succeeded"


def test_a_script_that_prints_gigabytes_keeps_its_head_and_tail(server):
    flood = "echo first; yes | head -c 1G >&2 & yes | head -c 1G; wait; echo last"
    run, growth = run_and_weigh(server, server.add(script(flood)))
    assert run["status"] == "succeeded"
    assert (run["output"][:6], run["output"][-5:]) == ("first\n", "last\n")
    assert len(run["output"]) < MIB + 200
    assert growth < 64


@pytest.mark.parametrize("sandbox", [False, True])
def test_a_script_that_forks_and_hides_leaves_nothing_behind(server, tmp_path, sandbox):
    mark = f"{tmp_path}/hidden"
    hide = f"""
    trap '' TERM HUP
    for n in $(seq 20); do (setsid env -i bash -c 'exec -a {mark} sleep 300' &); done
    echo begun; sleep 300
    """
    run_id = begin(server, server.add(script(hide, sandbox=sandbox)))
    eventually(lambda: len(processes_marked(mark)) >= 20)
    server.post(f"/runs/{run_id}/cancel")
    assert server.until(run_id)["status"] == "cancelled"
    assert not processes_marked(mark)


def test_a_model_that_streams_for_ever_is_cut_off(tmp_path, model):
    with ServerProcess(tmp_path / "home", **model.env()) as server:
        task = server.add(agent())
        assert server.run(task)["status"] == "succeeded"
        model.script(Endless())
        run, growth = run_and_weigh(server, task)
        assert (run["status"], run["reason"]) == ("failed", "cut_off")
        assert growth < 64
        slow = Endless("and on ", pause=0.05)
        model.respond = lambda request: slow if "Ramble" in request.prompt else "OK"
        assert server.run(server.add(agent("Ramble"), timeout="1s"))["reason"] == "timeout"
        assert server.run(task)["status"] == "succeeded"


def test_an_events_reader_that_never_reads_costs_little_and_delays_nobody(world):
    address = urlsplit(world.url)
    request = (
        f"GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {world.token}"
    )
    with socket.create_connection((address.hostname, address.port)) as reader:
        reader.sendall(f"{request}\r\n\r\n".encode())
        assert b"200 OK" in reader.recv(100)
        tracemalloc.start()
        try:
            # Far more than the socket's buffers take: 200 MB in all.
            for batch in range(100):
                text = "x" * 20_000
                world.db.bus.publish(Event("alert", 1, n, "", f"{batch}{text}") for n in range(100))
                assert health(world).is_success
            __, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak < 64 * MIB
        assert world.run(world.add(reminder()))["status"] == "succeeded"
        world.close()
