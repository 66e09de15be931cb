"""Doing a job's work, whichever kind it is."""

from hourhand.domain.action import Reminder, Script
from hourhand.domain.job import Ending
from hourhand.domain.outcome import Outcome, Reason, failed, succeeded
from hourhand.errors import HourhandError
from hourhand.scheduler.agent_run import AgentRuns
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.live import Live
from hourhand.scheduler.scripts import Scripts
from hourhand.store.catalogue import Catalogue, NoModel
from hourhand.store.install import Install


class Performer:
    def __init__(
        self, install: Install, journal: Journal, scripts: Scripts, agents: AgentRuns
    ) -> None:
        self._install, self._journal, self._scripts, self._agents = (
            install,
            journal,
            scripts,
            agents,
        )

    async def __call__(self, live: Live) -> Ending:
        job = live.job
        try:
            return await self._perform(live)
        except HourhandError as refusal:
            reason = Reason.NO_MODEL if isinstance(refusal, NoModel) else Reason.SETUP
            return Ending(job.run_id, failed(reason, refusal.message))

    async def _perform(self, live: Live) -> Ending:
        job = live.job
        if job.task and job.task.unreadable:
            raise HourhandError(job.task.unreadable)
        action = job.spec.action if job.spec else None
        if isinstance(action, Reminder):
            return Ending(job.run_id, succeeded(action.text))
        if isinstance(action, Script):
            return Ending(job.run_id, await self._script(live, action))
        return await self._agents.perform(live)

    async def _script(self, live: Live, script: Script) -> Outcome:
        job, secrets = live.job, {}
        if script.secrets:
            secrets = await self._journal.submit(
                lambda tx: Catalogue(self._install, tx, job.owner).secrets(script.secrets)
            )
            live.mask.add(secrets.values())
        return await self._scripts.run(job, script, secrets, job.timeout, live.write)
