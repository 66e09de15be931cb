"""The built-in backend's entry points."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from hourhand.domain.backend import Model
from hourhand.domain.outcome import Outcome, Reason, Usage, failed
from hourhand.domain.turn import Reply, Step, Turn, Workplace
from hourhand.errors import HourhandError
from hourhand.i18n import _
from hourhand.runners.process import Launcher
from hourhand.runners.toolbox import open_toolbox

if TYPE_CHECKING:
    from hourhand.runners.builtin.endpoints import Endpoints

PROBE_SECONDS = 60


class Builtin:
    """One for the whole server, so that connections are reused. `sleep` waits between retries."""

    def __init__(
        self, launcher: Launcher, *, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    ) -> None:
        self._launcher = launcher
        self._sleep = sleep
        self._endpoints: Endpoints | None = None
        self._loading = asyncio.Lock()

    async def run_turn(self, turn: Turn) -> Reply:
        endpoints = self._endpoints or await self._load()
        from hourhand.runners.builtin.conversation import Conversation

        async with AsyncExitStack() as stack:
            try:
                toolbox = open_toolbox(self._launcher, turn.workplace, turn.witness)
                tools = await stack.enter_async_context(toolbox)
            except HourhandError as error:
                return Reply(failed(Reason.SETUP, error.message))
            return await Conversation(turn, tools, endpoints, self._sleep).run()

    async def probe(self, model: Model) -> Outcome:
        """Send one tiny request, to show whether the endpoint, key and model name work."""
        nowhere = Workplace(Path(os.devnull), Path(os.devnull))
        turn = Turn("Reply with the word OK.", "", [model], nowhere, _Nobody())
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                return (await self.run_turn(turn)).outcome
        except TimeoutError:
            message = _("{model} did not answer within a minute.", model=model.label)
            return failed(Reason.MODEL_UNAVAILABLE, message)

    async def aclose(self) -> None:
        if self._endpoints:
            await self._endpoints.aclose()

    async def _load(self) -> "Endpoints":
        async with self._loading:
            self._endpoints = self._endpoints or await asyncio.to_thread(_import_and_connect)
            return self._endpoints


def _import_and_connect() -> "Endpoints":
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    import_module("hourhand.runners.builtin.conversation")
    from hourhand.runners.builtin.endpoints import Endpoints

    return Endpoints()


class _Nobody:
    """The witness of a probe, which belongs to no run."""

    def write(self, text: str) -> None: ...

    def step(self, step: Step) -> None: ...

    async def reserve(self, model: str, estimate: Usage) -> None: ...

    async def spend(self, model: str, usage: Usage) -> None: ...

    async def approve(self, tool: str, detail: str) -> bool:
        return False
