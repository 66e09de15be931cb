"""Apprise blocks, so each send gets a thread of its own, which is cut off if it stalls."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace

from hourhand.channels import receipts
from hourhand.channels.services.watch import Watch
from hourhand.clock import Clock
from hourhand.domain.message import Destination, Message, Receipt
from hourhand.errors import HourhandError


class Attempt:
    def __init__(
        self, destination: Destination, message: Message, parts_sent: int, clock: Clock
    ) -> None:
        self._destination = destination
        self._message = message
        self._parts_sent = parts_sent
        self._watch = Watch(destination.allow_private, clock)

    async def run(self, timeout: float) -> Receipt:
        """Send the parts that are still missing, allowing `timeout` seconds for each."""
        loop = asyncio.get_running_loop()
        news: asyncio.Queue[Receipt | None] = asyncio.Queue()

        def report(receipt: Receipt | None) -> None:
            with suppress(RuntimeError):  # The server has stopped, and its loop is closed.
                loop.call_soon_threadsafe(news.put_nowait, receipt)

        arguments = self._work, timeout, report
        threading.Thread(target=copy_context().run, args=arguments, daemon=True).start()
        try:
            receipt = None
            while receipt is None:
                receipt = await asyncio.wait_for(news.get(), timeout)
        except TimeoutError:
            # Some plugins sleep through a Retry-After themselves.
            seen = self._watch.failure()
            receipt = seen if seen.retry_after else receipts.for_timeout(timeout)
        finally:
            self._watch.cut_off()
        return replace(receipt, parts_sent=self._parts_sent)

    def _work(self, timeout: float, report: Callable[[Receipt | None], None]) -> None:
        # Some plugins sign out when they are freed, so they live and die under the watch.
        with self._watch.active():
            try:
                receipt = self._send_parts(timeout, lambda: report(None))
            except HourhandError as refusal:
                receipt = receipts.permanent(refusal.message)
            except Exception as error:  # noqa: BLE001 - an odd answer can break any plugin.
                self._watch.note_error(error)
                receipt = self._watch.failure()
        report(receipt)

    def _send_parts(self, timeout: float, progress: Callable[[], None]) -> Receipt:
        from hourhand.channels.services.parts import parts_of
        from hourhand.channels.services.plugin import load_plugin

        plugin = load_plugin(self._destination.url.strip(), self._destination.allow_private)
        plugin.socket_connect_timeout = plugin.socket_read_timeout = timeout
        for part in parts_of(plugin, self._message)[self._parts_sent :]:
            progress()
            self._watch.begin_part()
            if not plugin._timed_send(**part):
                return self._watch.failure()
            self._parts_sent += 1
        return Receipt(sent=True)
