"""What to start, and how it ended."""

import os
import pwd
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from hourhand.domain.outcome import Reason
from hourhand.errors import Unavailable
from hourhand.i18n import _

Confinement = Literal["none", "host", "sandbox"]

SANDBOX_MEMORY_MIB = 1024
SANDBOX_PROCESSES = 128


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    folder: Path
    """The working folder, made if absent."""
    confinement: Confinement
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Added to the base environment."""
    script: str | None = field(default=None, repr=False)
    """Kept in a private file while the command runs. Its path is the last argument."""
    writable: Sequence[Path] = ()
    """Other folders of the job's own, left in view even inside the data folder."""
    readable: Sequence[Path] = ()


@dataclass(frozen=True)
class Exit:
    code: int | None
    """As a shell reports it: 128 plus the number for a signal. None if it is not known."""
    exceeded: Literal["memory", "processes"] | None = None

    def describe(self) -> str:
        if self.exceeded == "memory":
            return _(
                "It was stopped at the sandbox's limit of {size} MiB of memory.",
                size=SANDBOX_MEMORY_MIB,
            )
        if self.exceeded == "processes":
            return _(
                "It was stopped at the sandbox's limit of {count} processes.",
                count=SANDBOX_PROCESSES,
            )
        if self.code is None:
            return _("It was stopped, because the process that watched over it was killed.")
        with suppress(ValueError):
            name = signal.Signals(self.code - 128).name
            return _("It ended with exit code {code} ({signal}).", code=self.code, signal=name)
        return _("It ended with exit code {code}.", code=self.code)


class CannotStart(Unavailable):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@cache
def base_environment() -> Mapping[str, str]:
    """All that a program inherits from the server: its path, its user and its locale."""
    fixed = {"PATH": os.defpath, "LANG": "C.UTF-8"}
    # A container may run under a user id that has no account.
    with suppress(KeyError):
        account = pwd.getpwuid(os.getuid())
        fixed |= {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
    inherited = ("PATH", "HOME", "LANG", "LANGUAGE", "TZ")
    return fixed | {
        name: value
        for name, value in os.environ.items()
        if name in inherited or name.startswith("LC_")
    }
