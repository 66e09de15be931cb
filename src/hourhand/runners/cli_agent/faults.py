"""Why a CLI agent's turn failed."""

import json
import re

from acp import RequestError

from hourhand.domain.backend import CliAgent
from hourhand.domain.outcome import Reason
from hourhand.i18n import _
from hourhand.runners.cli_agent.presets import preset_for

MAX_DETAIL = 2000
REASON_BY_CODE = {
    RequestError.auth_required().code: Reason.AGENT_SIGNED_OUT,
    RequestError.quota_exceeded().code: Reason.MODEL_RATE_LIMITED,
    RequestError.overloaded().code: Reason.MODEL_UNAVAILABLE,
}
# Most agents pass a provider's refusal on as an internal error, with only its words to go by.
# The first match wins, and a rate limit often names the key that reached it.
REASON_BY_WORDS = {
    r"\b429\b|rate.?limit|too many requests": Reason.MODEL_RATE_LIMITED,
    r"\b401\b|unauthori[sz]ed|authenticat|api.key|credential|not (logged|signed) in"
    r"|(invalid|expired|revoked) (access |bearer )?token\b|token (is |has )?(invalid|expired)": (
        Reason.AGENT_SIGNED_OUT
    ),
    r"\b(50[0234]|529)\b|overloaded|(unable to|cannot) connect|fetch failed|getaddrinfo"
    r"|\bE(CONNREFUSED|CONNRESET|TIMEDOUT)\b": Reason.MODEL_UNAVAILABLE,
}


class Fault(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def refusal(agent: CliAgent, error: RequestError) -> Fault:
    """An error that the agent answered a request with."""
    data = json.dumps(error.data, ensure_ascii=False) if error.data else ""
    detail = f"{error} {data}".strip()[:MAX_DETAIL]
    worded = (
        reason
        for words, reason in REASON_BY_WORDS.items()
        if re.search(words, detail, re.IGNORECASE)
    )
    reason = REASON_BY_CODE.get(error.code) or next(worded, Reason.MODEL_REJECTED)
    if reason is not Reason.AGENT_SIGNED_OUT:
        message = _("{agent} reported an error: {detail}", agent=agent.name, detail=detail)
        return Fault(reason, message)
    preset = preset_for(agent)
    signed_out = _("{agent} is not signed in.", agent=agent.name)
    return Fault(reason, f"{signed_out} {preset.sign_in_hint if preset else ''}\n{detail}")


def flooded() -> Fault:
    return Fault(Reason.AGENT_CRASHED, _("The agent flooded its output, and was stopped."))
