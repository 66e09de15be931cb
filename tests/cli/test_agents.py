def test_an_agent_from_start_to_end(cli, world):
    cli("agent", "add", "scout", "--model", "openai-chat:small", "--no-scheduling")
    assert "Nothing to change" in cli.refusal("agent", "set", "scout")
    cli("agent", "set", "scout", "--clear", "model")
    cli("agent", "stop", "scout")
    scout = cli.json("agent", "show", "scout")
    assert (scout["model"], scout["scheduling"], scout["stopped"]) == (None, False, True)
    assert "scout (stopped)" in cli("agent", "list")
    cli("agent", "rm", "scout")
    world.get("/agents/scout", expect=404)


def test_setting_checking_and_settling_a_heartbeat(cli, world):
    equipment = ("--tools", "web", "--gate", "date", "--gate-when", "changed")
    shown = cli("heartbeat", "set", "--every", "1h", "--checklist", "- A", *equipment)
    assert "on, every 1h" in shown
    action = world.items("/tasks")[0]["action"]
    assert (action["tools"], action["gate"]["when"]) == (["web"], "changed")
    assert "- A" in cli("heartbeat", "check")
    found = cli.json("heartbeat", "check", "--settled", "--next", "15:00")
    assert (found["settled"], found["declaration"]["next"]) == (True, "2027-03-01T15:00:00Z")
    cli("heartbeat", "set", "main", "--off", "--clear", "gate")
    (task,) = world.items("/tasks")
    assert (task["state"], task["action"]["gate"]) == ("paused", None)


def test_a_refused_first_setting_leaves_it_off(cli, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "look.sh").write_text("date")
    assert "--notify: " in cli.refusal("heartbeat", "set", "--notify", "nowhere")
    assert "--every: " in cli.refusal("heartbeat", "set", "--every", "1s")
    assert "write @look.sh" in cli.refusal("heartbeat", "set", "--gate", "look.sh")
    assert not world.get("/agents/main")["heartbeat"]["enabled"]
