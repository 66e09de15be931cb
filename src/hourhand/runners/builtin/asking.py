"""Model requests: metered, capped, streamed, and passed on to a fallback when they fail."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from hourhand.domain.backend import CliAgent, Model
from hourhand.domain.outcome import Estimate, Reason, Usage
from hourhand.domain.turn import OverBudget, Step, Turn
from hourhand.i18n import _, ngettext
from hourhand.runners.builtin.endpoints import Endpoint, Endpoints
from hourhand.runners.builtin.faults import Flood, ModelFault, Stop, explain
from hourhand.runners.builtin.sizes import BYTES_PER_TOKEN, tokens_in, tokens_of
from hourhand.runners.prices import cost_of

MAX_REPLY_BYTES = 1024 * 1024
LIKELY_OUTPUT_TOKENS = 1_000
# The last three are how Gemini, vLLM and DeepSeek give up on a reply.
UNFINISHED = (None, "error", "OTHER", "abort", "insufficient_system_resource")


class Asker:
    """Makes all the requests of one turn."""

    def __init__(self, turn: Turn, endpoints: Endpoints, warn: Callable[[str], None]) -> None:
        assert not isinstance(turn.backend, CliAgent)
        self._turn = turn
        self._endpoints = endpoints
        self._warn = warn
        self._models = list(turn.backend)
        self._requests = 0
        self._tokens = 0

    @property
    def model(self) -> str:
        return self._models[0].name

    async def window(self) -> int | None:
        """How many tokens the chosen model can take in, if that is known."""
        try:
            return (await self._endpoints.get(self._models[0])).client.context_window
        except ModelFault:
            return None

    async def ask(
        self,
        instructions: str,
        messages: Sequence[ai.ModelMessage],
        tools: Sequence[ToolDefinition] = (),
        *,
        aside: bool = False,
    ) -> ai.ModelResponse:
        """An `aside` is not part of the reply, so nobody sees it stream."""
        parameters = ModelRequestParameters(
            function_tools=list(tools),
            instruction_parts=[ai.InstructionPart(instructions)] if instructions else [],
        )
        size = tokens_in(instructions) + sum(map(tokens_of, [*messages, *tools]))
        faults: list[ModelFault] = []
        for index, model in enumerate(self._models):
            if faults:
                self._warn(
                    _("Fell back to {model}. {cause}", model=model.label, cause=faults[-1].message)
                )
            try:
                response = await self._request(model, _Request(messages, parameters, size, aside))
            except ModelFault as fault:
                faults.append(fault)
                continue
            if not aside:
                del self._models[:index]
            return response
        # If any of the faults may pass, the turn is worth another try.
        raise next((fault for fault in faults if fault.reason.passing), faults[0])

    async def _request(self, model: Model, request: "_Request") -> ai.ModelResponse:
        endpoint = await self._endpoints.get(model)
        settings = ModelSettings() if request.aside else self._settings(endpoint)
        await self._reserve(model, request.size)
        witness = self._turn.witness
        room = (self._turn.max_tokens - self._tokens - request.size) * BYTES_PER_TOKEN
        try:
            return await request.send(endpoint, settings, witness.write, min(room, MAX_REPLY_BYTES))
        except Stop as stop:
            if request.said:
                witness.step(Step("assistant", "".join(request.said), failed=True))
            if request.received > room:
                raise self._token_cap() from stop
            raise
        finally:
            usage = request.usage(model)
            self._tokens += usage.tokens
            await witness.spend(model.label, usage)

    def _settings(self, endpoint: Endpoint) -> ModelSettings:
        # Writing to a cache costs extra, so it waits until another request is likely to follow.
        settings = ModelSettings(cache=self._requests > 0 or not self._turn.unattended)
        level, profile = self._turn.thinking, endpoint.client.profile
        if level and (profile.get("supports_thinking") or profile.get("thinking_always_enabled")):
            settings["thinking"] = False if level == "off" else level
        elif level and level != "off":
            self._warn(
                _("{model} has no thinking levels, so it ran without.", model=endpoint.model.label)
            )
        return settings

    async def _reserve(self, model: Model, size: int) -> None:
        if self._requests >= self._turn.max_requests:
            message = ngettext(
                "The run reached its cap of {count} model request. Raise it or narrow the job.",
                "The run reached its cap of {count} model requests. Raise it or narrow the job.",
                self._turn.max_requests,
            )
            raise Stop(Reason.RUN_CAP, message)
        if self._tokens + size >= self._turn.max_tokens:
            raise self._token_cap()
        estimate = Estimate(size, LIKELY_OUTPUT_TOKENS)
        try:
            await self._turn.witness.reserve(
                model.label, replace(estimate, cost=cost_of(model, estimate))
            )
        except OverBudget as error:
            raise Stop(Reason.BUDGET, str(error)) from error
        self._requests += 1

    def _token_cap(self) -> Stop:
        message = _(
            "The run reached its cap of {tokens} tokens. Raise it or narrow the job.",
            tokens=self._turn.max_tokens,
        )
        return Stop(Reason.RUN_CAP, message)


class _Request:
    """One request, which knows what it has used however it ends."""

    def __init__(
        self,
        messages: Sequence[ai.ModelMessage],
        parameters: ModelRequestParameters,
        size: int,
        aside: bool,
    ) -> None:
        self._messages = messages
        self._parameters = parameters
        self._stream: StreamedResponse | None = None
        self._whole = False
        self.size = size
        self.aside = aside
        self.said: list[str] = []
        self.received = 0

    async def send(
        self, endpoint: Endpoint, settings: ModelSettings, write: Callable[[str], None], room: int
    ) -> ai.ModelResponse:
        try:
            async with model_request_stream(
                endpoint.client,
                self._messages,
                model_settings=settings,
                model_request_parameters=self._parameters,
            ) as self._stream:
                async for event in self._stream:
                    self._take(event, write)
                    if self.received > room:
                        raise Flood
                response = self._stream.get()
        # Three SDKs parse whatever an endpoint sends, and raise all sorts when it is malformed.
        except Exception as error:
            raise explain(error, endpoint.model.label, endpoint.key) from error
        # Compatible servers have finish reasons of their own, which pydantic-ai leaves unmapped.
        ending = response.finish_reason or (response.provider_details or {}).get("finish_reason")
        if ending in UNFINISHED:
            message = _(
                "The reply from {model} broke off. Try again later.", model=endpoint.model.label
            )
            raise ModelFault(Reason.MODEL_UNAVAILABLE, message)
        self._whole = True
        return response

    def usage(self, model: Model) -> Usage:
        """What the provider counted, and an estimate of what it had no chance to."""
        usage, cache_writes = Usage(), 0
        if self._stream is not None:
            counted = self._stream.usage
            output = counted.output_tokens
            if estimated := not (self._whole and counted.input_tokens):
                output = max(output, -(-self.received // BYTES_PER_TOKEN))
            fresh = max(0, (counted.input_tokens or self.size) - counted.cache_read_tokens)
            usage = (Estimate if estimated else Usage)(fresh, output, counted.cache_read_tokens)
            cache_writes = counted.cache_write_tokens
        return replace(usage, cost=cost_of(model, usage, cache_writes=cache_writes))

    def _take(self, event: ai.ModelResponseStreamEvent, write: Callable[[str], None]) -> None:
        match event:
            case (
                ai.PartStartEvent(part=ai.TextPart(content=text))
                | ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text))
            ):
                self.received += len(text.encode(errors="replace"))
                if text and not self.aside:
                    self.said.append(text)
                    write(text)
            case (
                ai.PartStartEvent(
                    part=ai.ThinkingPart(content=unseen) | ai.ToolCallPart(args=unseen)
                )
                | ai.PartDeltaEvent(
                    delta=ai.ThinkingPartDelta(content_delta=unseen)
                    | ai.ToolCallPartDelta(args_delta=unseen)
                )
            ):
                self.received += len(str(unseen or "").encode(errors="replace"))
            case ai.PartEndEvent():
                # Counted so that an endless run of empty parts reaches the limit too.
                self.received += isinstance(event.part, ai.ToolCallPart) * 100
