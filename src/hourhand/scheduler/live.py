"""A run in progress on this node."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from hourhand.domain.job import Ending, Job
from hourhand.domain.masking import Mask
from hourhand.domain.outcome import Outcome

MOST_LIVE_CHARACTERS = 2 * 1024 * 1024


class Live:
    def __init__(self, job: Job, on_output: Callable[[], None]) -> None:
        self.job = job
        self.mask = Mask()
        self.started_at: datetime | None = None
        self.stopped: Outcome | None = None
        """What to record, once the run has been told to stop."""
        self.task: asyncio.Task[Ending] | None = None
        self._on_output = on_output
        self._unsaved: list[str] = []
        self._written = 0
        self._warnings: set[str] = set()

    def write(self, text: str) -> None:
        if self._written < MOST_LIVE_CHARACTERS:
            self._written += len(text)
            self._unsaved.append(text)
            self._on_output()

    def take_output(self) -> str:
        text, self._unsaved = "".join(self._unsaved), []
        return self.mask.stream(text) if text else ""

    def discard_output(self) -> None:
        self._unsaved = []

    def warn(self, text: str) -> None:
        """Shown on the run however it ends, even by a timeout or a cancel."""
        self._warnings.add(text)

    def stop(self, outcome: Outcome) -> None:
        if not self.stopped and self.task:
            self.stopped = outcome
            self.task.cancel()

    def masked(self, ending: Ending) -> Ending:
        outcome, mask = ending.outcome, self.mask
        outcome = replace(
            outcome,
            output=mask(outcome.output),
            error=outcome.error and mask(outcome.error),
            warnings=tuple(map(mask, (*outcome.warnings, *self._warnings))),
        )
        return replace(ending, outcome=outcome, started_at=self.started_at)
