"""Bash and Python scripts."""

import asyncio
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from hourhand.domain.outcome import Outcome, Reason, Status, failed
from hourhand.i18n import _
from hourhand.runners.process import CannotStart, Capture, Command, Launcher

MAX_OUTPUT = 1024 * 1024
MAX_ERROR = 64 * 1024
INTERPRETERS = {"bash": ("bash",), "python": (sys.executable, "-u", "-X", "utf8")}


@dataclass(frozen=True)
class ScriptJob:
    language: Literal["bash", "python"]
    source: str
    folder: Path
    env: Mapping[str, str] = field(repr=False)
    """Named secrets and extras, added to the base environment."""
    sandboxed: bool
    timeout: float
    write: Callable[[str], None]
    """Receives standard output. The pieces add up to the outcome's `output`."""


async def run_script(launcher: Launcher, job: ScriptJob) -> Outcome:
    command = Command(
        INTERPRETERS[job.language],
        job.folder,
        "sandbox" if job.sandboxed else "none",
        job.env,
        script=job.source.removeprefix("\ufeff").replace("\r\n", "\n"),
    )
    stdout, stderr = Capture(MAX_OUTPUT, job.write), Capture(MAX_ERROR)

    def failure(reason: Reason, cause: str, code: int | None) -> Outcome:
        error = f"{cause}\n{stderr.finish()}".rstrip()
        return Outcome(Status.FAILED, reason, stdout.finish(), error, exit_code=code)

    try:
        async with asyncio.timeout(job.timeout):
            ended = await launcher.run(command, stdout.feed, stderr.feed)
    except CannotStart as error:
        return failed(error.reason, error.message)
    except TimeoutError:
        cause = _("It timed out after {seconds} s and was stopped.", seconds=f"{job.timeout:g}")
        return failure(Reason.TIMEOUT, cause, None)
    if ended.code != 0:
        return failure(Reason.EXIT_CODE, ended.describe(), ended.code)
    output = stdout.finish()
    return Outcome(Status.SUCCEEDED, output=output, quiet=not output.strip(), exit_code=0)
