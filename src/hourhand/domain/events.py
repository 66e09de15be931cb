"""News of committed changes, for waking the scheduler and for live pages."""

import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

Topic = Literal[
    "tasks",
    "runs",
    "output",
    "chats",
    "inbox",
    "deliveries",
    "settings",
    "alert",
    "queued",
    "stop",
    "deleted",
]


class Event(NamedTuple):
    """Says what to read again. Only an alert carries text."""

    topic: Topic
    owner_id: int | None = None
    """None is for everyone."""
    id: int | None = None
    """None stands for any number of them."""
    title: str | None = None
    text: str | None = None


Listener = Callable[[Event], None]


class Bus:
    """Listeners are called on the publisher's thread, so they must only take note."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(8)
        """Tells this process's events from those of other nodes."""
        self._listeners: tuple[Listener, ...] = ()
        self._lock = threading.Lock()

    def publish(self, events: Iterable[Event]) -> None:
        for event in events:
            for listener in self._listeners:
                listener(event)

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        with self._lock:
            self._listeners += (listener,)
        try:
            yield
        finally:
            with self._lock:
                self._listeners = tuple(one for one in self._listeners if one is not listener)
