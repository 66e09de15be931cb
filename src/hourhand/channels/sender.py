"""One attempt to take one message to one channel."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakValueDictionary

from hourhand.channels import receipts
from hourhand.channels.address import Kind, check_desktop_allowed, kind_of
from hourhand.channels.desktop import Desktop, open_in_browser
from hourhand.channels.services.attempt import Attempt
from hourhand.channels.webhook import Webhooks
from hourhand.clock import Clock, system_clock
from hourhand.domain.message import Destination, Message, Receipt
from hourhand.errors import HourhandError

# Sends in progress for one URL. Chat services get one, so that split texts do not interleave.
AT_ONCE: dict[Kind, int] = {"webhook": 8, "apprise": 1, "desktop": 1}


class Sender:
    """Channels share no limited resource, so one that hangs holds up only itself.

    `timeout` applies to the wait for a turn at the channel, and then afresh to each part.
    """

    def __init__(
        self,
        *,
        timeout: float = 30.0,
        clock: Clock = system_clock,
        opener: Callable[[str], object] = open_in_browser,
    ) -> None:
        self._timeout = timeout
        self._clock = clock
        self._webhooks = Webhooks(clock)
        self._desktop = Desktop(opener)
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def send(
        self, destination: Destination, message: Message, parts_sent: int = 0
    ) -> Receipt:
        """Whatever goes wrong with the channel comes back in the receipt."""
        kind = kind_of(destination.url)
        turns = self._turns.get(destination.url)
        if turns is None:
            turns = self._turns[destination.url] = asyncio.Semaphore(AT_ONCE[kind])
        try:
            async with asyncio.timeout(self._timeout) as deadline, turns:
                if kind == "apprise":
                    deadline.reschedule(None)
                    attempt = Attempt(destination, message, parts_sent, self._clock)
                    return await attempt.run(self._timeout)
                deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                if kind == "webhook":
                    return await self._webhooks.send(destination, message)
                check_desktop_allowed(destination.allow_private)
                return await self._desktop.send(message)
        except TimeoutError:
            failure = receipts.for_timeout(self._timeout)
        except HourhandError as refusal:
            failure = receipts.permanent(refusal.message)
        return replace(failure, parts_sent=parts_sent)

    async def aclose(self) -> None:
        await self._webhooks.aclose()
        self._desktop.close()
