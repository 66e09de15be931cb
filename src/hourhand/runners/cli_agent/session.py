"""Opening an agent's session, new or resumed, with the right model, mode and thinking level."""

from typing import Any, get_args

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection
from acp.schema import (
    AgentCapabilities,
    NewSessionResponse,
    SessionConfigOptionSelect,
    SessionModeState,
)

from hourhand.domain.backend import CliAgent, Thinking
from hourhand.domain.outcome import Reason
from hourhand.i18n import _
from hourhand.runners.cli_agent.faults import Fault, refusal
from hourhand.runners.cli_agent.launch import Launch
from hourhand.runners.cli_agent.presets import preset_for

ASKING_MODES = ("default", "ask", "read-only")


class Session:
    def __init__(
        self, connection: Connection, agent: CliAgent, launch: Launch, warnings: list[str]
    ) -> None:
        self.id = ""
        self.resumed = False
        self._connection = connection
        self._agent = agent
        self._launch = launch
        self._warnings = warnings
        self._state: dict[str, Any] = {}

    async def open(self, earlier: str | None, thinking: Thinking | None) -> None:
        hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}}
        answer = await self._connection.send_request("initialize", hello)
        able = AgentCapabilities.model_validate((answer or {}).get("agentCapabilities") or {})
        parameters = self._parameters(able)
        self.resumed = earlier is not None and await self._resume(able, earlier, parameters)
        if not self.resumed:
            self._state = await self._connection.send_request("session/new", parameters)
            self.id = NewSessionResponse.model_validate(self._state).session_id
        # An agent forgets these with its process, and the model decides what else is offered.
        if self._agent.model:
            await self._choose_model(self._agent.model)
        else:
            self._require_provider()
        await self._choose_mode()
        if thinking:
            await self._choose_thinking(thinking)

    async def request(self, method: str, **parameters: Any) -> Any:
        return await self._connection.send_request(method, {"sessionId": self.id, **parameters})

    async def cancel(self) -> None:
        await self._connection.send_notification("session/cancel", {"sessionId": self.id})

    def _parameters(self, able: AgentCapabilities) -> dict[str, Any]:
        servers = []
        for server in self._launch.session["mcpServers"]:
            if "url" in server and not (able.mcp_capabilities and able.mcp_capabilities.http):
                self._warnings.append(
                    _(
                        "The agent cannot use MCP over HTTP, so it lacks the tools of {server}.",
                        server=server["name"],
                    )
                )
            else:
                servers.append(server)
        return {**self._launch.session, "mcpServers": servers}

    async def _resume(
        self, able: AgentCapabilities, earlier: str, parameters: dict[str, Any]
    ) -> bool:
        # Loading replays the whole history, so resuming is better where it exists.
        resumes = able.session_capabilities and able.session_capabilities.resume is not None
        if resumes or able.load_session:
            method = "session/resume" if resumes else "session/load"
            try:
                answer = await self._connection.send_request(
                    method, {**parameters, "sessionId": earlier}
                )
            except RequestError as error:
                reason = refusal(self._agent, error).reason
                if reason.passing or reason is Reason.AGENT_SIGNED_OUT:
                    raise
            else:
                self.id, self._state = earlier, answer or {}
                return True
        self._warnings.append(
            _("The agent could not resume its session, so it began without the earlier messages.")
        )
        return False

    async def _choose_model(self, model: str) -> None:
        option = self._option("model")
        try:
            if option:
                await self._set(option, model)
            else:
                await self.request("session/set_model", modelId=model)
        except RequestError as error:
            message = _(
                "{agent} did not accept the model {model}: {cause}",
                agent=self._agent.name,
                model=model,
                cause=error,
            )
            offered = ", ".join(_values(option)[:30]) if option else ""
            choices = _("It offers: {models}", models=offered) if offered else ""
            raise Fault(Reason.NO_MODEL, f"{message}\n{choices}".rstrip()) from error

    def _require_provider(self) -> None:
        """A prompt must not go to a service that nobody chose."""
        preset, option = preset_for(self._agent), self._option("model")
        if not (preset and preset.own_models and option):
            return
        if all(model.startswith(preset.own_models) for model in _values(option)):
            message = _(
                "{agent} has no provider but its own hosted service. Sign in to one with "
                "`{command}`, or set the agent's model to {model} to use that service.",
                agent=self._agent.name,
                command=preset.sign_in,
                model=option.current_value,
            )
            raise Fault(Reason.NO_MODEL, message)

    async def _choose_mode(self) -> None:
        option = self._option("mode")
        offered = _values(option) if option else []
        if not option and (modes := self._state.get("modes")):
            offered = [mode.id for mode in SessionModeState.model_validate(modes).available_modes]
        wanted = [self._launch.mode] if self._launch.mode else ASKING_MODES
        mode = next((each for each in wanted if each in offered), None)
        if mode and option:
            await self._set(option, mode)
        elif mode:
            await self.request("session/set_mode", modeId=mode)
        elif self._launch.mode:
            message = _(
                "{agent} has no {mode} mode, so it might act without asking. Update it.",
                agent=self._agent.name,
                mode=self._launch.mode,
            )
            raise Fault(Reason.SETUP, message)

    async def _choose_thinking(self, thinking: Thinking) -> None:
        """The nearest level that the agent offers."""
        option, levels = self._option("thought_level"), get_args(Thinking)
        named = {
            "off" if each == "none" else each: each for each in (_values(option) if option else ())
        }
        offered = [level for level in levels if level in named]
        if not option or not offered:
            self._warnings.append(_("The agent has no thinking levels for this model."))
            return
        nearest = min(offered, key=lambda level: abs(levels.index(level) - levels.index(thinking)))
        await self._set(option, named[nearest])

    def _option(self, category: str) -> SessionConfigOptionSelect | None:
        for option in self._state.get("configOptions") or ():
            if (option.get("category"), option.get("type")) == (category, "select"):
                return SessionConfigOptionSelect.model_validate(option)
        return None

    async def _set(self, option: SessionConfigOptionSelect, value: str) -> None:
        changed = await self.request("session/set_config_option", configId=option.id, value=value)
        self._state |= changed or {}


def _values(option: SessionConfigOptionSelect) -> list[str]:
    return [each.value for entry in option.options for each in getattr(entry, "options", [entry])]
