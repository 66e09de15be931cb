"""A day of 30-minute beats with a scripted agent that settles, for tests and the benchmark.

Each takes a fresh `World`, whose day starts at 08:00 UTC, and its `ScriptedModel`.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from tests.support.model import Text, call

CHECKLIST = "- If a matter has waited three days for a reply, draft a nudge.\n"
NEW_ITEM = "- Find out what the venue costs, and ask before booking."
QUOTE = "The venue costs 900."
PROMISE = "Tell the owner how the booking went."
BYTES_A_TOKEN = 4


@dataclass
class Day:
    beats: int
    model_turns: int
    """Beats that reached the model."""
    requests: int
    """Of every kind: a turn makes one more for each round of tool calls."""
    tokens_sent: int
    """Estimated from the size of the requests, at four bytes a token."""
    reactions: dict[str, timedelta | None] = field(default_factory=dict)
    """How long after each event the model was shown it; None if it never was."""


def simulate_idle_day(world, model, *, skip_settled=True):
    model.respond = _metered(_settle)
    agent = _start(world, skip_settled)
    world.advance("24h")
    return _tally(world, model, agent)


def simulate_busy_day(world, model):
    """A message, an edited checklist, a child's result, an answered ask and a promise at 15:10."""
    shown = []

    def respond(request):
        shown.append((world.now, request.prompt))
        return _work(request)

    def reaction(since, text):
        return next((at - since for at, said in shown if at >= since and text in said), None)

    model.respond = _metered(respond)
    agent = _start(world, skip_settled=True)
    world.advance("1h10m")
    spoke = world.now
    world.say({"id": agent["chat_id"]}, "We need a venue for Friday.")
    world.advance("2h")
    edited = world.now
    Path(agent["home"], "HEARTBEAT.md").write_text(f"{CHECKLIST}{NEW_ITEM}\n")
    world.advance("2h")
    answered = world.now
    (ask,) = world.items("/asks", state="waiting")
    world.post(f"/asks/{ask['id']}/answer", {"text": "Book it."})
    world.advance("18h50m")
    (child,) = [run for run in world.items("/runs") if run["output"] == QUOTE]
    day = _tally(world, model, agent)
    day.reactions = {
        "message": reaction(spoke, "<heartbeat "),
        "edited checklist": reaction(edited, NEW_ITEM),
        "child result": reaction(datetime.fromisoformat(child["finished_at"]), QUOTE),
        "answered ask": reaction(answered, "Book it."),
        "promise at 15:10": reaction(spoke.replace(hour=15, minute=10), PROMISE),
    }
    return day


def _start(world, skip_settled):
    world.call("PUT", "/agents/main/checklist", {"text": CHECKLIST})
    settings = {"enabled": True, "skip_settled": skip_settled}
    return world.patch("/agents/main", {"heartbeat": settings})


def _settle(request):
    return Text("HEARTBEAT_OK") if request.tool_results else call("heartbeat_settle")


def _work(request):
    said, settle = request.prompt, call("heartbeat_settle")
    if "<heartbeat " not in said:
        promise = call("follow_up", at="15:10", prompt=PROMISE)
        steps = [promise, "Booking it. I'll report at 15:10."] if "Book it." in said else ["Noted."]
        steps = [QUOTE] if "Price the venue." in said else steps
    elif NEW_ITEM in said:
        done = call("write_file", path="HEARTBEAT.md", text=CHECKLIST)
        steps = [call("delegate", prompt="Price the venue."), done, "Pricing the venue."]
    elif QUOTE in said:
        steps = [call("ask_owner", text="Shall I book it?"), settle, "I have a price."]
    else:
        return _settle(request)
    step = steps[len(request.tool_results)]
    return Text(step) if isinstance(step, str) else step


def _metered(respond):
    return lambda request: replace(respond(request), input_tokens=request.size // BYTES_A_TOKEN)


def _tally(world, model, agent):
    beats = world.runs({"id": agent["heartbeat"]["task_id"]})
    return Day(
        beats=sum(run["occurrences"] for run in beats),
        model_turns=sum(run["status"] != "skipped" for run in beats),
        requests=len(model.requests),
        tokens_sent=world.get("/usage")["total"]["input_tokens"],
    )
