"""One turn of a CLI agent, from starting its process to the outcome."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import replace
from typing import Any

from acp import RequestError
from acp.schema import PromptResponse
from pydantic import BaseModel, Field, ValidationError

from hourhand.domain.backend import CliAgent
from hourhand.domain.outcome import Estimate, Outcome, Reason, Usage, failed, skipped, succeeded
from hourhand.domain.turn import OverBudget, Reply, Turn
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.runners.cli_agent.faults import MAX_DETAIL, Fault, refusal
from hourhand.runners.cli_agent.launch import Launch, prepare
from hourhand.runners.cli_agent.link import Link, connect
from hourhand.runners.cli_agent.listener import Listener
from hourhand.runners.cli_agent.session import Session
from hourhand.runners.process import Launcher

START_SECONDS = 120.0
CANCEL_SECONDS = 2.0
# An agent summarises old turns, and the instructions with them.
TURNS_BETWEEN_INSTRUCTIONS = 10
# Roughly what a coding agent's own prompt and tools add to its first request.
OVERHEAD = Estimate(input_tokens=20_000, output_tokens=1000)


class Context(BaseModel):
    agent: str
    session: str
    cost: float = 0
    """The session's cost so far, as the agent last reported it."""
    instructions: str = ""
    """A digest of those last sent."""
    turns: int = 0


class Counts(BaseModel):
    """A turn's tokens, which agents report outside the stable protocol."""

    total: int = Field(0, alias="totalTokens", ge=0)
    output: int | None = Field(None, alias="outputTokens", ge=0)
    cached: int | None = Field(None, alias="cachedReadTokens", ge=0)

    def usage(self, cost: float | None) -> Usage:
        # Agents differ on whether `inputTokens` includes cache reads, but agree on the total.
        output, cached = self.output or 0, self.cached or 0
        return Usage(max(self.total - output - cached, 0), output, cached, cost)


async def run_turn(launcher: Launcher, turn: Turn) -> Reply:
    assert isinstance(turn.backend, CliAgent)
    return await AgentTurn(turn, turn.backend).run(launcher)


class AgentTurn:
    def __init__(self, turn: Turn, agent: CliAgent) -> None:
        self._turn = turn
        self._agent = agent
        self._model = f"{agent.name}:{agent.model}" if agent.model else agent.name
        self._listener = Listener(turn)
        self._context: Context | None = None
        self._estimate = OVERHEAD

    async def run(self, launcher: Launcher) -> Reply:
        try:
            outcome = await self._converse(launcher)
        except OverBudget as error:
            outcome = skipped(Reason.BUDGET, str(error))
        except RequestError as error:
            fault = refusal(self._agent, error)
            outcome = failed(fault.reason, str(fault))
        except Fault as fault:
            outcome = failed(fault.reason, str(fault))
        except Invalid as error:
            outcome = failed(Reason.SETUP, error.message)
        except ValidationError as error:
            message = _("The agent's answer does not follow the protocol: {cause}", cause=error)
            outcome = failed(Reason.AGENT_CRASHED, message[:MAX_DETAIL])
        heard = self._listener
        warnings = tuple(dict.fromkeys(heard.warnings))
        outcome = replace(outcome, output=heard.message, acted=heard.acted, warnings=warnings)
        return Reply(outcome, self._context.model_dump_json() if self._context else None)

    async def _converse(self, launcher: Launcher) -> Outcome:
        turn, listener = self._turn, self._listener
        launch = await asyncio.to_thread(prepare, self._agent, turn)
        size = len(launch.instructions + turn.prompt) // 4
        self._estimate = replace(OVERHEAD, input_tokens=OVERHEAD.input_tokens + size)
        await turn.witness.reserve(self._model, self._estimate)
        async with connect(launcher, launch.command, listener.handle) as (connection, link):
            session = Session(connection, self._agent, launch, listener.warnings)
            context = await self._open(session, link)
            listener.stop = link.fail
            answer = await self._prompt(session, context, launch)
        return self._verdict(PromptResponse.model_validate(answer).stop_reason)

    async def _open(self, session: Session, link: Link) -> Context:
        earlier = None
        # The chat's previous turn may have been another backend's.
        with suppress(ValidationError):
            saved = Context.model_validate_json(self._turn.context or "")
            earlier = saved if saved.agent == self._agent.name else None
        try:
            async with asyncio.timeout(START_SECONDS):
                await session.open(earlier.session if earlier else None, self._turn.thinking)
        except TimeoutError:
            message = _(
                "The agent was not ready after {seconds} s. Run it once in a terminal to see"
                " what it is waiting for.",
                seconds=f"{START_SECONDS:g}",
            )
            detail = link.diagnostics.finish()
            raise Fault(Reason.AGENT_CRASHED, f"{message}\n{detail}".rstrip()) from None
        if earlier and session.resumed:
            return earlier
        return Context(agent=self._agent.name, session=session.id)

    async def _prompt(self, session: Session, context: Context, launch: Launch) -> Any:
        digest = hashlib.sha256(launch.instructions.encode()).hexdigest()[:16]
        due = digest != context.instructions or context.turns % TURNS_BETWEEN_INSTRUCTIONS == 0
        texts = [self._turn.prompt]
        if launch.instructions and due:
            texts.insert(0, f"<instructions>\n{launch.instructions}\n</instructions>\n\n")
        blocks = [{"type": "text", "text": text} for text in texts]
        self._context, answer = context, None
        asked = asyncio.create_task(session.request("session/prompt", prompt=blocks))
        try:
            answer = await asyncio.shield(asked)
            context.instructions, context.turns = digest, context.turns + 1
        except asyncio.CancelledError:
            # Told to stop, an agent saves its session and says what the turn used.
            with suppress(TimeoutError, ConnectionError, RequestError):
                async with asyncio.timeout(CANCEL_SECONDS):
                    await session.cancel()
                    answer = await asked
            with suppress(ValidationError):
                await self._spend(context, answer)
            raise
        except (RequestError, ConnectionError):
            await self._spend(context, None)
            raise
        finally:
            asked.cancel()
        await self._spend(context, answer)
        return answer

    async def _spend(self, context: Context, answer: Any) -> None:
        cost = total = self._listener.session_cost
        if total is not None:
            cost = total - context.cost if total >= context.cost else total
            context.cost = total
        counts = Counts.model_validate((answer or {}).get("usage") or {})
        # Without an estimate, a task that always times out would never reach its budget.
        unreported = self._listener.worked and not counts.total
        usage = replace(self._estimate, cost=cost) if unreported else counts.usage(cost)
        await self._turn.witness.spend(self._model, usage)

    def _verdict(self, stop_reason: str) -> Outcome:
        heard = self._listener
        if heard.errored:
            raise RequestError(RequestError.internal_error().code, heard.message)
        replied = heard.message and stop_reason != "cancelled"
        if heard.refusal and (self._turn.unattended or not replied):
            return failed(Reason.TOOL_REFUSED, heard.refusal)
        if stop_reason == "refusal":
            return failed(Reason.MODEL_REJECTED, _("The model declined to answer."))
        if stop_reason != "end_turn":
            cause = _("The agent stopped before it had finished ({cause}).", cause=stop_reason)
            return failed(Reason.CUT_OFF, cause)
        if not heard.message:
            return failed(Reason.EMPTY_REPLY, _("The agent finished without a reply."))
        return succeeded(heard.message)
