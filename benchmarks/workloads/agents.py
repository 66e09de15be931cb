"""Agent runs due at one instant, with the capacity for all, against a model that takes 1 s."""

from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.firing import work_burst
from benchmarks.install import installed
from benchmarks.loopback import slow_model
from benchmarks.peers import model_calls
from benchmarks.timing import apart
from tests.support.api import agent
from tests.support.model import KEY


def measure(quick: bool) -> Iterator[Figure]:
    count = 50 if quick else 500
    with slow_model(1) as url:
        env = {
            "HOURHAND_MODEL": "openai-chat:scripted",
            "OPENAI_BASE_URL": url,
            "OPENAI_API_KEY": KEY,
        }
        with installed(HOURHAND_AGENT_CAPACITY=str(count), **env) as install:
            ours = work_burst(install, count, agent(), "OK")
        bare = apart(model_calls.gathered, env, count)
    yield Figure(f"{count} agent runs at once", ours, "s", "pydantic-ai", bare, at_most=1.25)
