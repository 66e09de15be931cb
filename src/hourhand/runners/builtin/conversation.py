"""One turn: ask the model, answer its tool calls, and go round until it replies."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import messages as ai

from hourhand.domain.outcome import Outcome, Reason, Status, succeeded
from hourhand.domain.retry import RUN_WAITS
from hourhand.domain.tool import Tool
from hourhand.domain.turn import Reply, Step, Turn
from hourhand.i18n import _
from hourhand.runners.builtin import context
from hourhand.runners.builtin.asking import Asker
from hourhand.runners.builtin.calls import Calls
from hourhand.runners.builtin.endpoints import Endpoints
from hourhand.runners.builtin.faults import ModelFault, Overflow, Stop, filtered
from hourhand.runners.builtin.sizes import BYTES_PER_TOKEN, clip, tokens_of

MAX_REFUSED_ROUNDS = 3
MAX_WARNINGS = 20
MAX_WORK_TOKENS = 100_000
SHORTENED_ANSWER_BYTES = 500


class Conversation:
    def __init__(
        self,
        turn: Turn,
        tools: Sequence[Tool[Any]],
        endpoints: Endpoints,
        sleep: Callable[[float], Awaitable[None]],
    ) -> None:
        self._turn = turn
        self._sleep = sleep
        self._warnings: dict[str, None] = {}
        self._asker = Asker(turn, endpoints, self._warn)
        self._calls = Calls(turn, tools, self._warn)
        self._context = self._restore(turn.context)
        self._folded = False
        self._work: list[ai.ModelMessage] = []
        self._reply = ""

    async def run(self) -> Reply:
        try:
            await self._converse()
            outcome = succeeded(self._reply)
        except Stop as stop:
            outcome = Outcome(
                Status.FAILED, stop.reason, self._reply, stop.message, retry_after=stop.retry_after
            )
        outcome = replace(outcome, acted=self._calls.acted, warnings=tuple(self._warnings))
        return Reply(outcome, self._remember(outcome))

    async def _converse(self) -> None:
        window = await self._asker.window() or 2 * MAX_WORK_TOKENS
        limit = min(context.MAX_TOKENS, window // 4)
        if (fullness := self._context.fullness(limit)) >= 1:
            await self._fold(limit, must=fullness >= 2)
        while True:
            response = await self._ask()
            text = clip(response.text or "", 2**21).strip()
            if not response.tool_calls or response.finish_reason in ("length", "content_filter"):
                self._reply = text
                return self._judge(response)
            if text:
                self._turn.witness.step(Step("assistant", text))
            self._work += response, ai.ModelRequest(await self._calls.answer(response.tool_calls))
            if len(self._calls.refused) >= MAX_REFUSED_ROUNDS:
                raise self._refusal()
            if sum(map(tokens_of, self._work)) > min(MAX_WORK_TOKENS, window // 2):
                self._shorten_answers()

    async def _ask(self) -> ai.ModelResponse:
        """Once a tool has acted the turn cannot start again, so passing faults are waited out."""
        waits = list(RUN_WAITS)
        prompt = ai.ModelRequest([ai.UserPromptPart(self._turn.prompt)])
        while True:
            messages = [*self._context.messages(), prompt, *self._work]
            try:
                return await self._asker.ask(
                    self._turn.instructions, messages, self._calls.definitions
                )
            except Overflow:
                if self._context.turns:
                    await self._fold(sum(map(tokens_of, self._context.messages())), must=True)
                elif not self._shorten_answers():
                    raise
            except ModelFault as fault:
                if not (fault.reason.passing and self._calls.acted and waits):
                    raise
                await self._sleep(max(waits.pop(0), fault.retry_after or 0))

    def _judge(self, response: ai.ModelResponse) -> None:
        model = self._asker.model
        if response.finish_reason == "content_filter":
            raise filtered(model)
        if response.finish_reason == "length":
            message = _(
                "The reply reached the length limit of {model} and was cut off. Ask for less.",
                model=model,
            )
            raise Stop(Reason.CUT_OFF, message)
        # In a live chat the person reads the reply, and may be the one who said no.
        if self._calls.refused and (self._turn.unattended or not self._reply):
            raise self._refusal()
        if not self._reply:
            message = _(
                "{model} gave an empty reply. Try again, or choose another model.", model=model
            )
            raise Stop(Reason.EMPTY_REPLY, message)

    def _refusal(self) -> Stop:
        message = _(
            "The agent stopped after its call to {tool} was refused. "
            "Grant what the job needs, or change the prompt.",
            tool=self._calls.refused[-1],
        )
        return Stop(Reason.TOOL_REFUSED, message)

    async def _fold(self, limit: int, *, must: bool) -> None:
        """If no summary can be had, a later turn tries again, unless there `must` be room now."""
        count = max(1, self._context.split(limit))
        transcript = clip(self._context.transcript(count), 2 * limit * BYTES_PER_TOKEN)
        summary = await self._summarise(transcript)
        if not summary and not must:
            return
        if not summary:
            self._warn(_("Older turns could not be summarised, so the model has only excerpts."))
        self._context.fold(count, summary or clip(transcript, limit // 2))
        # Excerpts are kept only with a finished turn: in an outage nothing need be given up.
        self._folded = bool(summary)

    async def _summarise(self, transcript: str) -> str:
        request = ai.ModelRequest([ai.UserPromptPart(transcript)])
        try:
            response = await self._asker.ask(context.SUMMARISE, [request], aside=True)
        except Stop as stop:
            if stop.reason in (Reason.BUDGET, Reason.RUN_CAP):
                raise
            return ""
        return "" if response.finish_reason == "content_filter" else (response.text or "").strip()

    def _shorten_answers(self) -> bool:
        """Cut down the tool answers that the model has already read. False if none was long."""
        long = [
            part
            for message in self._work[:-1]
            for part in message.parts
            if isinstance(part, ai.ToolReturnPart)
            and len(str(part.content)) > 2 * SHORTENED_ANSWER_BYTES
        ]
        for part in long:
            part.content = clip(str(part.content), SHORTENED_ANSWER_BYTES)
        return bool(long)

    def _restore(self, stored: str | None) -> context.Context:
        if stored:
            try:
                return context.Context.model_validate_json(stored)
            except ValidationError:
                self._warn(_("The model could not be given this chat's earlier turns."))
        return context.Context(turns=[])

    def _remember(self, outcome: Outcome) -> str | None:
        """A turn that left no mark is left out, so that a retry does not repeat its prompt."""
        if self._reply or self._calls.acted:
            reply = self._reply or f"[This turn failed: {outcome.reason}.]"
            self._context.add(self._turn.prompt, self._work, reply)
        elif not self._folded:
            return None
        return self._context.model_dump_json(exclude_defaults=True)

    def _warn(self, warning: str) -> None:
        if len(self._warnings) < MAX_WARNINGS:
            self._warnings[warning] = None
