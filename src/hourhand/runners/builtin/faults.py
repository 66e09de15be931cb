"""Why a turn stopped, as a typed reason and a sentence that says what to do."""

import math
import re
from collections.abc import Iterator

import httpx2
from pydantic_ai import exceptions as sdk

from hourhand.domain.masking import MASK, Mask
from hourhand.domain.outcome import Reason
from hourhand.i18n import _
from hourhand.network import PrivateAddress

MAX_DETAIL = 400
_KEY_LIKE = re.compile(r"\b(sk-|AIza)[\w*.-]{6,}|(?<=://)[^/\s@]+(?=@)")


class Stop(Exception):
    """Ends the turn as a failure."""

    def __init__(self, reason: Reason, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.retry_after = retry_after


class ModelFault(Stop):
    """This model did not answer, though another might."""


class Overflow(ModelFault):
    """The request was more than the model can take in."""


class Flood(Exception):
    """A response has passed the size of any real reply."""


def explain(error: Exception, model: str, key: str) -> Stop:
    """Word whatever a model request raised."""
    for cause in _causes(error):
        if isinstance(cause, PrivateAddress):
            return ModelFault(Reason.MODEL_REJECTED, cause.message)
        response = getattr(cause, "response", None)
        if isinstance(response, httpx2.Response) and response.is_redirect:
            message = _("The URL of {model} redirects. Save its final URL instead.", model=model)
            return ModelFault(Reason.MODEL_REJECTED, message)
        if isinstance(cause, Flood):
            return Stop(
                Reason.CUT_OFF, _("{model} did not stop writing, so it was cut off.", model=model)
            )
    said = {"model": model, "detail": _detail(error, key)}
    code = getattr(error, "provider_error_code", None)
    if isinstance(error, sdk.ContentFilterError) or code in ("content_filter", "invalid_prompt"):
        return filtered(model)
    return _refusal(error, said) or _outage(error, said)


def filtered(model: str) -> Stop:
    message = _("The content filter of {model} stopped the reply. Reword the prompt.", model=model)
    return Stop(Reason.MODEL_REJECTED, message)


def _refusal(error: Exception, said: dict[str, str]) -> ModelFault | None:
    """Faults that waiting will not clear."""
    if isinstance(error, sdk.ModelAuthenticationError):
        message = _("The key for {model} was refused. Save a valid one. ({detail})", **said)
        return ModelFault(Reason.MODEL_AUTH, message)
    if isinstance(error, sdk.ModelQuotaExceededError):
        message = _(
            "The quota or credit for {model} is used up. Check the provider's billing. ({detail})",
            **said,
        )
        return ModelFault(Reason.MODEL_REJECTED, message)
    if isinstance(error, sdk.ModelNotFoundError):
        message = _(
            "{model} was not found. Check the model's name and URL; most local servers need "
            "openai-chat: and a URL that ends in /v1. ({detail})",
            **said,
        )
        return ModelFault(Reason.MODEL_REJECTED, message)
    if _overflowed(error):
        message = _(
            "The request is too long for {model}. Shorten the prompt or choose a model with a "
            "larger context. ({detail})",
            **said,
        )
        return Overflow(Reason.MODEL_REJECTED, message)
    return None


def _outage(error: Exception, said: dict[str, str]) -> ModelFault:
    wait = getattr(error, "retry_after", None)
    wait = wait if wait is not None and math.isfinite(wait) else None
    if isinstance(error, sdk.ModelRateLimitError):
        message = _("{model} is limiting requests. Try again later. ({detail})", **said)
        return ModelFault(Reason.MODEL_RATE_LIMITED, message, wait)
    if isinstance(error, sdk.ModelConnectionError | httpx2.TransportError):
        message = _(
            "The connection to {model} failed. Check that it is running and that its URL is "
            "right. ({detail})",
            **said,
        )
        return ModelFault(Reason.MODEL_UNAVAILABLE, message, wait)
    if isinstance(error, sdk.ModelEmptyResponseError):
        message = _(
            "The answer from {model} was not a model's. Check its URL; most local servers need "
            "one that ends in /v1. ({detail})",
            **said,
        )
        return ModelFault(Reason.MODEL_UNAVAILABLE, message, wait)
    if _passing(error):
        message = _("{model} is not available. Try again later. ({detail})", **said)
        return ModelFault(Reason.MODEL_UNAVAILABLE, message, wait)
    message = _(
        "{model} could not handle the request. Check its URL and settings. ({detail})", **said
    )
    return ModelFault(Reason.MODEL_REJECTED, message)


def _passing(error: Exception) -> bool:
    if isinstance(error, sdk.ModelRequestRejectedError | sdk.ModelInvalidResponseError):
        return False
    if isinstance(error, sdk.ModelHTTPError):
        return error.status_code >= 500 or error.in_stream
    return isinstance(error, sdk.ModelAPIError)


def _overflowed(error: Exception) -> bool:
    # OpenAI words a request that is larger than a whole minute's allowance as a rate limit.
    return (
        isinstance(error, sdk.ModelContextWindowExceededError)
        or getattr(error, "provider_error_type", None) == "exceed_context_size_error"  # llama.cpp
        or getattr(error, "status_code", None) == 413
        or (isinstance(error, sdk.ModelRateLimitError) and "Request too large" in str(error))
    )


def _detail(error: Exception, key: str) -> str:
    """The provider's own words, which may quote the key."""
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    text = str(body or error)
    if isinstance(error, sdk.ModelHTTPError):
        text = f"HTTP {error.status_code}: {body}" if body else f"HTTP {error.status_code}"
    elif isinstance(error, sdk.ModelConnectionError):
        # The SDKs say only "Connection error", whether it was the name, the port or TLS.
        text = [text, *filter(None, map(str, _causes(error)))][-1]
    mask = Mask()
    mask.add([key])
    hidden = _KEY_LIKE.sub(MASK, mask(text)[: MAX_DETAIL * 10])
    return " ".join(hidden.split())[:MAX_DETAIL] or type(error).__name__


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__
