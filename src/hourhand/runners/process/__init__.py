"""Starting programs so that they end with their run, and see no more than they should."""

from hourhand.runners.process.capture import Capture
from hourhand.runners.process.command import (
    CannotStart,
    Command,
    Confinement,
    Exit,
    base_environment,
)
from hourhand.runners.process.confinement import sandbox_problem
from hourhand.runners.process.launcher import Launcher, outlast

__all__ = [
    "CannotStart",
    "Capture",
    "Command",
    "Confinement",
    "Exit",
    "Launcher",
    "base_environment",
    "outlast",
    "sandbox_problem",
]
