"""One system notification for each alert: in an open browser, or else on this desktop."""

import asyncio
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from hourhand.channels.desktop import desktop_available
from hourhand.channels.sender import Sender
from hourhand.domain.account import FIRST_ADMIN_ID
from hourhand.domain.events import Bus, Event
from hourhand.domain.message import Destination, Message
from hourhand.domain.resource import DESKTOP_URL

log = logging.getLogger(__name__)

MOST_WAITING = 20


class Notifier:
    """The desktop is the first admin's: others' messages never appear on it."""

    def __init__(self, bus: Bus, sender: Sender, server_url: str) -> None:
        self._bus, self._sender, self._url = bus, sender, server_url
        self._browsers: Counter[int] = Counter()

    @contextmanager
    def browser_open(self, owner_id: int) -> Iterator[None]:
        """While a browser that shows notifications itself is listening."""
        self._browsers[owner_id] += 1
        try:
            yield
        finally:
            self._browsers[owner_id] -= 1

    async def run(self) -> None:
        if not desktop_available():
            return
        loop, alerts = asyncio.get_running_loop(), asyncio.Queue[Event]()

        def hear(event: Event) -> None:
            mine = event.topic == "alert" and event.owner_id == FIRST_ADMIN_ID
            if mine and not self._browsers[FIRST_ADMIN_ID] and alerts.qsize() < MOST_WAITING:
                loop.call_soon_threadsafe(alerts.put_nowait, event)

        with self._bus.listening(hear):
            while True:
                await self._show(await alerts.get())

    async def _show(self, alert: Event) -> None:
        link = f"{self._url}/runs/{alert.id}" if alert.id else f"{self._url}/inbox"
        message = Message(
            f"alert_{alert.id}", "notice", alert.title or "", alert.text or "", link=link
        )
        receipt = await self._sender.send(Destination(DESKTOP_URL, allow_private=True), message)
        if not receipt.sent:
            log.info("No desktop notification was shown: %s", receipt.error)
