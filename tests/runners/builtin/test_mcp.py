import asyncio
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from hourhand.domain.backend import McpServer
from hourhand.domain.outcome import Reason
from tests.support.model import Hold, call

pytestmark = pytest.mark.anyio

PROGRAM = (sys.executable, "-P", str(Path(__file__).with_name("mcp_server.py")))


@pytest.fixture
def stdio(tmp_path):
    return McpServer("sums", (*PROGRAM, str(tmp_path)), env={"OWN_SETTING": "yes"})


def is_running(server):
    return any(p.info["cmdline"] == list(server.command) for p in psutil.process_iter(["cmdline"]))


async def test_a_command_serves_its_tools_without_model_keys(run, model, stdio, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-servers-own")
    model.script(call("sums_add", a=2, b=3), call("sums_add", a=-1, b=0), call("sums_environment"))
    outcome = (await run(place={"mcp_servers": [stdio]})).outcome
    total, error, environment = model.requests[-1].tool_results
    assert (total, outcome.acted) == ("5", True)
    assert model.requests[0].body["tools"][0]["function"]["parameters"]["required"] == ["a", "b"]
    assert "Only counting numbers." in error
    assert "OWN_SETTING" in environment
    assert "OPENAI_API_KEY" not in environment
    assert not is_running(stdio)


async def test_a_cancelled_turn_ends_its_server(run, model, stdio):
    model.script(Hold())
    turn = asyncio.create_task(run(place={"mcp_servers": [stdio]}))
    await asyncio.to_thread(model.wait_for, 1)
    assert is_running(stdio)
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert not is_running(stdio)


async def test_a_crash_is_the_tools_answer(run, model, stdio):
    model.script(call("sums_crash"), call("sums_add", a=1, b=1), "It broke.")
    assert (await run(place={"mcp_servers": [stdio]})).outcome.output == "It broke."
    assert ["server failed" in text for text in model.requests[-1].tool_results] == [True, True]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("no-such-program",), "no-such-program"),
        (("sh", "-c", "echo bad token $TOKEN >&2"), "bad token [secret]"),
        (("cat", "/dev/zero"), "closed"),
    ],
)
async def test_a_server_that_cannot_start_fails_the_turn(run, model, command, cause):
    server = McpServer("broken", command, env={"TOKEN": "hunter2"})
    outcome = (await run(place={"mcp_servers": [server]})).outcome
    assert (outcome.reason, model.requests) == (Reason.SETUP, [])
    assert cause in outcome.error


async def test_a_url_serves_its_tools_unless_it_is_private(run, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = subprocess.Popen([*PROGRAM, str(listener.fileno())], pass_fds=[listener.fileno()])

    def kill_then_call(request):
        process.kill()
        process.wait()
        return call("sums_add", a=1, b=1)

    try:
        guarded = McpServer("sums", url=url, allow_private=False)
        assert "private network" in (await run(place={"mcp_servers": [guarded]})).outcome.error
        model.script(call("sums_add", a=2, b=3), kill_then_call)
        await run(place={"mcp_servers": [McpServer("sums", url=url)]})
        total, failure = model.requests[-1].tool_results
        assert total == "5"
        assert "server failed" in failure
    finally:
        process.kill()
        process.wait()
