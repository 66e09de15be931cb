from hourhand.cli import conversation
from hourhand.client import Client
from tests.support.model import Endless, Error, Hold, call


def test_send_prints_the_reply_and_can_go_on(cli, world, model):
    model.script("Hello \x1b[2J there.", "Again.", Error(401))
    assert cli("chat", "send", "Hi") == "Hello \x1b[2J there.\n"
    assert cli("chat", "send", "@-", "--chat", "hi", input=b"More") == "Again.\n"
    assert cli("chat", "show", "1") == "> Hi\nHello \\x1b[2J there.\n\n> More\nAgain.\n\n"
    assert cli.refusal("chat", "send", "Once more", "--chat", "1").count("Scripted failure") == 1


def test_a_failure_between_two_requests_is_left_for_the_caller_to_report(
    world, model, monkeypatch, capsys
):
    held = Hold(then=Error(401))
    model.script(held)

    class FailsAfterTheFirstLook(Client):
        def output(self, id, cursor=0):
            piece = super().output(id, cursor)
            held.release.set()
            world.until(id)
            return piece

    with FailsAfterTheFirstLook(world.url, world.token) as client:
        monkeypatch.setattr(conversation, "connect", lambda: client)
        sent = client.send_message(client.create_chat()["id"], "Hi")
        run = conversation.Conversation().follow(sent["run_id"])
    assert "Scripted failure" in run["error"]
    assert "Scripted failure" not in capsys.readouterr().err


def test_a_reply_streams_and_ctrl_c_stops_only_the_reply(cli, world, model):
    model.script(Endless("on and ", pause=0.02), "Back again.")
    with cli.terminal("chat") as terminal:
        terminal.expect("> ")
        terminal.type("Ramble\\\nplease\n")
        terminal.expect("on and on and ")
        terminal.type("\x03")
        terminal.expect("Stopped.")
        terminal.expect("> ")
        terminal.type("Hello\n")
        terminal.expect("Back again.")
        terminal.expect("> ")
        terminal.type("\x04")
        assert terminal.wait() == 0
    assert terminal.text.count("Back again.") == 1
    first = world.items("/chats/1/messages")[0]
    assert first["text"] == "Ramble\nplease"
    assert world.until(first["run_id"])["status"] == "cancelled"


def test_an_approval_is_put_to_the_person(cli, world, model, tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    world.post("/projects", {"name": "notes", "path": str(project)})
    for answer, name in (("n", "refused.txt"), ("y", "allowed.txt")):
        model.script(call("write_file", path=name, text="hello"), "Finished.")
        with cli.terminal("chat", "send", "Write it", "--project", "notes") as terminal:
            terminal.expect(name)
            terminal.expect("Allow it?")
            terminal.type(f"{answer}\n")
            terminal.expect("▸ write_file")
            terminal.expect("Finished.")
            terminal.wait()
    assert [file.name for file in project.iterdir()] == ["allowed.txt"]


def test_a_task_is_made_only_once_its_proposal_is_confirmed(cli, world, model):
    proposal = call("schedule_create", name="Tea", remind="Tea is ready", at="1h")
    model.script(proposal, "Shall I?", proposal, "Shall I?")
    with cli.terminal("chat", "send", "Remind me") as terminal:
        terminal.expect("Confirm?")
        assert world.items("/tasks") == []
        terminal.type("y\n")
        terminal.expect("Created “Tea”")
    assert "hourhand ask answer 2 yes" in cli.run("chat", "send", "Again").stderr
    assert "Create the task “Tea”?" in cli("ask")
    cli("ask", "answer", "2", "no")
    assert cli.json("ask")["items"] == []
    assert len(world.items("/tasks")) == 1


def test_chats_are_managed_by_title_or_id(cli, world):
    cli("chat", "new", "Journal", "--pin", "--thinking", "high")
    cli("chat", "rename", "journal", "Diary")
    cli("chat", "set", "Diary", "--tools", "memory", "--clear", "thinking")
    (chat,) = cli.json("chat")["items"]
    assert (chat["pinned"], chat["tools"], chat["thinking"]) == (True, ["memory"], None)
    cli("chat", "archive", "1")
    assert "Diary" in cli("chat", "list", "--archived")
    cli("chat", "archive", "Diary", "--undo")
    cli("chat", "pin", "Diary", "--undo")
    assert "pinned" not in cli("chat", "list")
    assert "Chat 1 with main" in cli.run("chat", "Diary").stderr
    cli("chat", "rm", "Diary")
    cli("chat")
    assert world.items("/chats") == []
