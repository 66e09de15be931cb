"""Errors in the shapes that hosted providers give them, and what a run then says."""

import json

import pytest

from hourhand.domain.backend import Model
from hourhand.domain.outcome import Reason
from tests.support.model import event_text
from tests.support.receivers import WebhookReceiver

pytestmark = pytest.mark.anyio

AUTH, REJECTED = Reason.MODEL_AUTH, Reason.MODEL_REJECTED
LIMITED, UNAVAILABLE = Reason.MODEL_RATE_LIMITED, Reason.MODEL_UNAVAILABLE


def anthropic(kind, message="No"):
    return {"type": "error", "error": {"type": kind, "message": message}}


def openai(code, message="No"):
    return {"error": {"code": code, "message": message}}


def failed_response(code):
    head = {"id": "r", "created_at": 1, "model": "x", "output": [], "status": "in_progress"}
    return [
        {"type": "response.created", "response": head},
        {"type": "response.failed", "response": {**head, "status": "failed", **openai(code)}},
    ]


def google(code, status, kind, **detail):
    details = [{"@type": f"type.googleapis.com/google.rpc.{kind}", **detail}]
    return {"error": {"code": code, "status": status, "message": "No", "details": details}}


def google_quota(period):
    violations = [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]
    return google(429, "RESOURCE_EXHAUSTED", "QuotaFailure", violations=violations)


NO_CREDIT = anthropic("invalid_request_error", "Your credit balance is too low to access the API.")
LONG_PROMPT = anthropic("invalid_request_error", "prompt is too long: 9 tokens > 8 maximum")
OVER_A_MINUTE = openai("rate_limit_exceeded", "Request too large for x on tokens per min (TPM)")
BAD_KEY = google(400, "INVALID_ARGUMENT", "ErrorInfo", reason="API_KEY_INVALID")


@pytest.fixture
def answered(run):
    """The outcome when the provider sends a JSON object, a list of events or a page."""

    async def answer(provider, status, body):
        if isinstance(body, list):
            kind, text = "text/event-stream", "".join(map(event_text, body))
        elif isinstance(body, dict):
            kind, text = "application/json", json.dumps(body)
        else:
            kind, text = "text/html", body
        with WebhookReceiver((status, {"content-type": kind, "location": "/new"})) as server:
            server.body = text.encode()
            return (await run(backend=[Model(f"{provider}:x", server.url)])).outcome

    return answer


@pytest.mark.parametrize(
    ("name", "status", "body", "reason", "advice"),
    [
        ("anthropic", 400, NO_CREDIT, REJECTED, "billing"),
        ("anthropic", 400, LONG_PROMPT, REJECTED, "Shorten"),
        ("anthropic", 413, anthropic("request_too_large"), REJECTED, "Shorten"),
        ("anthropic", 200, [anthropic("overloaded_error")], UNAVAILABLE, "later"),
        ("anthropic", 200, [anthropic("rate_limit_error")], LIMITED, "later"),
        ("anthropic", 502, "<h1>Bad Gateway</h1>", UNAVAILABLE, "later"),
        ("openai", 429, OVER_A_MINUTE, REJECTED, "Shorten"),
        ("openai", 400, openai("model_not_found"), REJECTED, "name"),
        ("openai", 200, failed_response("server_error"), UNAVAILABLE, "later"),
        ("openai", 200, failed_response("invalid_prompt"), REJECTED, "Reword"),
        ("openai-chat", 400, openai("content_filter"), REJECTED, "Reword"),
        ("openai-chat", 200, "<h1>A web app</h1>", UNAVAILABLE, "/v1"),
        ("google", 400, BAD_KEY, AUTH, "valid one"),
        ("google", 429, google_quota("Minute"), LIMITED, "later"),
        ("google", 429, google_quota("Day"), REJECTED, "billing"),
        ("google", 200, [{"promptFeedback": {"blockReason": "SAFETY"}}], REJECTED, "Reword"),
    ],
)
async def test_an_error_is_typed_and_says_what_to_do(answered, name, status, body, reason, advice):
    outcome = await answered(name, status, body)
    assert outcome.reason == reason
    assert advice in outcome.error


async def test_google_gives_its_wait_in_the_body(answered):
    body = google(429, "RESOURCE_EXHAUSTED", "RetryInfo", retryDelay="41s")
    assert (await answered("google", 429, body)).retry_after == 41


async def test_a_redirect_does_not_pass(answered, provider):
    outcome = await answered(provider, 301, "")
    assert (outcome.reason, "final URL" in outcome.error) == (REJECTED, True)
