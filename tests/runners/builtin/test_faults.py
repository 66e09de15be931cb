import socket
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler

import pytest

from hourhand.domain.backend import Model
from hourhand.domain.outcome import Reason, Status
from tests.runners.builtin.site import serving
from tests.support.model import KEY, Drop, Error, Text, call

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Error(401, f"Bad key {KEY}"), Reason.MODEL_AUTH),
        (Error(404), Reason.MODEL_REJECTED),
        (Error(400), Reason.MODEL_REJECTED),
        (Error(402), Reason.MODEL_REJECTED),
        (Error(429), Reason.MODEL_RATE_LIMITED),
        (Error(500), Reason.MODEL_UNAVAILABLE),
        (Error(529), Reason.MODEL_UNAVAILABLE),
        (Drop(), Reason.MODEL_UNAVAILABLE),
        (Drop("Half a"), Reason.MODEL_UNAVAILABLE),
        (Drop("Half a", cleanly=True), Reason.MODEL_UNAVAILABLE),
    ],
)
async def test_a_fault_ends_the_turn_with_its_reason(run, model, witness, provider, reply, reason):
    model.script(reply)
    result = await run(provider=provider)
    assert (result.outcome.reason, result.outcome.acted, result.context) == (reason, False, None)
    assert f"{provider}:scripted" in result.outcome.error
    assert KEY not in result.outcome.error
    assert len(model.requests) == len(witness.spent) == 1


async def test_a_servers_own_finish_reason_is_no_fault(run, model):
    model.script(Text("Whole.", finish="eos"))
    assert (await run()).outcome.status == Status.SUCCEEDED


@pytest.mark.parametrize(
    ("name", "finish"),
    [
        ("google", "OTHER"),
        ("openai-chat", "abort"),
        ("openai-chat", "insufficient_system_resource"),
    ],
)
async def test_a_reply_that_the_provider_gave_up_on_is_no_success(run, model, name, finish):
    model.script(Text("Half a", finish=finish))
    assert (await run(provider=name)).outcome.reason == Reason.MODEL_UNAVAILABLE


async def test_usage_that_a_server_leaves_out_is_estimated(run, model, witness):
    model.script(Text("word" * 100, input_tokens=0, output_tokens=0))
    await run("word" * 200)
    [(_, usage)] = witness.spent
    assert (usage.input_tokens // 100, usage.output_tokens, usage.cost) == (2, 100, None)


async def test_retry_after_is_passed_on(run, model, provider):
    model.script(Error(429, retry_after=17))
    assert (await run(provider=provider)).outcome.retry_after == 17


async def test_an_exhausted_quota_does_not_pass(run, model):
    model.script(Error(429, code="insufficient_quota"))
    outcome = (await run()).outcome
    assert not outcome.reason.passing
    assert "billing" in outcome.error


async def test_a_key_of_any_shape_is_hidden(run, model):
    model.script(Error(401, "We do not know hunter2hunter2."))
    outcome = (await run(backend=[model.model(api_key="hunter2hunter2")])).outcome
    assert "We do not know [secret]." in outcome.error


@pytest.mark.parametrize(
    ("backend", "advice"),
    [
        ([Model("anthropic:claude-sonnet-4-5")], "ANTHROPIC_API_KEY"),
        ([Model("gpt-4o")], "provider:model"),
        ([Model("openai-chat:x", "localhost:11434")], "http://"),
    ],
)
async def test_a_model_that_is_not_set_up_says_what_to_do(run, witness, backend, advice):
    outcome = (await run(backend=backend)).outcome
    assert outcome.reason == Reason.NO_MODEL
    assert advice in outcome.error
    assert witness.reserved == []


async def test_a_server_that_is_down(run, provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = Model(f"{provider}:x", f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert (await run(backend=[down])).outcome.reason == Reason.MODEL_UNAVAILABLE


async def test_a_failed_connection_gives_its_cause(run):
    class NoTls(BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"This is not TLS.")
            while self.request.recv(65536):
                pass

    with serving(NoTls) as url:
        secure = Model("openai-chat:x", url.replace("http", "https"))
        outcome = (await run(backend=[secure])).outcome
    assert "SSL" in outcome.error


async def test_a_members_endpoint_cannot_be_private(run, model, provider):
    guarded = model.model(f"{provider}:scripted", allow_private=False)
    outcome = (await run(backend=[guarded])).outcome
    assert (outcome.reason, model.requests) == (Reason.MODEL_REJECTED, [])
    assert "private network" in outcome.error


async def test_a_line_that_never_ends_is_cut_off(run):
    class Flood(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(500)
            self.end_headers()
            with suppress(ConnectionError):
                while True:
                    self.wfile.write(b"x" * 1_000_000)

    with serving(Flood) as url:
        assert (await run(backend=[Model("openai-chat:x", url)])).outcome.reason == Reason.CUT_OFF


async def test_after_a_tool_acted_only_the_request_is_retried(run, model, witness, waits):
    write = call("write_file", path="a", text="x")
    model.script(write, Error(500), Error(429, retry_after=90), Drop("Par"), "Done.")
    outcome = (await run(grants=["files"])).outcome
    assert (outcome.output, outcome.acted, waits) == ("Done.", True, [30, 90, 300])
    assert [step.tool for step in witness.steps if step.role == "tool"] == ["write_file"]


async def test_retries_run_out_and_the_chat_remembers_what_was_done(run, model, waits):
    model.script(call("write_file", path="a", text="x"), *[Error(503)] * 4)
    reply = await run(grants=["files"])
    assert (reply.outcome.reason, reply.outcome.acted) == (Reason.MODEL_UNAVAILABLE, True)
    assert waits == [30, 60, 300]
    await run(context=reply.context)
    assert "Wrote a." in model.requests[-1].text


async def test_reading_and_wrong_calls_are_not_acting(run, model, waits):
    model.script(call("list_files"), call("write_file"), Error(500))
    outcome = (await run(grants=["files"])).outcome
    assert (outcome.reason, outcome.acted, waits) == (Reason.MODEL_UNAVAILABLE, False, [])


async def test_fallbacks_are_tried_in_order_and_recorded(run, model, witness):
    names = ["openai-chat:first", "google:second", "anthropic:third"]
    model.script(Error(500), Error(401), call("list_files"), "Done.")
    outcome = (await run(backend=[model.model(name) for name in names], grants=["files"])).outcome
    assert outcome.status == Status.SUCCEEDED
    assert [name for name, _ in witness.spent] == [*names, names[2]]
    assert [text.split(". ")[0] for text in outcome.warnings] == [
        f"Fell back to {name}" for name in names[1:]
    ]


async def test_when_every_model_fails_a_passing_fault_wins(run, model):
    model.script(Error(401), Error(503))
    outcome = (await run(backend=[model.model(), model.model("openai:spare")])).outcome
    assert outcome.reason == Reason.MODEL_UNAVAILABLE
