"""pydantic-ai calls with nothing around them: not streamed, metered or stored."""

import asyncio
import os
import time

import uvloop

from benchmarks.timing import verify


def gathered(env: dict[str, str], count: int) -> float:
    """Seconds, after one call that loads whatever they need."""
    os.environ.update(env, PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    return uvloop.run(_gather(env["HOURHAND_MODEL"], count))


async def _gather(model: str, count: int) -> float:
    from pydantic_ai import Agent

    agent = Agent(model)
    await agent.run("Summarise the news")
    start = time.perf_counter()
    results = await asyncio.gather(*(agent.run("Summarise the news") for __ in range(count)))
    seconds = time.perf_counter() - start
    verify("replies", [result.output for result in results], ["OK"] * count)
    return seconds
