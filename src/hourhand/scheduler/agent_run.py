"""An agent's run: decide in code whether to wake it, then give it its turn."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hourhand.domain import briefing
from hourhand.domain.action import Gate, Prompt
from hourhand.domain.backend import CliAgent
from hourhand.domain.job import Ending, Job, Occasion
from hourhand.domain.outcome import Outcome, Reason, Status, skipped
from hourhand.domain.task import DEFAULT_TIMEOUTS
from hourhand.domain.tool import Tool
from hourhand.domain.turn import Reply, Turn
from hourhand.runners import cli_agent
from hourhand.runners.builtin import Builtin
from hourhand.runners.process import Launcher
from hourhand.schedule.zones import load_zone
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.live import Live
from hourhand.scheduler.live_tools import LiveTools
from hourhand.scheduler.preparation import Preparation, prepare, zone_name
from hourhand.scheduler.scripts import Scripts
from hourhand.scheduler.witness import Recorder
from hourhand.store import chats
from hourhand.store.install import Install

ToolSource = Callable[[Occasion], Sequence[Tool[Any]]]


@dataclass(frozen=True)
class AgentRuns:
    install: Install
    journal: Journal
    launcher: Launcher
    scripts: Scripts
    builtin: Builtin
    tools_for: ToolSource
    live_tools: LiveTools

    async def perform(self, live: Live) -> Ending:
        job = live.job
        prepared = await self.journal.submit(partial(prepare, self.install, job))
        if isinstance(prepared, Outcome):
            return Ending(job.run_id, prepared)
        live.mask.add(prepared.credentials())
        prompt = job.spec.prompt if job.spec else None
        data, digest = prepared.data, None
        if prompt and prompt.gate:
            seen = await self._gate(job, prompt.gate, prepared)
            if isinstance(seen, Outcome):
                return Ending(job.run_id, seen)
            data, digest = [*data, briefing.fenced("gate", live.mask(seen))], _digest(seen)
        reply = await self._take_turn(live, prepared, prompt, data)
        outcome = reply.outcome
        if prompt:
            outcome = briefing.read_reply(outcome, quiet_allowed=prompt.quiet_allowed)
        if prepared.notices and outcome.status is Status.SUCCEEDED:
            self.journal.submit(partial(chats.mark_seen, message_ids=prepared.notices))
        return Ending(job.run_id, outcome, gate_digest=digest, context=reply.context)

    async def _gate(self, job: Job, gate: Gate, prepared: Preparation) -> str | Outcome:
        """What the gate printed, if that wakes the agent."""
        timeout = min(job.timeout, DEFAULT_TIMEOUTS["script"])
        ran = await self.scripts.run(job, gate, prepared.workplace.secrets, timeout)
        if ran.status is not Status.SUCCEEDED:
            return replace(ran, reason=Reason.GATE_FAILED)
        before = (job.task and job.task.gate_digest) or _digest("")
        wakes = not ran.quiet if gate.when == "output" else _digest(ran.output) != before
        return ran.output if wakes else skipped(Reason.GATE)

    async def _take_turn(
        self, live: Live, prepared: Preparation, prompt: Prompt | None, data: list[str]
    ) -> Reply:
        job, occasion = live.job, prepared.occasion
        said = "\n\n".join([*data, prompt.prompt if prompt else job.request.text or ""])
        recorder = Recorder(self.install.db, self.journal, live, prepared, said)
        # The time goes in the prompt, so that the instructions stay the same and can be cached.
        now = briefing.local_time(self.install.db.clock(), load_zone(zone_name(job)))
        turn = Turn(
            f"[It is {now}.]\n{said}",
            _instructions(occasion, prompt, has_data=bool(data)),
            prepared.backend,
            prepared.workplace,
            recorder,
            thinking=occasion.equipment.thinking or occasion.agent.thinking,
            context=prepared.context,
            tools=self.tools_for(occasion),
            unattended=job.unattended,
        )
        if prompt:
            turn = replace(turn, max_requests=prompt.max_requests, max_tokens=prompt.max_tokens)
        reply = await (
            self._on_cli(turn)
            if isinstance(turn.backend, CliAgent)
            else self.builtin.run_turn(turn)
        )
        if reply.outcome.reason is Reason.BUDGET and not recorder.began:
            return Reply(skipped(Reason.BUDGET, reply.outcome.error))
        return reply

    async def _on_cli(self, turn: Turn) -> Reply:
        with self.live_tools.lend(turn.tools) as server:
            lent = replace(turn, tool_server=server if turn.tools else None)
            return await cli_agent.run_turn(self.launcher, lent)


def _instructions(occasion: Occasion, prompt: Prompt | None, *, has_data: bool) -> str:
    parts = [
        occasion.agent.instructions,
        briefing.UNATTENDED if prompt else "",
        briefing.QUIET_ALLOWED if prompt and prompt.quiet_allowed else "",
        briefing.DATA if has_data else "",
    ]
    return "\n\n".join(part for part in parts if part)


def _digest(output: str) -> str:
    return hashlib.sha256(output.strip().encode()).hexdigest()
