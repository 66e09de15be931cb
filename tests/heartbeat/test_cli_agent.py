"""Beats on a CLI agent, which writes its home itself and reaches its tools over MCP."""

import sys
from pathlib import Path

BEATER = [sys.executable, str(Path(__file__).with_name("acp_beater.py"))]


def test_it_settles_and_its_own_write_does_not_wake_it(heart, world, model):
    world.post("/cli-agents", {"name": "beater", "command": BEATER})
    world.patch("/agents/main", {"backend": "beater"})
    assert heart.beat()["quiet"]
    assert heart.next() == "settled"
    heart.write("HEARTBEAT.md", "- Write a note")
    assert heart.beat()["output"] == "Settled. Session: new"
    assert (heart.home / "memory/note.md").read_text() == "A note"
    assert heart.next() == "settled"
    assert not model.requests
