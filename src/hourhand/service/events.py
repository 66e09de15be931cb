"""Each account's share of the news, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from hourhand.domain.account import Actor
from hourhand.domain.events import Bus, Event
from hourhand.errors import Unauthorized

PUBLIC = ("tasks", "runs", "output", "chats", "inbox", "settings", "alert")
STREAM_HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
}
KEEP_ALIVE = 15.0
BETWEEN_BATCHES = 0.05
MOST_PENDING = 200


class _Pending:
    """Repeats merge and a backlog collapses, so a reader that never reads costs little."""

    def __init__(self) -> None:
        self.events: dict[Event, None] = {}
        self.arrived = asyncio.Event()

    def add(self, event: Event) -> None:
        self.events[event if len(self.events) < MOST_PENDING else Event(event.topic)] = None
        self.arrived.set()


class Events:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._readers: set[_Pending] = set()
        self._closed = False

    def close(self) -> None:
        self._closed = True
        for reader in self._readers:
            reader.arrived.set()

    async def stream(
        self, actor: Actor, reauthenticate: Callable[[], object]
    ) -> AsyncIterator[str]:
        """Ends when the credential does. The caller checks the `read` scope before it starts."""
        loop, pending = asyncio.get_running_loop(), _Pending()

        def hear(event: Event) -> None:
            if event.topic in PUBLIC and event.owner_id in (None, actor.id):
                loop.call_soon_threadsafe(pending.add, event)

        self._readers.add(pending)
        check_at = loop.time() + KEEP_ALIVE
        try:
            with self._bus.listening(hear), suppress(Unauthorized):
                yield "retry: 2000\nevent: ready\ndata: {}\n\n"
                while not self._closed:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(pending.arrived.wait(), KEEP_ALIVE)
                    pending.arrived.clear()
                    events, pending.events = pending.events, {}
                    if loop.time() > check_at or any(one.topic == "settings" for one in events):
                        await asyncio.to_thread(reauthenticate)
                        check_at = loop.time() + KEEP_ALIVE
                    yield "".join(map(_frame, events)) or ": still here\n\n"
                    await asyncio.sleep(BETWEEN_BATCHES)
        finally:
            self._readers.discard(pending)


def _frame(event: Event) -> str:
    data = {"id": str(event.id) if event.id else None}
    if event.topic == "alert":
        data |= {"title": event.title, "text": event.text}
    return f"event: {event.topic}\ndata: {json.dumps(data)}\n\n"
