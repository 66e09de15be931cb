"""What a day of beats sends to the model. It counts, so it can run on a simulated clock."""

import tempfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from benchmarks.figure import Figure
from benchmarks.timing import verify
from tests.support.heartbeat_days import Day, simulate_busy_day, simulate_idle_day
from tests.support.model import KEY, ScriptedModel
from tests.support.world import World

ONCE = True
BEATS = 48


def measure(quick: bool) -> Iterator[Figure]:
    idle, busy = _day(simulate_idle_day), _day(simulate_busy_day)
    unskipped = _day(partial(simulate_idle_day, skip_settled=False))
    verify("turns with skipping off", unskipped.model_turns, BEATS)
    verify("events unnoticed", [name for name, at in busy.reactions.items() if at is None], [])
    slowest = max(filter(None, busy.reactions.values()), default=timedelta())
    yield Figure(f"Idle day of {BEATS} beats", idle.model_turns, "turns", at_most=4)
    yield Figure(
        "Idle day, sent", idle.tokens_sent, "tokens", "skipping off", unskipped.tokens_sent
    )
    yield Figure(f"Busy day of {BEATS} beats", busy.model_turns, "turns")
    yield Figure("Busy day, sent", busy.tokens_sent, "tokens")
    yield Figure("Busy day, slowest reaction", slowest.total_seconds() / 60, "min", at_most=30)


def _day(simulate: Callable[[World, ScriptedModel], Day]) -> Day:
    with (
        tempfile.TemporaryDirectory(prefix="hourhand-bench-") as folder,
        ScriptedModel() as model,
        World(Path(folder) / "home", model="scripted:scripted") as world,
    ):
        endpoint = {"provider": "openai-chat", "base_url": model.url, "api_key": KEY}
        world.post("/models", {"name": "scripted", **endpoint})
        day = simulate(world, model)
    verify("beats", day.beats, BEATS)
    return day
