"""The commands that only read."""

from functools import partial

from benchmarks.calls import Calls
from benchmarks.calls.samples import Samples
from benchmarks.history import RARE
from benchmarks.install import Install

COMMANDS = (
    *("list", f"show {RARE}", "status", "runs", "runs {task}", "logs {run}", "why {task}"),
    *("inbox", "usage", "audit", "chat list", "ask list", "agent list", "channel list"),
)


def calls(install: Install) -> Calls:
    samples = vars(Samples(install))
    return {
        f"hourhand {command}": partial(install.command, *command.format_map(samples).split())
        for command in COMMANDS
    }
