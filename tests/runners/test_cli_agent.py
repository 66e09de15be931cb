import asyncio
import json
import sys
import uuid
from pathlib import Path

import pytest

from hourhand.domain.backend import CliAgent, McpServer
from hourhand.domain.outcome import Reason, Status, Usage
from hourhand.domain.turn import OverBudget, Turn, Workplace
from hourhand.runners.cli_agent import backend, run_turn
from hourhand.runners.cli_agent.presets import PRESETS, preset_for
from hourhand.runners.process import Launcher
from tests.support.cli_agents import Witness, opencode, processes_marked, with_loopback_only
from tests.support.model import ScriptedModel, call

pytestmark = pytest.mark.anyio
PROGRAM = str(Path(__file__).with_name("acp_agent.py"))
DESCRIBE = ("describe", None)
TOOL_SERVER = McpServer("hourhand", url="http://127.0.0.1:1/mcp", headers={"Authorization": "t"})


@pytest.fixture
async def take(tmp_path):
    """Takes a turn, and checks that it leaves no process."""

    async def take(*actions, start="ready", name="ours", model=None, place=None, **fields):
        mark = uuid.uuid4().hex
        agent = CliAgent(name, (sys.executable, PROGRAM, start, mark), model=model)
        workplace = Workplace(tmp_path / "data/task", tmp_path / "data/home", **place or {})
        defaults = {"prompt": json.dumps(actions), "backend": agent, "witness": Witness()}
        turn = Turn(**{**defaults, **fields}, instructions="Be brief.", workplace=workplace)
        try:
            return await run_turn(launcher, turn)
        finally:
            assert not processes_marked(mark)

    async with Launcher(tmp_path / "data") as launcher:
        yield take


def on(kind, path):
    return {"kind": kind, "locations": [{"path": path}]}


async def test_the_last_message_is_the_output(take):
    witness = Witness()
    actions = ("say", "Looking."), ("ask", on("read", "a")), ("say", "Do"), ("say", "ne.")
    outcome = (await take(*actions, witness=witness, place={"grants": {"files"}})).outcome
    assert (outcome.status, outcome.output, outcome.acted) == (Status.SUCCEEDED, "Done.", False)
    assert witness.text == "Looking.Done."
    assert [(step.role, step.text) for step in witness.steps] == [
        ("assistant", "Looking."),
        ("tool", "allow_once"),
    ]


async def test_a_second_process_resumes_with_the_same_choices(take):
    witness = Witness()
    same = {"model": "large", "thinking": "xhigh", "witness": witness, "tool_server": TOOL_SERVER}
    first = await take(DESCRIBE, **same)
    second = await take(DESCRIBE, context=first.context, **same)
    before, after = json.loads(first.outcome.output), json.loads(second.outcome.output)
    assert after["turns"] == 2
    assert after["chosen"] == {"model": "large", "mode": "default", "thought_level": "high"}
    assert after["opened"]["mcpServers"][0]["headers"] == [{"name": "Authorization", "value": "t"}]
    assert "Be brief." in before["texts"][0]
    assert after["texts"] == []
    assert "replayed" not in witness.text
    assert witness.spent == [Usage(10, 5, 100, 0.25)] * 2


async def test_a_lost_session_starts_again_with_a_warning(take, tmp_path):
    first = await take(("say", "Hello"))
    (tmp_path / "data/task/session").unlink()
    outcome = (await take(DESCRIBE, context=first.context)).outcome
    assert "could not resume" in outcome.warnings[0]
    assert "Be brief." in json.loads(outcome.output)["texts"][0]


async def test_it_gets_its_skills_and_only_its_own_variables(take, tmp_path, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HOURHAND_TOKEN"):
        monkeypatch.setenv(name, "dummy")
    (tmp_path / "SKILL.md").write_text("---\nname: tea\ndescription: Tea\n---\nWarm the pot.")
    place = {"skills": [tmp_path], "secrets": {"DEPLOY_KEY": "dummy"}}
    seen = json.loads((await take(DESCRIBE, name="claude", place=place)).outcome.output)
    assert [name for name, value in seen["env"].items() if value == "dummy"] == [
        "ANTHROPIC_API_KEY"
    ]
    assert "Warm the pot." in seen["texts"][0]


@pytest.mark.parametrize(
    ("asked", "place", "lacking"),
    [
        (on("read", "a"), {}, "files"),
        (on("edit", "a"), {"grants": {"files"}}, None),
        (on("edit", "../a"), {"grants": {"files"}}, "host"),
        (on("read", "link/a"), {"grants": {"files"}}, "host"),
        (on("edit", ".git/hooks/pre-commit"), {"grants": {"files"}}, "host"),
        ({"kind": "edit"}, {"grants": {"files"}}, "host"),
        (on("edit", "../home/HEARTBEAT.md"), {"in_home": True}, None),
        (on("edit", "../home/memory/note.md"), {"grants": {"memory"}}, None),
        (on("edit", "../home/AGENTS.md"), {"grants": {"memory"}}, "host"),
        ({"kind": "fetch"}, {"grants": {"files"}}, "web"),
        ({"kind": "fetch"}, {"grants": {"web"}}, None),
        ({"kind": "fetch", "rawInput": {"url": "http://127.0.0.1/"}}, {"grants": {"web"}}, "host"),
        ({"kind": "execute", "title": "hourhand_x"}, {"grants": {"shell", "files"}}, "host"),
        ({"kind": "execute"}, {"grants": {"host"}}, None),
        ({"name": "mcp__hourhand__report_failure"}, {}, None),
        ({"name": "mcp__other__send"}, {}, "host"),
    ],
)
async def test_requests_are_answered_from_the_grants(take, tmp_path, asked, place, lacking):
    (tmp_path / "data/task").mkdir(parents=True)
    (tmp_path / "data/task/link").symlink_to(tmp_path)
    witness, place = Witness(approves=True), {"askable": set(), "grants": set(), **place}
    outcome = (
        await take(("ask", asked), place=place, witness=witness, tool_server=TOOL_SERVER)
    ).outcome
    assert not witness.asked
    assert [step.failed for step in witness.steps] == [bool(lacking)]
    if lacking:
        assert (outcome.reason, outcome.warnings) == (Reason.TOOL_REFUSED, (outcome.error,))
        assert f"the {lacking} grant" in outcome.error


@pytest.mark.parametrize("approves", [True, False])
async def test_a_live_chat_asks_the_person(take, approves):
    witness, command = Witness(approves), {"kind": "execute", "rawInput": {"command": "make"}}
    place = {"askable": frozenset({"host"})}
    outcome = (await take(("ask", command), ("say", "So."), place=place, witness=witness)).outcome
    assert "make" in witness.asked[0]
    assert (outcome.acted, bool(outcome.warnings)) == (approves, not approves)


@pytest.mark.parametrize(
    ("then", "unattended", "reason"),
    [
        ([], True, Reason.TOOL_REFUSED),
        ([("ask", on("read", "a"))], True, None),
        ([], False, None),
    ],
)
async def test_an_apology_after_a_refusal_is_no_scheduled_success(take, then, unattended, reason):
    actions = ("ask", {"kind": "execute"}), *then, ("say", "That is all I could do.")
    outcome = (await take(*actions, place={"grants": {"files"}}, unattended=unattended)).outcome
    assert (outcome.reason, len(outcome.warnings)) == (reason, 1)


SYSTEM_ERROR = {
    "sessionUpdate": "session_info_update",
    "_meta": {"codex": {"threadStatus": {"type": "systemError"}}},
}


@pytest.mark.parametrize(
    ("actions", "fields", "reason", "said"),
    [
        ([], {"backend": CliAgent("codex", env={"PATH": "/none"})}, Reason.AGENT_MISSING, "npm"),
        ([], {"start": "signed-out", "name": "claude"}, Reason.AGENT_SIGNED_OUT, "/login"),
        ([], {"name": "codex"}, Reason.SETUP, "read-only"),
        ([], {"model": "huge"}, Reason.NO_MODEL, "small, large"),
        ([], {}, Reason.EMPTY_REPLY, "without a reply"),
        ([("crash", "out of tea")], {}, Reason.AGENT_CRASHED, "out of tea"),
        ([("flood", "text")], {}, Reason.AGENT_CRASHED, "flooded"),
        ([("flood", "x")], {}, Reason.AGENT_CRASHED, "flooded"),
        ([("flood", "y\n")], {}, Reason.AGENT_CRASHED, "flooded"),
        ([("answer", {"stopReason": 7})], {}, Reason.AGENT_CRASHED, "protocol"),
        ([("say", "A"), ("answer", {"stopReason": "max_tokens"})], {}, Reason.CUT_OFF, "max_"),
        ([("update", SYSTEM_ERROR), ("say", "503")], {}, Reason.MODEL_UNAVAILABLE, "503"),
        ([("ask", {"kind": "think"})] * 9, {"max_requests": 3}, Reason.RUN_CAP, "3 rounds"),
    ],
)
async def test_a_fault_is_a_failure_that_says_so(take, actions, fields, reason, said):
    outcome = (await take(*actions, **fields)).outcome
    assert (outcome.status, outcome.reason) == (Status.FAILED, reason)
    assert said in outcome.error


async def test_an_agent_stuck_at_start_is_stopped(take, monkeypatch):
    monkeypatch.setattr(backend, "START_SECONDS", 0.3)
    outcome = (await take(start="stuck")).outcome
    assert outcome.reason == Reason.AGENT_CRASHED
    assert "not ready" in outcome.error


async def test_over_budget_starts_nothing(take, tmp_path):
    class Broke(Witness):
        async def reserve(self, model, estimate):
            raise OverBudget("No budget is left.")

    assert (await take(witness=Broke())).outcome.reason == Reason.BUDGET
    assert not (tmp_path / "data/task").exists()


@pytest.mark.parametrize(
    ("start", "patience", "output_tokens"),
    [("ready", 120, 5), ("deaf", 0.1, backend.OVERHEAD.output_tokens)],
)
async def test_cancelling_ends_the_agent_and_counts_what_it_reports_or_an_estimate(
    take, monkeypatch, start, patience, output_tokens
):
    monkeypatch.setattr(backend, "CANCEL_SECONDS", patience)
    witness, writing = Witness(), asyncio.Event()
    witness.write = lambda text: writing.set()
    turn = asyncio.create_task(take(("hang", None), start=start, witness=witness))
    await writing.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert [usage.output_tokens for usage in witness.spent] == [output_tokens]


async def test_a_crash_is_counted_only_once_a_model_was_heard(take):
    witness = Witness()
    await take(("crash", "early"), witness=witness)
    await take(("say", "So"), ("crash", "late"), witness=witness)
    assert witness.spent == [Usage(), witness.reserved[1]]


def test_a_preset_is_recognised_under_another_name():
    agent = CliAgent("work", ("npx", "-y", "@agentclientprotocol/codex-acp@2"))
    assert preset_for(agent) is PRESETS["codex"]


@with_loopback_only
async def test_opencode_asks_first_though_its_settings_allow_all(take, tmp_path):
    with ScriptedModel() as model:
        touch = call("bash", command="touch ran", description="Make a file")
        # It also asks the model for a title, with no tools.
        model.respond = lambda request: touch if request.tools else "A title"
        reply = await take(backend=opencode(tmp_path / "user", model), prompt="Make a file.")
    assert reply.outcome.reason == Reason.TOOL_REFUSED
    assert not (tmp_path / "data/task/ran").exists()


@with_loopback_only
async def test_opencode_with_no_provider_is_not_given_the_prompt(take, tmp_path):
    with ScriptedModel() as model:
        agent = opencode(tmp_path / "user", model)
    del agent.env["OPENCODE_CONFIG_CONTENT"]
    outcome = (await take(backend=agent, prompt="Private words.")).outcome
    assert outcome.reason == Reason.NO_MODEL
    assert "opencode auth login" in outcome.error
