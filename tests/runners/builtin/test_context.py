import json
from itertools import pairwise

import pytest

from hourhand.domain.outcome import Reason, Status
from hourhand.runners.builtin.context import MAX_TURNS, Context, Exchange
from tests.support.model import Error, call, calls

pytestmark = pytest.mark.anyio


def is_summary(request):
    return request.instructions.startswith("Summarise")


def chat_of(count):
    turns = [Exchange(prompt=f"question {n}", reply=f"answer {n}") for n in range(count)]
    return Context(turns=turns).model_dump_json()


async def test_a_chat_goes_on_with_another_provider(run, model, provider):
    model.script(call("list_files"), "It is empty.")
    first = await run("What is there?", grants=["files"])
    await run("And now?", provider=provider, context=first.context)
    assert [said for said in model.requests[-1].messages if said[1]] == [
        ("user", "What is there?"),
        ("tool", "The folder is empty."),
        ("assistant", "It is empty."),
        ("user", "And now?"),
    ]


async def test_a_thousand_turns_stay_flat_and_keep_their_prefix(run, model, witness):
    model.respond = lambda request: "The summary." if is_summary(request) else "news " * 300
    context, stored = None, []
    for number in range(1000):
        context = (await run(f"Turn {number:04}: " + "look " * 200, context=context)).context
        stored.append(len(context))
    turns = [request for request in model.requests if not is_summary(request)]
    summaries = [request for request in model.requests if is_summary(request)]
    assert max(r.size for r in turns[-100:]) <= max(r.size for r in turns[:100]) * 1.05
    assert max(stored[-100:]) <= max(stored[:100]) * 1.05
    assert 10 < len(summaries) < 40
    assert sum(r.size for r in summaries) < sum(r.size for r in turns) * 0.06
    rewritten = [b for a, b in pairwise(turns) if b.messages[: len(a.messages)] != a.messages]
    assert len(rewritten) == len(summaries)
    assert "The summary." in turns[-1].text
    assert "The summary." in summaries[-1].prompt
    assert "The summary." not in "".join(witness.written)
    assert len(witness.reserved) == len(witness.spent) == len(model.requests)


async def test_a_failed_summary_loses_nothing(run, model):
    model.script(Error(500), "The reply.")
    reply = await run(context=chat_of(MAX_TURNS))
    assert (reply.outcome.output, reply.outcome.warnings) == ("The reply.", ())
    assert len(json.loads(reply.context)["turns"]) == MAX_TURNS + 1


async def test_the_cap_holds_when_summaries_keep_failing(run, model):
    model.script(Error(500), "The reply.")
    reply = await run(context=chat_of(2 * MAX_TURNS))
    assert "excerpts" in reply.outcome.warnings[0]
    assert len(json.loads(reply.context)["turns"]) < MAX_TURNS
    assert "question 0" in model.requests[-1].text


async def test_an_outage_leaves_the_context_as_it_was(run, model):
    model.respond = lambda request: Error(503)
    assert (await run(context=chat_of(2 * MAX_TURNS))).context is None


async def test_a_summary_is_kept_though_the_turn_fails(run, model):
    model.script("The summary.", Error(503))
    reply = await run("Unanswered", context=chat_of(MAX_TURNS))
    assert "The summary." in reply.context
    assert "Unanswered" not in reply.context


async def test_a_model_with_a_small_window_gets_less(run, model):
    too_long = Error(400, code="context_length_exceeded")
    model.respond = lambda request: too_long if len(request.text) > 1500 else "Fits."
    reply = await run(context=chat_of(100))
    assert reply.outcome.output == "Fits."
    outcome = (await run("long " * 1000, context=reply.context)).outcome
    assert outcome.reason == Reason.MODEL_REJECTED
    assert "too long" in outcome.error


async def test_one_long_turn_is_bounded_too(run, model, folder):
    (folder / "big").write_text("data " * 8000)
    read = ("read_file", {"path": "big"})
    model.script(calls(*[read] * 50), *[calls(read) for _ in range(40)], "Done.")
    reply = await run(grants=["files"])
    assert reply.outcome.output == "Done."
    assert max(request.size for request in model.requests) < 500_000
    assert len(reply.context) < 30_000


async def test_another_backends_context_is_set_aside_with_a_warning(run):
    outcome = (await run(context='{"session": "abc"}')).outcome
    assert (outcome.status, len(outcome.warnings)) == (Status.SUCCEEDED, 1)
