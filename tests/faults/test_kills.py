import signal

from tests.faults.scripts import begin, held_until
from tests.faults.soak import kill, soak
from tests.support.api import agent, eventually, reminder
from tests.support.process import ServerProcess
from tests.support.receivers import HANG, WebhookReceiver


def test_kills_at_random_moments_lose_and_repeat_nothing(tmp_path):
    counts = soak(tmp_path, kills=4, seed=7)
    assert counts["succeeded"] > 0


def test_after_a_kill_running_work_is_interrupted_and_queued_work_goes_on(tmp_path):
    release = tmp_path / "release"
    with ServerProcess(tmp_path / "home", HOURHAND_SCRIPT_CAPACITY="2") as server:
        once, again, waiting = (
            server.add(held_until(release), retry_interrupted=opted)
            for opted in (False, True, False)
        )
        for task in (once, again):
            begin(server, task)
        server.start(waiting)
        kill(server)
        release.touch()
        server.open()
        eventually(lambda: not any(server.get("/status")["runs"].values()))
        (lost,) = server.runs(once)
        assert (lost["status"], lost["reason"], lost["output"]) == (
            "interrupted",
            "crash",
            "begun\n",
        )
        assert lost["id"] in [item["run_id"] for item in server.inbox()]
        assert [run["status"] for run in server.runs(again)] == ["interrupted", "succeeded"]
        assert [run["status"] for run in server.runs(waiting)] == ["succeeded"]


def test_sigterm_lets_a_run_finish_and_loses_no_queued_one(tmp_path):
    release = tmp_path / "release"
    settings = {"HOURHAND_GRACE_SECONDS": "200", "HOURHAND_SCRIPT_CAPACITY": "1"}
    with ServerProcess(tmp_path / "home", **settings) as server:
        run_id = begin(server, server.add(held_until(release)))
        queued_id = server.start(server.add(held_until(release)))["id"]
        server.process.terminate()
        eventually(lambda: not (server.home / "server.url").exists())
        assert server.get(f"/runs/{run_id}")["status"] == "running"
        release.touch()
        assert server.process.wait(120) == 0
        server.close()
        server.open()
        assert server.get(f"/runs/{run_id}")["output"] == "begun\ndone\n"
        assert server.until(queued_id)["status"] == "succeeded"


def test_a_run_that_outlasts_the_grace_period_is_interrupted(tmp_path):
    with ServerProcess(tmp_path / "home", HOURHAND_GRACE_SECONDS="0.2") as server:
        run_id = begin(server, server.add(held_until(tmp_path / "never")))
        assert server.close(signal.SIGTERM) == 0
        run = server.open().get(f"/runs/{run_id}")
        assert (run["status"], run["reason"], run["output"]) == (
            "interrupted",
            "shutdown",
            "begun\n",
        )


def test_a_result_outlives_a_dead_receiver_and_a_kill_with_one_model_call(tmp_path, model):
    model.script("Three things happened.")
    with WebhookReceiver() as receiver, ServerProcess(tmp_path / "home", **model.env()) as server:
        server.post("/channels", {"name": "hook", "url": receiver.url})
        receiver.down()
        path = f"/runs/{server.run(server.add(agent(), channels=['hook']))['id']}"
        eventually(lambda: server.get(path)["deliveries"][0]["attempts"])
        run = server.get(path)
        assert (run["status"], run["undelivered"]) == ("succeeded", True)
        kill(server)
        receiver.up()
        server.open()
        eventually(lambda: not server.get(path)["undelivered"], timeout=120)
    assert [request.json["text"] for request in receiver.accepted] == ["Three things happened."]
    assert len(model.requests) == 1


def test_a_send_cut_off_by_a_kill_is_repeated_under_its_id(server):
    with WebhookReceiver() as receiver:
        receiver.script(HANG)
        server.post("/channels", {"name": "hook", "url": receiver.url})
        server.run(server.add(reminder(), channels=["hook"]))
        receiver.wait_for(1)
        kill(server)
        server.open()
        first, second = receiver.wait_for(2)
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
