"""Turns a configured model into a pydantic-ai one, once, over shared connections."""

import asyncio
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import NamedTuple

import httpx2
from pydantic_ai import models
from pydantic_ai.profiles import ModelProfile, merge_profile
from pydantic_ai.profiles.openai import OpenAIModelProfile

from hourhand import network
from hourhand.domain.backend import Model
from hourhand.domain.outcome import Reason
from hourhand.domain.providers import VARIABLES
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.runners import prices
from hourhand.runners.builtin.faults import Flood, ModelFault

MAX_CACHED = 256
MAX_RESPONSE_BYTES = 64 * 1024 * 1024
NO_KEY = "no-key"
"""Stands in for a missing key, or the SDKs would look for one in the environment."""


@dataclass(frozen=True)
class Endpoint:
    model: Model
    client: models.Model
    key: str = field(repr=False)


class _Access(NamedTuple):
    model: Model
    url: str | None
    key: str


class Endpoints:
    """Building one blocks: use a thread."""

    def __init__(self) -> None:
        self._http = {private: _http_client(private) for private in (True, False)}
        self._built: dict[_Access, Endpoint] = {}
        self._building = asyncio.Lock()

    async def get(self, model: Model) -> Endpoint:
        access = _access(model)
        if access not in self._built:
            async with self._building:
                if access not in self._built:
                    self._built[access] = await asyncio.to_thread(self._build, access)
                if len(self._built) > MAX_CACHED:
                    del self._built[next(key for key in self._built if key != access)]
        return self._built[access]

    async def aclose(self) -> None:
        for client in self._http.values():
            await client.aclose()

    def _build(self, access: _Access) -> Endpoint:
        model = access.model
        try:
            if access.url:
                network.parse_http_url(access.url, "base_url")
        except Invalid as error:
            raise ModelFault(Reason.NO_MODEL, error.message) from error
        if not (access.key.isascii() and access.key.isprintable()):
            message = _(
                "The key for {model} holds a stray character. Save it again.", model=model.label
            )
            raise ModelFault(Reason.MODEL_AUTH, message)
        provider, _colon, name = model.name.partition(":")
        # pydantic-ai drops the thinking level for a name that it does not know.
        profile = (
            ModelProfile() if prices.is_listed(model) else ModelProfile(supports_thinking=True)
        )
        client = _BUILDERS[provider](name, access, self._http[model.allow_private], profile)
        return Endpoint(model, client, access.key)


def _access(model: Model) -> _Access:
    """The environment's key goes only to the provider, or to the environment's own URL."""
    prefix, _colon, name = model.name.partition(":")
    if prefix not in VARIABLES or not name:
        message = _(
            "{model} is not a model name. Write it as provider:model, with one of {providers}.",
            model=model.label,
            providers=", ".join(VARIABLES),
        )
        raise ModelFault(Reason.NO_MODEL, message)
    variables = VARIABLES[prefix]
    url, key = model.base_url, model.api_key
    if not url:
        url = variables.url_in(os.environ)
        key = key or variables.key_in(os.environ)
    if not (url or key):
        message = _(
            "{model} has no API key. Save one with `hourhand model add`, or set {variable} "
            "where the server starts.",
            model=model.label,
            variable=variables.keys[0],
        )
        raise ModelFault(Reason.NO_MODEL, message)
    return _Access(model, url, (key or "").strip() or NO_KEY)


def _openai(
    name: str, access: _Access, http: httpx2.AsyncClient, profile: ModelProfile
) -> models.Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    url = access.url or "https://api.openai.com/v1"
    sdk = AsyncOpenAI(api_key=access.key, base_url=url, http_client=http, max_retries=0)
    if access.model.base_url:
        # The SDK takes all of these from the environment, and has no argument to stop it.
        sdk.organization = sdk.project = sdk.admin_api_key = None
        sdk._custom_headers = {}
    provider = OpenAIProvider(openai_client=sdk)
    if access.model.name.startswith("openai:"):
        return OpenAIResponsesModel(name, provider=provider, profile=profile)
    # Otherwise a stream that breaks off would pass for a whole reply.
    whole = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(name, provider=provider, profile=merge_profile(profile, whole))


def _anthropic(
    name: str, access: _Access, http: httpx2.AsyncClient, profile: ModelProfile
) -> models.Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = access.url or "https://api.anthropic.com"
    sdk = AsyncAnthropic(api_key=access.key, base_url=url, http_client=http, max_retries=0)
    if access.model.base_url:
        sdk._custom_headers = {}
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=sdk), profile=profile)


def _google(
    name: str, access: _Access, http: httpx2.AsyncClient, profile: ModelProfile
) -> models.Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=access.key, base_url=access.url, http_client=http)
    return GoogleModel(name, provider=provider, profile=profile)


_BUILDERS = {"openai": _openai, "openai-chat": _openai, "anthropic": _anthropic, "google": _google}


def _http_client(allow_private: bool) -> httpx2.AsyncClient:
    return network.http_client(
        allow_private=allow_private,
        timeout=httpx2.Timeout(600, connect=15),
        # Accounts share the client, so it must carry nothing from one request to the next.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
        event_hooks={"response": [_bound]},
    )


async def _bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    """Stops a body that never ends, even where no event in it ever completes."""

    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > MAX_RESPONSE_BYTES:
                raise Flood
            yield chunk

    async def aclose(self) -> None:
        await self._body.aclose()
