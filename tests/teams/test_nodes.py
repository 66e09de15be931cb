"""Two nodes on one PostgreSQL. Leases are so long that only notifications can wake a node."""

import pytest

from hourhand.errors import Unavailable
from hourhand.store.database import DatabaseDown
from tests.faults.scripts import begin, held_until
from tests.support.api import agent, at, eventually, script
from tests.support.model import Hold, Text
from tests.support.receivers import WebhookReceiver
from tests.support.world import World

LISTENERS = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND state = 'idle' AND starts_with(query, 'LISTEN')
"""


@pytest.fixture
def node(tmp_path, cluster):
    shared = {"database_url": cluster.new_database(), "lease_seconds": 3600, "secret_key": "ours"}
    return lambda label, **own: World(tmp_path / label, node_labels=[label], **shared | own)


@pytest.fixture
def pair(node, model):
    with node("a") as a, node("b", clock=lambda: a.now) as b:
        eventually(lambda: len(a.sql(LISTENERS)) == 2)
        yield a, b


def test_one_node_starts_watches_and_cancels_a_run_on_another(pair, tmp_path):
    a, b = pair
    task = a.add(held_until(tmp_path / "never"), node="b")
    run_id = begin(a, task)
    assert b.folder.task(task["id"]).exists()
    assert not a.folder.task(task["id"]).exists()
    a.post(f"/runs/{run_id}/cancel")
    run = a.until(run_id)
    assert (run["status"], run["output"]) == ("cancelled", "begun\n")


def test_events_reach_the_readers_of_every_node(pair):
    a, b = pair
    with a.http.stream("GET", "/events") as stream:
        lines = stream.iter_lines()
        assert "event: ready" in lines
        b.run(b.add(script("printf '🍵%.0s' {1..300}"), name="🫖" * 200, node="b"))
        assert "event: alert" in lines
        assert r"\ud83c\udf75" in next(lines)


def test_a_secret_and_a_channel_saved_on_one_node_work_on_another(pair):
    a, b = pair
    with WebhookReceiver() as receiver:
        a.post("/secrets", {"name": "WORD", "value": "abracadabra"})
        a.post("/channels", {"name": "hook", "url": receiver.url})
        b.run(b.add(script("echo ${#WORD}", secrets=["WORD"]), channels=["hook"], node="b"))
        a.settle()
    assert [request.json["text"].strip() for request in receiver.accepted] == ["11"]


def test_two_nodes_cannot_spend_the_same_remainder(pair, model):
    a, b = pair
    a.patch("/users/admin", {"budget": {"daily_tokens": 10}})
    model.script(hold := Hold(Text(input_tokens=500)))
    first = a.start(a.add(agent(), node="a"))
    assert hold.arrived.wait(60)
    second = b.until(b.start(b.add(agent(), node="b"))["id"], "running")
    hold.release.set()
    assert a.until(first["id"])["status"] == "succeeded"
    assert a.until(second["id"])["reason"] == "budget"
    assert len(model.requests) == 1


def test_work_waits_for_a_node_with_its_label_and_says_so(node, model, tmp_path):
    with node("a") as a:
        a.post("/projects", {"name": "site", "path": str(tmp_path), "node": "gpu"})
        tasks = [
            a.add(script("true"), at("1m"), node="GPU"),
            a.add(agent(project="site"), at("1m")),
        ]
        a.jump("1m", busy=True)
        for task in tasks:
            assert a.task(task)["state_reason"] == "No node with the label gpu is up."
            assert [run["status"] for run in a.runs(task)] == ["queued"]
        with node("Gpu", clock=lambda: a.now):
            eventually(lambda: all(a.task(task)["state"] == "completed" for task in tasks))


def test_a_node_with_another_key_refuses_to_start(node):
    with node("a") as a:
        with pytest.raises(Unavailable, match="HOURHAND_SECRET_KEY"):
            node("b", secret_key="theirs").open()
        assert a.get("/status")["nodes"] == 1
        a.post("/secrets", {"name": "WORD", "value": "abracadabra"})
    with pytest.raises(Unavailable, match="HOURHAND_SECRET_KEY"):
        node("b", secret_key=None).open()


def test_the_key_can_change_while_nothing_depends_on_it(node):
    node("a").open().close()
    with node("a", secret_key="new") as a, node("b", secret_key="new"):
        assert a.get("/status")["nodes"] == 2


def test_nodes_can_share_one_data_folder(node, tmp_path):
    release = tmp_path / "release"
    with node("a") as a:
        held = begin(a, a.add(held_until(release), node="a"))
        task = a.add(script("echo x >> tally; wc -l < tally"), node="a")
        a.run(task)
        with World(a.folder.root, **a.settings | {"node_labels": ["b"]}) as b:
            assert b.run(b.patch(f"/tasks/{task['id']}", {"node": "b"}))["output"].strip() == "2"
        release.touch()
        assert a.until(held)["output"] == "begun\ndone\n"
        assert a.run(a.add(script("true")))["status"] == "succeeded"


def test_a_node_that_stalls_in_mid_write_loses_its_turn(pair):
    a, b = pair
    with pytest.raises(DatabaseDown), a.db.write(patience="200ms"):
        task = b.add(script("true"), node="a")
    assert b.run(task)["status"] == "succeeded"
