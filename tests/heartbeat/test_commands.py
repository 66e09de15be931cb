"""`hourhand agent` and `hourhand heartbeat`."""

import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def hourhand(world):
    env = os.environ | {"HOURHAND_URL": world.url, "HOURHAND_TOKEN": world.token}

    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "hourhand", *arguments]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert bool(done.returncode) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return run


def test_an_agent_from_start_to_end(hourhand, world):
    hourhand("agent", "add", "scout", "--model", "openai-chat:small", "--no-scheduling")
    hourhand("agent", "edit", "scout", "--model", "none")
    hourhand("agent", "stop", "scout")
    scout = json.loads(hourhand("agent", "show", "scout", "--json"))
    assert (scout["model"], scout["scheduling"], scout["stopped"]) == (None, False, True)
    assert "scout (stopped)" in hourhand("agent", "list")
    hourhand("agent", "rm", "scout")
    world.get("/agents/scout", expect=404)


def test_setting_checking_and_settling_a_heartbeat(hourhand, world):
    equipment = ("--tools", "web", "--gate", "date", "--gate-when", "changed")
    shown = hourhand("heartbeat", "set", "--every", "1h", "--checklist", "- A", *equipment)
    assert "on, every 1h" in shown
    action = world.items("/tasks")[0]["action"]
    assert (action["tools"], action["gate"]["when"]) == (["web"], "changed")
    assert "- A" in hourhand("heartbeat", "check")
    found = json.loads(hourhand("heartbeat", "check", "--settled", "--next", "15:00", "--json"))
    assert (found["settled"], found["declaration"]["next"]) == (True, "2027-03-01T15:00:00Z")
    hourhand("heartbeat", "set", "main", "--off", "--gate", "none")
    (task,) = world.items("/tasks")
    assert (task["state"], task["action"]["gate"]) == ("paused", None)


def test_a_refused_first_setting_leaves_it_off(hourhand, world):
    assert "--notify" in hourhand("heartbeat", "set", "--notify", "nowhere", fails=True)
    assert not world.get("/agents/main")["heartbeat"]["enabled"]
