"""What CLI agents are seen to say when their provider fails, and what a run then shows."""

import sys

import pytest
from acp import RequestError

from hourhand.domain.backend import CliAgent, McpServer
from hourhand.domain.outcome import Reason
from hourhand.domain.turn import Turn, Workplace
from hourhand.runners.cli_agent.faults import refusal
from hourhand.runners.cli_agent.launch import prepare
from hourhand.runners.cli_agent.listener import Listener
from tests.support import needs
from tests.support.api import agent
from tests.support.cli_agents import Witness, processes_marked

PROGRAM = str(needs.ROOT / "tests/runners/acp_agent.py")


def turn_of(name, folder, **more):
    backend = CliAgent(name, (sys.executable,))
    return Turn("Hello", "", backend, Workplace(folder, folder), Witness(), **more)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["no-such-program"], "agent_missing"),
        ([sys.executable, PROGRAM, "signed-out"], "agent_signed_out"),
        ([sys.executable, PROGRAM, "stuck"], "timeout"),
        ([sys.executable, "-c", "raise SystemExit(3)"], "agent_crashed"),
    ],
)
def test_a_broken_agent_fails_its_run_and_leaves_no_process(world, tmp_path, command, reason):
    mark = f"mark-{tmp_path}"
    world.post("/cli-agents", {"name": "own", "command": [*command, mark]})
    world.post("/agents", {"name": "coder", "backend": "own"})
    timeout = "1s" if reason == "timeout" else None
    run = world.run(world.add(agent(), agent="coder", timeout=timeout))
    assert (run["status"], run["reason"]) == ("failed", reason)
    assert [item["kind"] for item in world.inbox()] == ["failure"]
    assert not processes_marked(mark)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("Incorrect credentials", Reason.AGENT_SIGNED_OUT),
        ("Your token has expired", Reason.AGENT_SIGNED_OUT),
        ("Rate limit reached for this API key", Reason.MODEL_RATE_LIMITED),
        ("getaddrinfo EAI_AGAIN opencode.ai", Reason.MODEL_UNAVAILABLE),
        ("Invalid tokens in the prompt", Reason.MODEL_REJECTED),
    ],
)
def test_an_error_with_no_status_is_typed_by_its_words(words, reason):
    error = RequestError(-32603, f"Internal error: {words}", {"errorName": "APIError"})
    assert refusal(CliAgent("opencode"), error).reason is reason


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("status", "attempt", "reasons"),
    [(401, 1, []), (529, 5, []), (None, 5, []), (401, 2, [Reason.AGENT_SIGNED_OUT])],
)
async def test_claude_is_stopped_once_its_key_is_refused_twice(tmp_path, status, attempt, reasons):
    listener, faults = Listener(turn_of("claude", tmp_path)), []
    listener.stop = faults.append
    retry = {"type": "system", "subtype": "api_retry", "error_status": status, "attempt": attempt}
    await listener.handle("_claude/sdkMessage", {"message": retry}, is_notification=True)
    assert [fault.reason for fault in faults] == reasons


def test_codex_waits_for_the_tools_and_gets_them_under_a_name_of_their_own(tmp_path):
    turn = turn_of("codex", tmp_path, tool_server=McpServer("hourhand", url="http://127.0.0.1:1"))
    session = prepare(turn.backend, turn).session
    assert session["_meta"]["mcpStartupAwaitTimeoutMs"] > 0
    assert session["mcpServers"][0]["name"] != "hourhand"
