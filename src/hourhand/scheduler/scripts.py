"""Running a job's script or gate, where and as its owner may."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from pathlib import Path

from hourhand.config import DataFolder
from hourhand.domain.action import Gate, Script
from hourhand.domain.job import Job
from hourhand.domain.outcome import Outcome
from hourhand.runners.process import Launcher
from hourhand.runners.script import ScriptJob, run_script

INPUT_VARIABLE = "HOURHAND_INPUT"


def own_folder(folder: DataFolder, job: Job) -> Path:
    return folder.task(job.task.id) if job.task else folder.drafts(job.owner.id)


class Scripts:
    def __init__(self, folder: DataFolder, launcher: Launcher) -> None:
        self._folder, self._launcher = folder, launcher

    async def run(
        self,
        job: Job,
        script: Script | Gate,
        secrets: Mapping[str, str],
        timeout: timedelta,
        write: Callable[[str], None] = lambda text: None,
    ) -> Outcome:
        body = {INPUT_VARIABLE: job.request.text} if job.request.text else {}
        work = ScriptJob(
            script.language,
            script.source,
            own_folder(self._folder, job),
            {**secrets, **body},
            sandboxed=script.sandbox or not job.owner.admin,
            timeout=timeout.total_seconds(),
            write=write,
        )
        return await run_script(self._launcher, work)
