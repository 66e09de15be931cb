"""Carrying a program's output to functions, a piece at a time, so the loop stays responsive."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack

Sink = Callable[[bytes], None]

PIPE_READ = 65536
LARGEST_PIPE = 1024 * 1024
# Many scripts end sooner than this, and then one read at the end is all that they cost.
UNWATCHED_SECONDS = 0.1


class Pipes:
    """Gives a writing end for each sink. With `eager` they are read from the first moment."""

    def __init__(self, sinks: Sequence[Sink], *, eager: bool) -> None:
        self._sinks, self._delay = sinks, 0 if eager else UNWATCHED_SECONDS
        self._readers: dict[int, Sink] = {}
        self._loop = asyncio.get_running_loop()

    def __enter__(self) -> list[int]:
        ends = []
        with ExitStack() as stack:
            for sink in self._sinks:
                readable, writable = os.pipe()
                stack.callback(os.close, readable)
                stack.callback(os.close, writable)
                os.set_blocking(readable, False)
                self._readers[readable] = sink
                ends.append(writable)
            self._stack = stack.pop_all()
        self._timer = self._loop.call_later(self._delay, self._watch)
        return ends

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()
        with self._stack:
            # No wait for the end of a pipe, which a process outside the tree could hold open.
            for readable in self._readers:
                self._pass_on(readable, LARGEST_PIPE)

    def _watch(self) -> None:
        for readable in self._readers:
            self._loop.add_reader(readable, self._pass_on, readable, PIPE_READ)
            self._stack.callback(self._loop.remove_reader, readable)

    def _pass_on(self, readable: int, size: int) -> None:
        try:
            data = os.read(readable, size)
        except BlockingIOError:
            return
        self._readers[readable](data)
