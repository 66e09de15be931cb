"""Loops that do one thing when it is due, and can be woken early."""

import asyncio
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hourhand.domain.events import Bus, Event, Topic
from hourhand.store.database import DatabaseDown

log = logging.getLogger(__name__)

PAUSE_AFTER_FAULT = 1.0


class Chore(ABC):
    """Has a thread of its own, so that a busy event loop cannot make it late."""

    wakes_on: tuple[Topic, ...] = ()

    def __init__(self) -> None:
        self.last_good_pass = time.monotonic()
        self.fault: str | None = None
        self.stopping = threading.Event()
        self._woken = threading.Event()

    @abstractmethod
    def run_once(self) -> float:
        """One pass. Gives the seconds until the next."""

    @contextmanager
    def running(self, bus: Bus) -> Iterator[None]:
        def hear(event: Event) -> None:
            if event.topic in self.wakes_on:
                self._woken.set()

        thread = threading.Thread(target=self._loop, name=type(self).__name__.lower(), daemon=True)
        with bus.listening(hear):
            thread.start()
            try:
                yield
            finally:
                self.stopping.set()
                self._woken.set()
                thread.join()

    def _loop(self) -> None:
        while True:
            self._woken.clear()
            if self.stopping.is_set():
                return
            try:
                wait = self.run_once()
            except Exception as error:  # noqa: BLE001 - it is reported, and the next pass may work
                self._report(error)
                self.stopping.wait(PAUSE_AFTER_FAULT)
            else:
                self.last_good_pass, self.fault = time.monotonic(), None
                self._woken.wait(wait)

    def _report(self, error: Exception) -> None:
        if str(error) != self.fault:
            trace = not isinstance(error, DatabaseDown)
            log.error("%s: %s", type(self).__name__, error, exc_info=trace)
        self.fault = str(error)


class Signal:
    """Lets a coroutine wait for events that any thread may publish."""

    def __init__(self, *topics: Topic) -> None:
        self._topics = topics
        self._loop = asyncio.get_running_loop()
        self._rung = asyncio.Event()

    def hear(self, event: Event) -> None:
        if event.topic in self._topics:
            self._loop.call_soon_threadsafe(self._rung.set)

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float | None = None) -> bool:
        """False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        rung = self._rung.is_set()
        self._rung.clear()
        return rung
