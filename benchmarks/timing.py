"""Waiting, timing and checking, for workloads and peers alike."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from typing import Any, TypeVar

T = TypeVar("T")

POLL = 0.002
PATIENCE = 300
QUIET_BEFORE_DUE = 0.3


class WorkNotDone(Exception):
    """The figure would be false."""


class TooLate(Exception):
    """Setting up ran into the due instant."""


def verify(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise WorkNotDone(f"{what}: expected {expected}, found {found}")


def when(done: Callable[[], object], poll: float = POLL) -> float:
    """The wall clock, read just after `done` is first seen to be true."""
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise WorkNotDone(f"not finished after {PATIENCE} s")
        time.sleep(poll)
    return time.time()


def with_lead(seconds: float, attempt: Callable[[int], T]) -> T:
    """Give `attempt` a due instant this far ahead, and a later one if it was not ready in time."""
    while True:
        try:
            return attempt(math.ceil(time.time() + seconds))
        except TooLate:
            seconds *= 2


def sleep_until(due: float, margin: float = QUIET_BEFORE_DUE) -> None:
    if (left := due - time.time()) < margin:
        raise TooLate
    time.sleep(left)


def seconds_for(act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    return time.perf_counter() - start


def in_turn_ms(times: int, *acts: Callable[[], object]) -> list[float]:
    """The median for each, after a round to warm up. They take turns, so noise hits all alike."""
    rounds = [[seconds_for(act) for act in acts] for __ in range(times + 1)]
    return [1000 * median(samples) for samples in zip(*rounds[1:], strict=True)]


def p99_ms(seconds: Sequence[float]) -> float:
    return 1000 * sorted(seconds)[math.ceil(0.99 * len(seconds)) - 1]


def apart(function: Callable[..., T], *arguments: Any) -> T:
    """Call it in a fresh interpreter, as the server has one."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
