"""What came of a run's work, as a runner reports it."""

from dataclasses import dataclass, field
from enum import StrEnum


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    @property
    def final(self) -> bool:
        return self not in (Status.QUEUED, Status.RUNNING)

    @property
    def wrong(self) -> bool:
        """Whether it counts as an error, which the owner is told of."""
        return self in (Status.FAILED, Status.INTERRUPTED)


class Reason(StrEnum):
    """Why a run did not succeed."""

    # Skipped
    MISSED = "missed"
    OVERLAP = "overlap"
    GATE = "gate"
    UPSTREAM = "upstream"
    BUDGET = "budget"
    SETTLED = "settled"
    IDLE = "idle"
    AGENT_STOPPED = "agent_stopped"
    # Failed
    EXIT_CODE = "exit_code"
    TIMEOUT = "timeout"
    GATE_FAILED = "gate_failed"
    NO_SANDBOX = "no_sandbox"
    NO_MODEL = "no_model"
    MODEL_AUTH = "model_auth"
    MODEL_REJECTED = "model_rejected"
    MODEL_RATE_LIMITED = "model_rate_limited"
    MODEL_UNAVAILABLE = "model_unavailable"
    EMPTY_REPLY = "empty_reply"
    CUT_OFF = "cut_off"
    RUN_CAP = "run_cap"
    TOOL_REFUSED = "tool_refused"
    REPORTED = "reported"
    AGENT_MISSING = "agent_missing"
    AGENT_SIGNED_OUT = "agent_signed_out"
    AGENT_CRASHED = "agent_crashed"
    SETUP = "setup"
    INTERNAL = "internal"
    # Cancelled or interrupted
    CANCELLED = "cancelled"
    SHUTDOWN = "shutdown"
    CRASH = "crash"

    @property
    def passing(self) -> bool:
        """Whether the fault lies with a provider and is likely to clear by itself."""
        return self in (Reason.MODEL_RATE_LIMITED, Reason.MODEL_UNAVAILABLE)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens and US dollars. `input_tokens` leaves out cache reads; no cost means unknown."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cost: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Estimate(Usage):
    """Usage that nobody reported."""


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    reason: Reason | None = None
    output: str = ""
    error: str | None = None
    quiet: bool = False
    exit_code: int | None = None
    retry_after: float | None = None
    """Seconds that a provider asked us to wait."""
    acted: bool = False
    """A tool changed something, so running the prompt again might do it twice."""
    warnings: tuple[str, ...] = field(default=())
    """Refused tools and fallbacks taken, to show on the run."""


def succeeded(output: str, *, quiet: bool = False) -> Outcome:
    return Outcome(Status.SUCCEEDED, output=output, quiet=quiet)


def failed(reason: Reason, error: str) -> Outcome:
    return Outcome(Status.FAILED, reason, error=error)


def skipped(reason: Reason, detail: str | None = None) -> Outcome:
    return Outcome(Status.SKIPPED, reason, error=detail)
