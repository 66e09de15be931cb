"""Telling the outside how the server is doing: in its log, and by a ping while it is healthy."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import httpx2

from hourhand import network
from hourhand.domain.events import Event
from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.metrics import Metrics
from hourhand.service.overview import VERSION
from hourhand.service.service import Service
from hourhand.store.database import DatabaseDown

log = logging.getLogger(__name__)

PING_EVERY = 60.0
PING_TIMEOUT = 10.0
REVIEW_EVERY = 5.0


@asynccontextmanager
async def watching(service: Service, scheduler: Scheduler) -> AsyncIterator[None]:
    install = service.install
    async with AsyncExitStack() as stack:
        jobs = [_review(service, scheduler)]
        if url := install.settings.ping_url:
            jobs.append(_keep_pinging(url, scheduler.problem))
        for job in jobs:
            stack.push_async_callback(_end, asyncio.create_task(job))
        fields = {"version": VERSION, "database": install.db.engine.dialect.name}
        log.info("Started", extra={"fields": fields})
        yield
        log.info("Stopping")
    await _catch_up(service.metrics)


async def _end(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


async def _review(service: Service, scheduler: Scheduler) -> None:
    """Keeps up with the ledger, so that failures are logged and no scrape has much to read."""
    active, stalled = True, False

    def hear(event: Event) -> None:
        nonlocal active
        active = active or event.topic == "runs"

    with service.install.db.bus.listening(hear):
        while True:
            await asyncio.sleep(REVIEW_EVERY)
            if active:
                active = False
                await _catch_up(service.metrics)
            if bool(scheduler.problem()) != stalled:
                stalled = not stalled
                if stalled:
                    log.error("Tasks are not firing. `hourhand doctor` says why.")
                else:
                    log.info("Tasks are firing again")


async def _catch_up(metrics: Metrics) -> None:
    with suppress(DatabaseDown):
        await asyncio.to_thread(metrics.catch_up)


async def _keep_pinging(url: str, problem: Callable[[], str | None]) -> None:
    client = await asyncio.to_thread(network.http_client, allow_private=True, follow_redirects=True)
    async with client:
        reported = None
        while True:
            if not problem() and (fault := await _ping(client, url)) != reported:
                reported = fault
                if fault:
                    log.warning("The health ping failed: %s", fault)
                else:
                    log.info("The health ping works again")
            await asyncio.sleep(PING_EVERY)


async def _ping(client: httpx2.AsyncClient, url: str) -> str | None:
    """What went wrong, in words that leave out the URL."""
    try:
        async with asyncio.timeout(PING_TIMEOUT), client.stream("GET", url) as response:
            return None if response.is_success else f"HTTP {response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        return type(error).__name__
