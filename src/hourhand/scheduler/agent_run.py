"""An agent's run: decide in code whether to wake it, then give it its turn."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hourhand.domain import briefing, standing
from hourhand.domain.action import Gate, Prompt
from hourhand.domain.backend import CliAgent
from hourhand.domain.job import Ending, Occasion, gate_digest
from hourhand.domain.outcome import Outcome, Reason, Status, failed, skipped
from hourhand.domain.run import Trigger
from hourhand.domain.task import DEFAULT_TIMEOUTS, Role
from hourhand.domain.tool import Tool
from hourhand.domain.turn import Reply, Turn
from hourhand.domain.watch import BeatOccasion
from hourhand.i18n import _
from hourhand.runners import cli_agent, home
from hourhand.runners.builtin import Builtin
from hourhand.runners.process import Launcher
from hourhand.schedule.duration import format_duration
from hourhand.schedule.zones import load_zone
from hourhand.scheduler.beat import Beat, BeatRecorder, consider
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
class Waking:
    """What the agent is woken with."""

    data: list[str]
    gate_output: str | None = None
    """Set if a gate had something to say."""
    beat: Beat | None = None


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
        deadline = asyncio.get_running_loop().time() + job.timeout.total_seconds()
        prepared = await self.journal.submit(partial(prepare, self.install, job))
        if isinstance(prepared, Outcome):
            return Ending(job.run_id, prepared)
        live.mask.add(prepared.credentials())
        woken = await self._wake(live, prepared)
        if isinstance(woken, Outcome):
            return Ending(job.run_id, woken)
        try:
            async with asyncio.timeout_at(deadline):
                reply = await self._take_turn(live, prepared, woken)
        except TimeoutError:
            time = format_duration(job.timeout)
            cause = _("It was stopped after {time}, its timeout.", time=time)
            reply = Reply(failed(Reason.TIMEOUT, cause))
        outcome, context = reply.outcome, reply.context
        if prompt := job.spec and job.spec.prompt:
            outcome = briefing.read_reply(outcome, quiet_allowed=prompt.quiet_allowed)
        if job.trigger is Trigger.TEST and prepared.occasion.chat:
            context = None  # Or the next real run would take the test's reply as already said.
        elif prepared.notices and outcome.status is Status.SUCCEEDED:
            self.journal.submit(partial(chats.mark_seen, message_ids=prepared.notices))
        if woken.beat and outcome.quiet and _can_forget(prepared):
            context = None
        # A CLI agent's context only names its session.
        if context and not isinstance(prepared.backend, CliAgent):
            context = live.mask.in_json(context)
        return Ending(job.run_id, outcome, gate_output=woken.gate_output, context=context)

    async def _wake(self, live: Live, prepared: Preparation) -> Waking | Outcome:
        """An outcome means that no model is called."""
        job, woken = live.job, Waking(prepared.data)
        beating = job.role is Role.HEARTBEAT
        if gate := job.spec and job.spec.prompt and job.spec.prompt.gate:
            seen = await self._gate(live, gate, prepared)
            if isinstance(seen, str):
                data = [*prepared.data, briefing.fenced("gate", seen)]
                woken = Waking(data, seen)
            # A quiet gate says only that nothing is new outside; a beat may have other reasons.
            elif not (beating and seen.reason is Reason.GATE):
                return seen
        if not beating:
            return woken
        beat = await asyncio.to_thread(
            consider, self.install, prepared.occasion, gate_woke=woken.gate_output is not None
        )
        return beat if isinstance(beat, Outcome) else replace(woken, beat=beat)

    async def _gate(self, live: Live, gate: Gate, prepared: Preparation) -> str | Outcome:
        """What the gate printed, if that wakes the agent."""
        job = live.job
        if job.request.gate_output is not None:
            return job.request.gate_output
        timeout = min(job.timeout, DEFAULT_TIMEOUTS["script"])
        ran = await self.scripts.run(job, gate, prepared.workplace.secrets, timeout)
        if ran.status is not Status.SUCCEEDED:
            return replace(ran, reason=Reason.GATE_FAILED)
        printed, before = (
            live.mask(ran.output),
            (job.task and job.task.gate_digest) or gate_digest(""),
        )
        wakes = not ran.quiet if gate.when == "output" else gate_digest(printed) != before
        return printed if wakes else skipped(Reason.GATE)

    async def _take_turn(self, live: Live, prepared: Preparation, woken: Waking) -> Reply:
        job, occasion, beat = live.job, prepared.occasion, woken.beat
        prompt = job.spec.prompt if job.spec else None
        said = "\n\n".join([*woken.data, prompt.prompt if prompt else job.request.text or ""])
        if beat:
            message = said = f"{beat.message}\n\n{said}"
            recorder: Recorder = BeatRecorder(
                self.install.db, self.journal, live, prepared, said, beat
            )
            occasion = BeatOccasion(**vars(occasion), watch=beat.watch) if beat.watch else occasion
        else:
            # The time goes in the prompt, so that the instructions stay the same and can be cached.
            now = briefing.local_time(self.install.db.clock(), load_zone(zone_name(job)))
            message = f"[It is {now}.]\n{said}"
            recorder = Recorder(self.install.db, self.journal, live, prepared, said)
        from_home, problem = await asyncio.to_thread(home.instructions, prepared.workplace.home)
        turn = Turn(
            message,
            _instructions(occasion, prompt, woken, from_home),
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
        more = (problem, beat.warning if beat else None)
        warnings = (*reply.outcome.warnings, *filter(None, more))
        return replace(reply, outcome=replace(reply.outcome, warnings=warnings))

    async def _on_cli(self, turn: Turn) -> Reply:
        with self.live_tools.lend(turn.tools) as server:
            lent = replace(turn, tool_server=server if turn.tools else None)
            return await cli_agent.run_turn(self.launcher, lent)


def _instructions(occasion: Occasion, prompt: Prompt | None, woken: Waking, from_home: str) -> str:
    parts = [occasion.agent.instructions, from_home]
    if occasion.chat and occasion.chat.standing:
        parts.append(standing.HOME)
    if prompt and woken.beat:
        parts.append(standing.beat_instructions(gated=bool(prompt.gate)))
    elif prompt:
        parts += [briefing.UNATTENDED, briefing.QUIET_ALLOWED if prompt.quiet_allowed else ""]
    if woken.data:
        parts.append(briefing.DATA)
    return "\n\n".join(part for part in parts if part)


def _can_forget(prepared: Preparation) -> bool:
    """A CLI agent's session cannot be wound back, so only a new one can be left behind."""
    return not (isinstance(prepared.backend, CliAgent) and prepared.context)
