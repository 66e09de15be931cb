import asyncio
from http.server import BaseHTTPRequestHandler

import pytest
from ddgs.engines import ENGINES
from ddgs.engines.duckduckgo import Duckduckgo
from pydantic import BaseModel

from hourhand.domain.outcome import Reason, Status
from hourhand.domain.tool import Tool
from hourhand.errors import Forbidden
from tests.runners.builtin.site import serving
from tests.support import needs
from tests.support.model import call, calls
from tests.support.receivers import WebhookReceiver

pytestmark = pytest.mark.anyio


class Nothing(BaseModel):
    pass


async def test_only_granted_tools_are_offered(run, model):
    await run()
    await run(grants=["web", "memory"])
    assert [request.tools for request in model.requests] == [
        [],
        ["recall", "remember", "forget", "web_fetch", "web_search"],
    ]


async def test_every_tool_can_be_described_to_every_provider(run, model, provider):
    await run(provider=provider, grants=["web", "memory", "files", "shell", "host"])
    assert len(model.requests[0].tools) == 12


async def test_a_turn_stopped_by_a_refusal_fails(run, model):
    model.script(call("shell", command="ls"), "I could not look.")
    outcome = (await run()).outcome
    assert (outcome.reason, outcome.output) == (Reason.TOOL_REFUSED, "I could not look.")
    assert outcome.warnings == ("A call to the tool shell was refused.",)
    assert not outcome.acted


async def test_a_turn_that_finds_another_way_succeeds_with_a_warning(run, model):
    model.script(call("shell", command="ls"), call("list_files"), "It is empty.")
    outcome = (await run(grants=["files"])).outcome
    assert (outcome.status, len(outcome.warnings)) == (Status.SUCCEEDED, 1)


async def test_a_model_that_insists_is_stopped(run, model):
    model.respond = lambda request: call("shell", command="ls")
    assert (await run()).outcome.reason == Reason.TOOL_REFUSED
    assert len(model.requests) == 3


@pytest.mark.parametrize("approves", [True, False])
async def test_an_askable_tool_needs_approval(run, model, witness, folder, approves):
    witness.approves = approves
    model.script(call("write_file", path="a", text="x"))
    outcome = (await run(place={"askable": frozenset({"files"})})).outcome
    assert witness.asked == [("write_file", "path: a\ntext: x")]
    assert (folder / "a").exists() == outcome.acted == approves
    assert outcome.reason == (None if approves else Reason.TOOL_REFUSED)


async def test_saying_no_in_a_live_chat_is_no_failure(run, model):
    model.script(call("write_file", path="a", text="x"), "As you wish.")
    outcome = (await run(place={"askable": frozenset({"files"})}, unattended=False)).outcome
    assert (outcome.status, len(outcome.warnings)) == (Status.SUCCEEDED, 1)


async def test_the_home_needs_no_grant_in_the_standing_chat(run, model, folder, home):
    model.script(
        call("write_file", path="work/a.md", text="x"), call("list_files", path=str(folder))
    )
    outcome = (await run(place={"in_home": True})).outcome
    assert (home / "work" / "a.md").read_text() == "x"
    assert outcome.reason == Reason.TOOL_REFUSED


async def test_the_home_needs_no_approval_either(run, model, witness, home):
    model.script(call("write_file", path="~/a", text="x"), call("list_files"))
    await run(place={"in_home": True, "askable": frozenset({"files"})})
    assert (home / "a").exists()
    assert [tool for tool, _ in witness.asked] == ["list_files"]


async def test_a_project_around_the_data_folder_does_not_expose_it(run, model, tmp_path):
    (tmp_path / "data").mkdir(exist_ok=True)
    (tmp_path / "data" / "key").write_text("top secret")
    model.script(call("read_file", path="data/key"), call("search_files", text="top"))
    await run(grants=["files"], place={"folder": tmp_path})
    assert "outside" in model.requests[-1].tool_results[0]
    assert model.requests[-1].tool_results[1] == "No matches."


@pytest.mark.parametrize("arguments", [{"file": "a"}, "{not json", "[1]"])
async def test_wrong_arguments_show_a_correct_call(run, model, arguments):
    model.script(calls(("read_file", arguments)))
    assert (await run(grants=["files"])).outcome.status == Status.SUCCEEDED
    assert "A correct call: read_file(" in model.requests[1].tool_results[0]


async def test_hourhands_own_tools_answer_with_their_refusals(run, model, witness):
    async def refuse(arguments):
        raise Forbidden("Wait for the person to confirm.")

    model.script(call("create_task"), "Shall I?")
    outcome = (await run(tools=[Tool("create_task", "Create.", Nothing, refuse, "{}")])).outcome
    assert "Wait for the person to confirm." in model.requests[1].tool_results[0]
    assert (outcome.status, witness.steps[0].failed) == (Status.SUCCEEDED, True)


async def test_a_call_that_is_cut_short_still_shows(run, model, witness):
    async def cancel(arguments):
        turn.cancel()
        await asyncio.Event().wait()

    model.script(call("deploy"))
    turn = asyncio.create_task(run(tools=[Tool("deploy", "Deploy.", Nothing, cancel, "{}")]))
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert [(step.tool, step.failed) for step in witness.steps] == [("deploy", True)]


async def test_the_shell_works_in_the_same_folder(run, model):
    needs.program("bwrap")
    model.script(call("shell", command="echo made > a"), call("read_file", path="a"))
    await run(grants=["shell", "files"])
    assert model.requests[-1].tool_results[1] == "made\n"


async def test_a_broken_skill_fails_the_turn_before_any_request(run, model, tmp_path):
    outcome = (await run(place={"skills": [tmp_path / "gone"]})).outcome
    assert (outcome.reason, model.requests) == (Reason.SETUP, [])


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({"/old": 302, "/new": 200}.get(self.path, 404))
        self.send_header("Location", "/new")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<title>News</title><p>It is <b>sunny</b>.</p>")


async def test_the_web_reaches_a_private_address_only_if_allowed(run, model):
    with serving(Site) as url:
        model.script(call("web_fetch", url=f"{url}/old"), call("web_fetch", url=f"{url}/no"), "OK")
        await run(grants=["web"], place={"allow_private": True})
        page, missing = model.requests[-1].tool_results
        assert "It is **sunny**." in page
        assert "404" in missing
        model.script(call("web_fetch", url=f"{url}/old"))
        assert (await run(grants=["web"])).outcome.reason == Reason.TOOL_REFUSED
        assert "sunny" not in model.requests[-1].text


async def test_a_search_gives_results_or_says_that_it_failed(run, model, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("DDGS_PROXY", raising=False)
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": Duckduckgo})
    with WebhookReceiver() as engine:
        monkeypatch.setattr(Duckduckgo, "search_url", engine.url)
        engine.script(200, 429)
        engine.body = b'<div class="body"><h2>Yen</h2><a href="https://e.test/">It rose.</a></div>'
        model.script(*[call("web_search", query="yen")] * 2, "Done.")
        outcome = (await run(grants=["web"])).outcome
    found, failure = model.requests[-1].tool_results
    assert (found, outcome.acted) == ("Yen\nhttps://e.test/\nIt rose.", False)
    assert "The search failed" in failure
    assert "q=yen" in engine.received[0].path
