"""Real nodes on one PostgreSQL, which are killed, frozen and cut off from it."""

import signal
from contextlib import ExitStack, contextmanager

import psycopg
import pytest

from hourhand.store.database import WRITE_LOCK
from tests.faults.load import Load, now, time_of
from tests.faults.scripts import begin, held_until
from tests.faults.soak import kill
from tests.support.api import eventually, script
from tests.support.cli_agents import processes_marked
from tests.support.process import ServerProcess
from tests.support.receivers import WebhookReceiver

LEASE = 4


@pytest.fixture
def url(cluster):
    return cluster.new_database()


@pytest.fixture
def start(tmp_path, url):
    shared = {
        "HOURHAND_DATABASE_URL": url,
        "HOURHAND_SECRET_KEY": "the same on every node",
        "HOURHAND_LEASE_SECONDS": str(LEASE),
    }
    with ExitStack() as stack:
        yield lambda label: stack.enter_context(
            ServerProcess(tmp_path / label, HOURHAND_NODE_LABELS=label, **shared)
        )


@contextmanager
def frozen(node):
    node.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.process.send_signal(signal.SIGCONT)


def wait_for_nodes(api, count):
    eventually(lambda: api.get("/status")["nodes"] == count, timeout=120)


def wait_for_firing(api, load):
    since = now()

    def fired():
        latest = api.get(f"/tasks/{load.steady[0]['id']}/runs", status="succeeded", limit=1)
        return any(time_of(run["scheduled_for"]) > since for run in latest["items"])

    eventually(lambda: api.http.get(f"{api.url}/healthz").is_success and fired(), timeout=120)


def test_three_nodes_account_for_every_occurrence_through_faults(start, cluster, tmp_path):
    nodes = survivor, doomed, sleeper = [start(label) for label in "abc"]
    with WebhookReceiver() as receiver:
        with Load(nodes, tmp_path, receiver, seed=3, reminders=200) as load:
            wait_for_firing(survivor, load)
            kill(doomed)
            load.servers = [survivor, sleeper]
            with frozen(sleeper):
                wait_for_nodes(survivor, 1)
                wait_for_firing(survivor, load)
            wait_for_nodes(survivor, 2)
            cluster.stop()
            try:
                eventually(lambda: survivor.http.get(f"{survivor.url}/healthz").status_code == 503)
            finally:
                cluster.start()
            for node in (survivor, sleeper):
                wait_for_firing(node, load)
            eventually(lambda: (now() - time_of(load.steady[0]["created_at"])).seconds > 10)
        assert load.audit(sleeper)["occurrences"] > 2000
    eventually(lambda: not processes_marked(load.mark))


def test_a_thawed_node_has_its_result_refused_and_its_work_stopped(start, tmp_path):
    other, sleeper = start("a"), start("b")
    mark, release = f"{tmp_path}/child", tmp_path / "release"
    late = other.add(held_until(release), node="b")
    endless = other.add(script(f"echo begun; exec -a {mark} sleep 300"), node="b")
    run_ids = [begin(other, task) for task in (late, endless)]
    with frozen(sleeper):
        assert [other.until(run_id)["reason"] for run_id in run_ids] == ["crash", "crash"]
        assert "No node with the label b" in other.task(late)["state_reason"]
        assert processes_marked(mark)
        release.touch()
    eventually(lambda: not processes_marked(mark))
    assert other.run(late)["status"] == "succeeded"
    assert [(run["status"], run["output"]) for run in other.runs(late)] == [
        ("interrupted", "begun\n"),
        ("succeeded", "begun\ndone\n"),
    ]
    assert other.task(late)["succeeded"] == 1


def test_a_write_that_outlasts_every_lease_costs_no_node_its_work(start, url, tmp_path):
    nodes = [start(label) for label in "ab"]
    release = tmp_path / "release"
    run_ids = [begin(nodes[0], nodes[0].add(held_until(release), node=label)) for label in "ab"]
    with psycopg.connect(url, autocommit=True) as connection:

        def all_leases(condition):
            return connection.execute(f"SELECT bool_and({condition}) FROM nodes").fetchone()[0]

        micros = "extract(epoch FROM clock_timestamp()) * 1e6"
        connection.execute("SELECT pg_sleep(%s)", [LEASE])
        connection.execute("SELECT pg_advisory_lock(%s)", [WRITE_LOCK])
        eventually(lambda: all_leases(f"lease < {micros}"))
        connection.execute("SELECT pg_advisory_unlock(%s)", [WRITE_LOCK])
        eventually(lambda: all_leases(f"lease > {micros}"))
    release.touch()
    assert [nodes[0].until(run_id)["status"] for run_id in run_ids] == ["succeeded"] * 2
