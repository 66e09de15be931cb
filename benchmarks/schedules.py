"""Cron schedules that differ, yet are all due at one instant. Every contender gets the same."""

import time
from typing import NamedTuple


class Cron(NamedTuple):
    second: int
    minute: int
    hours: str

    def __str__(self) -> str:
        return f"{self.second} {self.minute} {self.hours} * * *"


def crons(due: int, count: int, distinct: int) -> list[Cron]:
    """In UTC. The bits of a schedule's number choose its other hours of the day."""
    at = time.gmtime(due)

    def numbered(number: int) -> Cron:
        ahead = [0, *(bit + 1 for bit in range(number.bit_length()) if number >> bit & 1)]
        hours = sorted((at.tm_hour + step) % 24 for step in ahead)
        return Cron(at.tm_sec, at.tm_min, ",".join(map(str, hours)))

    different = [numbered(number) for number in range(distinct)]
    return [different[number % distinct] for number in range(count)]
