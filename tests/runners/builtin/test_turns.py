import asyncio
import gc
import json
import subprocess
import sys

import pytest

from hourhand.domain.backend import Model
from hourhand.domain.outcome import Reason, Status, Usage
from tests.support.model import KEY, Empty, Endless, Error, Hold, Text, call

pytestmark = pytest.mark.anyio


async def test_a_reply_streams_and_is_metered(run, model, witness, provider):
    model.script(Text("こんにちは, and good morning to you", 100, 20, cache_read_tokens=50))
    priced = model.model(f"{provider}:scripted", input_price=2, output_price=10)
    outcome = (await run(backend=[priced])).outcome
    assert (outcome.status, outcome.warnings) == (Status.SUCCEEDED, ())
    assert "".join(witness.written) == outcome.output == "こんにちは, and good morning to you"
    assert len(witness.written) > 1
    assert witness.spent == [(priced.name, Usage(100, 20, 50, pytest.approx(0.0005)))]
    assert witness.reserved[0][1].cost > 0
    assert (model.requests[0].instructions, model.requests[0].prompt) == ("Be brief.", "Hello")


async def test_tool_calls_become_steps(run, model, witness, folder, provider):
    asked = call("write_file", path="a.txt", text="hi")
    asked.text = "Writing it."
    model.script(asked, "Done.")
    outcome = (await run(provider=provider, grants=["files"])).outcome
    assert (outcome.output, outcome.acted) == ("Done.", True)
    assert (folder / "a.txt").read_text() == "hi"
    assert [(step.role, step.text) for step in witness.steps] == [
        ("assistant", "Writing it."),
        ("tool", "Wrote a.txt."),
    ]
    assert model.requests[1].tool_results == ["Wrote a.txt."]
    assert len(witness.reserved) == len(witness.spent) == 2


async def test_the_thinking_level_reaches_a_model_of_unknown_name(run, model, provider):
    for level in (None, "low", "high"):
        assert (await run(provider=provider, thinking=level)).outcome.output == "OK"
    assert len({json.dumps(request.body) for request in model.requests}) == 3


async def test_a_model_known_not_to_think_is_noted(run, model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    outcome = (await run(backend=[Model("openai-chat:gpt-4o")], thinking="high")).outcome
    assert "no thinking levels" in outcome.warnings[0]


async def test_the_environment_never_reaches_a_models_own_url(run, model, provider, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI"):
        for setting in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{name}_{setting}", "the-servers-own")
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "X-Gateway: the-servers-own")
    keyless = model.model(f"{provider}:scripted", api_key=None)
    assert (await run(backend=[keyless])).outcome.output == "OK"
    assert "the-servers-own" not in repr(model.requests[0])


async def test_the_environment_configures_a_model_without_a_url(run, model, monkeypatch):
    for name, value in model.env().items():
        monkeypatch.setenv(name, value)
    await run(backend=[Model("openai-chat:scripted")])
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"


async def test_forgetting_a_model_leaves_the_connections_open(run, model, provider, monkeypatch):
    monkeypatch.setattr("hourhand.runners.builtin.endpoints.MAX_CACHED", 1)
    for name in "abc":
        assert (await run(backend=[model.model(f"{provider}:{name}")])).outcome.output == "OK"
        gc.collect()


async def test_cookies_do_not_pass_between_turns(run, model):
    model.script(Error(500, headers={"Set-Cookie": "session=first"}))
    await run()
    await run()
    assert "cookie" not in model.requests[1].headers


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Empty(), Reason.EMPTY_REPLY),
        (Text(" \n"), Reason.EMPTY_REPLY),
        (Text("Half a", finish="length"), Reason.CUT_OFF),
        (Text("Half a", finish="content_filter"), Reason.MODEL_REJECTED),
        (Endless(), Reason.CUT_OFF),
    ],
)
async def test_a_bad_reply_is_no_success(run, model, witness, provider, reply, reason):
    model.script(reply)
    outcome = (await run(provider=provider)).outcome
    assert (outcome.status, outcome.reason) == (Status.FAILED, reason)
    assert len("".join(witness.written)) < 1_100_000
    assert len(witness.spent) == 1


async def test_a_cut_off_tool_call_is_not_carried_out(run, model, folder):
    asked = call("write_file", path="a.txt", text="half")
    asked.finish = "length"
    model.script(asked)
    assert (await run(grants=["files"])).outcome.reason == Reason.CUT_OFF
    assert list(folder.iterdir()) == []


async def test_requests_are_capped(run, model):
    model.respond = lambda request: call("list_files")
    assert (await run(grants=["files"], max_requests=4)).outcome.reason == Reason.RUN_CAP
    assert len(model.requests) == 4


async def test_tokens_are_capped_between_requests_and_within_one(run, model, witness):
    heavy = call("list_files")
    heavy.input_tokens = 5000
    model.script(heavy, Endless())
    assert (await run(grants=["files"], max_tokens=5000)).outcome.reason == Reason.RUN_CAP
    assert len(model.requests) == 1
    assert (await run(max_tokens=5000)).outcome.reason == Reason.RUN_CAP
    assert 5000 <= witness.spent[1][1].tokens < 6000


async def test_a_budget_stops_the_next_request(run, model, witness):
    witness.requests_in_budget = 1
    model.script(call("list_files"))
    outcome = (await run(grants=["files"])).outcome
    assert (outcome.reason, outcome.error) == (Reason.BUDGET, "The daily budget is used up.")
    assert len(model.requests) == len(witness.spent) == 1


async def test_a_cancelled_stream_reports_what_it_used(run, model, witness, provider):
    model.script(Endless("word " * 100, pause=0.01))
    writing = asyncio.Event()
    witness.write = lambda text: writing.set()
    turn = asyncio.create_task(run(provider=provider))
    await writing.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    [(_, usage)] = witness.spent
    assert usage.input_tokens > 0
    assert usage.output_tokens >= 100


async def test_turns_do_not_wait_for_each_other(run, model):
    model.respond = held = Hold()
    turns = [asyncio.create_task(run()) for _ in range(150)]
    await asyncio.to_thread(model.wait_for, 150)
    held.release.set()
    assert {reply.outcome.output for reply in await asyncio.gather(*turns)} == {"OK"}


async def test_a_probe_says_whether_an_endpoint_works(builtin, model):
    model.script("OK", Error(401))
    assert (await builtin.probe(model.model())).status == Status.SUCCEEDED
    assert (await builtin.probe(model.model())).reason == Reason.MODEL_AUTH


def test_importing_the_backend_loads_no_heavy_library():
    code = "import sys, hourhand.runners.builtin, hourhand.runners.prices; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic_ai", "mcp", "openai", "genai_prices"} & set(loaded)
