"""Our side of the conversation: what the agent reports, and what it asks permission for."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from acp import RequestError
from acp.schema import AgentMessageChunk, RequestPermissionRequest, ToolCallUpdate, UsageUpdate

from hourhand.domain.backend import CliAgent
from hourhand.domain.outcome import Reason
from hourhand.domain.turn import Step, Turn
from hourhand.i18n import _
from hourhand.runners.cli_agent.calls import READS, Call, grant_needed
from hourhand.runners.cli_agent.faults import Fault, flooded, refusal
from hourhand.runners.cli_agent.launch import mcp_servers

MAX_TEXT = 1024 * 1024
MAX_CALLS = 5000
DETAILS_SECONDS = 1.0


class Listener:
    def __init__(self, turn: Turn) -> None:
        self.stop: Callable[[Fault], None] | None = None
        """Set when the prompt is sent. Until then, updates only replay history."""
        self.warnings: list[str] = []
        self.acted = False
        self.errored = False
        self.refusal: str | None = None
        """Why a call was refused, unless the agent has since got on with its work."""
        self.session_cost: float | None = None
        self._turn = turn
        self._message: list[str] = []
        self._message_id: str | None = None
        self._written = 0
        self._open: dict[str, Call] = {}
        self._finished: set[str] = set()
        self._rounds = 0
        self._refused_round = 0
        self._asking = asyncio.Lock()

    @property
    def message(self) -> str:
        """What the agent has said since its last tool call."""
        return "".join(self._message).strip()

    @property
    def worked(self) -> bool:
        """Whether a model has been heard from, and so has used tokens."""
        return bool(self._written or self._rounds)

    async def handle(self, method: str, params: Any, is_notification: bool) -> Any:
        if method == "session/update" and self.stop:
            self._update(params["update"])
        elif method == "_claude/sdkMessage":
            self._retrying(params["message"])
        elif method == "session/request_permission":
            return {"outcome": await self._answer(RequestPermissionRequest.model_validate(params))}
        elif not is_notification:
            raise RequestError.method_not_found(method)
        return None

    def _update(self, update: dict[str, Any]) -> None:
        match update.get("sessionUpdate"):
            case "agent_message_chunk":
                self._say(AgentMessageChunk.model_validate(update))
            case "tool_call" | "tool_call_update":
                self._track(ToolCallUpdate.model_validate(update))
            case "session_info_update":
                # Codex says a provider's error as if it were the reply, and ends the turn as usual.
                if status := update.get("_meta", {}).get("codex", {}).get("threadStatus"):
                    self.errored = status["type"] == "systemError"
            case "usage_update":
                cost = UsageUpdate.model_validate(update).cost
                # An agent reports 0 for a model whose price it does not know.
                if cost and cost.currency == "USD" and cost.amount > 0:
                    self.session_cost = cost.amount

    def _retrying(self, retry: dict[str, Any]) -> None:
        """Claude Code renews its sign-in after one 401, then resends a refused key for minutes."""
        if retry.get("error_status") == 401 and retry.get("attempt", 0) > 1:
            assert isinstance(self._turn.backend, CliAgent)
            self._fail(refusal(self._turn.backend, RequestError.auth_required()))

    def _say(self, chunk: AgentMessageChunk) -> None:
        if chunk.content.type != "text":
            return
        if chunk.message_id != self._message_id:
            self._end_message()
            self._message_id = chunk.message_id
        text = chunk.content.text.replace("\0", "\ufffd")
        self._written += len(text)
        if self._written > MAX_TEXT:
            self._fail(flooded())
        else:
            self._message.append(text)
            self._turn.witness.write(text)

    def _end_message(self) -> None:
        if said := self.message:
            self._turn.witness.step(Step("assistant", said))
        self._message.clear()

    def _track(self, update: ToolCallUpdate) -> Call:
        if update.tool_call_id in self._finished:
            call = Call(update.tool_call_id)
        else:
            call = self._open.get(update.tool_call_id) or self._begin(update.tool_call_id)
        call.absorb(update)
        if update.status in ("completed", "failed") and call.id in self._open:
            del self._open[call.id]
            self._finished.add(call.id)
            self.acted |= not call.refused and call.acts
            if update.status == "completed" and self._rounds > self._refused_round:
                self.refusal = None
            self._turn.witness.step(call.step(update.status == "failed"))
        return call

    def _begin(self, identifier: str) -> Call:
        self._end_message()
        # Agents do not report their model requests, but each round of calls took one.
        self._rounds += not self._open
        if self._rounds > self._turn.max_requests:
            message = _(
                "The agent was stopped after {count} rounds of tool calls.",
                count=self._turn.max_requests,
            )
            self._fail(Fault(Reason.RUN_CAP, message))
        if len(self._open) + len(self._finished) >= MAX_CALLS:
            self._fail(flooded())
        call = self._open[identifier] = Call(identifier)
        return call

    def _fail(self, fault: Fault) -> None:
        if self.stop:
            self.stop(fault)

    async def _answer(self, request: RequestPermissionRequest) -> dict[str, str]:
        call = self._track(request.tool_call)
        if call.kind in READS and not call.paths:
            # opencode can ask before the update that names the file.
            with suppress(TimeoutError):
                await asyncio.wait_for(call.begun.wait(), DETAILS_SECONDS)
        async with self._asking:
            objection = await self._objection(call)
        if objection:
            self.refusal, self._refused_round = objection, self._rounds
            call.refused, call.result = True, objection
            self.warnings.append(objection)
            # Not every agent reports the end of a call that it was refused.
            self._track(ToolCallUpdate(tool_call_id=call.id, status="failed"))
        else:
            self.acted |= call.acts
        # Never "always": the agent would remember it beyond this task's grants.
        wanted = "reject_once" if objection else "allow_once"
        for option in request.options:
            if option.kind == wanted:
                return {"outcome": "selected", "optionId": option.option_id}
        return {"outcome": "cancelled"}

    async def _objection(self, call: Call) -> str | None:
        workplace = self._turn.workplace
        servers = [server.name for server in mcp_servers(self._turn)]
        grant = await asyncio.to_thread(grant_needed, call, workplace, servers)
        # A command could do whatever another tool can.
        if grant is None or workplace.grants & {grant, "host"}:
            return None
        action = (
            call.title[:200]
            if call.kind == "execute"
            else " ".join([call.tool, *sorted(call.paths)])[:200]
        )
        if grant not in workplace.askable:
            return _(
                "“{action}” was refused, because it needs the {grant} grant.",
                action=action,
                grant=grant,
            )
        if await self._turn.witness.approve(call.tool, call.detail):
            return None
        return _("“{action}” was not approved.", action=action)
