"""Carries out a model's tool calls, and keeps track of what they changed or were refused."""

import asyncio
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from pydantic import BaseModel
from pydantic_ai.messages import ToolCallPart, ToolReturnPart
from pydantic_ai.tools import GenerateToolJsonSchema, ToolDefinition

from hourhand.domain.tool import Tool
from hourhand.domain.turn import Step, Turn
from hourhand.errors import Forbidden, HourhandError, Invalid
from hourhand.i18n import _
from hourhand.runners.builtin.sizes import clip

MAX_ANSWER_BYTES = 64_000
MAX_ROUND_BYTES = 256_000


class Calls:
    def __init__(
        self, turn: Turn, granted: Sequence[Tool[Any]], warn: Callable[[str], None]
    ) -> None:
        self._tools = {tool.name: tool for tool in (*granted, *turn.tools)}
        self._own = {tool.name for tool in turn.tools}
        self._witness = turn.witness
        self._warn = warn
        self.definitions = [_definition(tool) for tool in self._tools.values()]
        self.acted = False
        self.refused: list[str] = []
        """A tool for each round that met a refusal since the agent last got on with its work."""

    async def answer(self, calls: Sequence[ToolCallPart]) -> list[ToolReturnPart]:
        """In the order given, since a later call may depend on an earlier one."""
        answers, room = [], MAX_ROUND_BYTES
        for call in calls:
            answers.append(await self._answer(call) if room > 0 else _put_off(call))
            room -= len(str(answers[-1].content).encode())
        if refusal := next((each for each in answers if each.outcome == "denied"), None):
            self.refused.append(refusal.tool_name)
        elif any(each.outcome == "success" for each in answers):
            self.refused.clear()
        return answers

    async def _answer(self, call: ToolCallPart) -> ToolReturnPart:
        name = clip(call.tool_name, 100)
        answer = ToolReturnPart(name, "", call.tool_call_id)
        arguments = clip(call.args_as_json_str(), MAX_ANSWER_BYTES)
        try:
            text = await self._call(call)
        except asyncio.CancelledError:
            text = _("The run ended before this call did.")
            self._witness.step(Step("tool", text, name, arguments, failed=True))
            raise
        except HourhandError as error:
            text, answer.outcome = str(error), "failed"
            # Hourhand's own tools say no for reasons of their own, which are answers.
            if isinstance(error, Forbidden) and name not in self._own:
                answer.outcome = "denied"
                self._warn(_("A call to the tool {tool} was refused.", tool=name))
        answer.content = text = clip(text, MAX_ANSWER_BYTES) or "(no output)"
        self._witness.step(Step("tool", text, name, arguments, failed=answer.outcome != "success"))
        return answer

    async def _call(self, call: ToolCallPart) -> str:
        tool = self._tools.get(call.tool_name)
        if tool is None:
            offered = ", ".join(self._tools) or "none"
            raise Forbidden(f"That tool is not granted. Your tools: {offered}.")
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError) as error:
            example = f"A correct call: {tool.name}({tool.example})"
            raise Invalid(f"The arguments are not a JSON object.\n{example}") from error
        before, self.acted = self.acted, self.acted or not tool.read_only
        try:
            return await tool.call(arguments)
        except (Invalid, Forbidden):
            self.acted = before
            raise


def _put_off(call: ToolCallPart) -> ToolReturnPart:
    text = "Not run: the earlier answers fill this round. Call it again."
    return ToolReturnPart(call.tool_name, text, call.tool_call_id, outcome="failed")


def _definition(tool: Tool[Any]) -> ToolDefinition:
    arguments: type = tool.arguments
    return ToolDefinition(
        name=tool.name,
        description=tool.description,
        parameters_json_schema=_schema(arguments),
        strict=False,
    )


@lru_cache(maxsize=256)
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema(schema_generator=GenerateToolJsonSchema)
