import shlex
import subprocess

import httpx

from tests.support.api import agent, daily, every, reminder, script
from tests.support.model import Text, call
from tests.support.process import COMMAND
from tests.support.receivers import WebhookReceiver

HOSTILE = "\x1b]0;title\x07[red]x[/red]\x9b2J\r\nend"


def held_script(tmp_path):
    release = tmp_path / "release"
    wait = f"until [ -e {shlex.quote(str(release))} ]; do sleep 0.02; done"
    return release, script(f"echo first; {wait}; echo last")


def test_list_pause_resume_and_rm(cli, world):
    assert "hourhand add" in cli("list")
    world.add(script("exit 1"), every("1h"), name="[b]Disk")
    world.add(reminder(), daily("09:00"), name="お茶")
    world.advance("2h")
    tea, disk = cli("list").splitlines()[1:]
    assert tea.split()[1:4] == ["お茶", "reminder", "active"]
    assert "[b]Disk" in disk
    assert "✗✗" in disk
    assert cli.json("list") == world.get("/tasks")
    assert "no task named Nope" in cli.refusal("pause", "お茶", "Nope")
    assert world.items("/tasks", state="paused") == []
    assert "is paused" in cli("pause", "お茶")
    assert "Tue 2027-03-02 09:00" in cli("resume", "お茶")
    with cli.terminal("rm", "お茶") as terminal:
        terminal.expect("history included?")
        terminal.type("n\n")
        assert terminal.wait() == 1
    cli("rm", "お茶", "[b]Disk")
    assert world.items("/tasks") == []


def test_run_wait_streams(cli, world, tmp_path):
    release, action = held_script(tmp_path)
    world.add(action)
    with cli.terminal("run", "Task", "--wait") as terminal:
        terminal.expect("first")
        release.touch()
        assert terminal.wait() == 0
    assert terminal.text.startswith("first\nlast\nRun 1 succeeded")


def test_a_failed_run_fails_the_command(cli, world):
    world.add(script("echo so far; echo broken >&2; exit 3"))
    done = cli.run("run", "Task", "--wait", code=1)
    assert done.stdout == "so far\n"
    assert "broken" in done.stderr
    assert cli.json("run", "Task", "--wait", code=1)["exit_code"] == 3
    assert "failed: " in cli("show", "Task").partition("Latest")[2]


def test_the_status_line_starts_a_line_of_its_own(cli, world):
    world.run(world.add(script("printf unfinished")))
    for command in ("logs 1", "logs 1 -f", "run Task --wait"):
        assert cli.both_streams(*command.split()).startswith("unfinished\nRun "), command


def test_ctrl_c_leaves_the_run_and_cancel_stops_it(cli, world, tmp_path):
    task = world.add(held_script(tmp_path)[1])
    with cli.terminal("run", "Task", "--wait") as terminal:
        terminal.expect("first")
        terminal.type("\x03")
        assert terminal.wait() == 130
    assert "hourhand cancel 1" in terminal.text
    assert cli("logs", "1") == "first\n"
    assert "Run 1 cancelled" in cli("cancel", "Task")
    assert world.runs(task)[0]["status"] == "cancelled"


def test_output_is_inert_on_a_terminal_and_exact_in_a_pipe(cli, world):
    world.run(world.add(script(f"print({HOSTILE!r}, end='')", language="python")))
    assert cli("logs", "Task") == cli("logs", "1", "-f") == HOSTILE
    assert cli.json("logs", "1")["output"] == HOSTILE
    for command in ("logs 1", "logs 1 --json", "runs", "inbox", "inbox read"):
        with cli.terminal(*command.split()) as terminal:
            assert terminal.wait() == 0
        assert not set(terminal.text) & set("\x1b\x07\x9b"), command
        assert "[red]x" in terminal.text


def test_a_closed_pipe_is_no_error_to_report(cli, world):
    world.run(world.add(script("seq 100000")))
    for command in (["logs", "1"], ["list"]):
        with subprocess.Popen(
            [*COMMAND, *command], env=cli.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            process.stdout.close()
            assert process.stderr.read() == b""


def test_an_agents_result_is_piped_alone_and_its_unknown_cost_is_not_zero(cli, world, model):
    model.script(call("web_fetch", url="nowhere"), Text("All calm."))
    world.add(agent(tools=["web"]))
    done = cli.run("run", "Task", "--wait")
    assert done.stdout == "All calm."
    assert "cost unknown" in done.stderr
    for command in ("runs", "usage"):
        assert "unknown" in cli(command)
        assert "$0" not in cli(command)


def test_late_and_undelivered_runs_say_so(cli, world):
    with WebhookReceiver() as receiver:
        receiver.script(400)
        world.post("/channels", {"name": "hook", "url": receiver.url})
        world.add(reminder(), daily("09:00"), channels=["hook"])
        world.jump("4h")
        with cli.terminal("runs") as narrow:
            narrow.expect("succeeded, late, undelivered")
        assert "Task has undelivered results" in cli.run("list").stderr
        assert "It started late" in cli("why", "Task", "today", "9am")
        assert "hourhand resend 1" in cli.run("logs", "1").stderr
        assert "1 message" in cli("status")
        cli("resend", "1")
        world.settle()
        assert "undelivered" not in cli("runs")
        assert "--channel: hook" in cli.refusal("resend", "1")


def test_inbox(cli, world):
    world.run(world.add(reminder("Line one\nline two")))
    assert "●" in cli("inbox")
    assert "Line one\nline two" in cli("inbox", "read")
    assert cli.json("inbox", "--unread")["items"] == []
    assert "Tue 2027-03-02 09:00" in cli("inbox", "snooze", "1", "tomorrow", "9am")
    assert "TIME: " in cli.refusal("inbox", "snooze", "1", "soonish")
    cli("inbox", "done", "1")
    assert world.inbox()[0]["done"]


def test_trigger_scheduling_and_open(cli, world):
    task = world.add(script("true"))
    url = cli("trigger", "Task").strip()
    assert httpx.post(url, trust_env=False).status_code == 202
    cli("trigger", "Task", "--remove")
    assert not world.task(task)["has_trigger"]
    assert cli("scheduling", "off") == "Scheduling is off.\n"
    assert "hourhand scheduling on" in cli("status")
    assert cli("open").startswith(f"{world.url}/sign-in?")
