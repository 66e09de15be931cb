"""An httpx2 client posting JSON, with nothing signed or recorded."""

import asyncio
import time

import httpx2
import uvloop


def loop(url: str, count: int, at_once: int) -> float:
    """Seconds."""
    return uvloop.run(_post_all(url, count, at_once))


async def _post_all(url: str, count: int, at_once: int) -> float:
    numbers = iter(range(count))
    async with httpx2.AsyncClient(trust_env=False) as client:

        async def post() -> None:
            for number in numbers:
                body = {"type": "reminder", "text": "Tea is ready", "run": {"id": number}}
                (await client.post(url, json=body)).raise_for_status()

        start = time.perf_counter()
        await asyncio.gather(*(post() for __ in range(at_once)))
        return time.perf_counter() - start
