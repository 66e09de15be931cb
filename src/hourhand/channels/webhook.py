"""Signed JSON webhooks, as Standard Webhooks defines them."""

import asyncio
import base64
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from urllib.request import getproxies_environment, proxy_bypass

import httpx2
from standardwebhooks import Webhook

from hourhand.channels import receipts
from hourhand.clock import Clock
from hourhand.domain.message import Destination, Message, Receipt
from hourhand.network import LIMITS, PublicTransport, parse_http_url, tls_context

_MOST_BYTES_READ = 65_536
_SECONDS_FOR_BODY = 1.0


@dataclass(frozen=True, slots=True, repr=False)
class _Endpoint:
    url: httpx2.URL
    headers: dict[str, str]
    signer: Webhook | None
    proxy: str | None


class Webhooks:
    """Uses transports with no client, which would log URLs and share cookies between users."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._endpoint = lru_cache(maxsize=1024)(_endpoint)
        self._transports: dict[tuple[bool, str | None], httpx2.AsyncHTTPTransport] = {}

    async def send(self, destination: Destination, message: Message) -> Receipt:
        endpoint = self._endpoint(destination)
        transport = await self._transport(destination.allow_private, endpoint.proxy)
        request = _request(endpoint, message, self._clock())
        try:
            response = await transport.handle_async_request(request)
        except httpx2.TransportError as error:
            return receipts.for_connection_error(error)
        await _discard_body(response)
        if response.is_success:
            return Receipt(sent=True, parts_sent=1)
        retry_after = response.headers.get("retry-after")
        return receipts.for_status(response.status_code, retry_after, self._clock())

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    async def _transport(self, allow_private: bool, proxy: str | None) -> httpx2.AsyncHTTPTransport:
        key = allow_private, proxy
        if key not in self._transports:
            verify = await asyncio.to_thread(tls_context)
            self._transports.setdefault(
                key,
                httpx2.AsyncHTTPTransport(verify=verify, limits=LIMITS, proxy=proxy)
                if allow_private
                else PublicTransport(),
            )
        return self._transports[key]


def _endpoint(destination: Destination) -> _Endpoint:
    url = parse_http_url(destination.url.strip(), "url")
    headers = {"content-type": "application/json", "user-agent": "Hourhand"}
    if url.userinfo:
        account = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers["authorization"] = f"Basic {account}"
    signer = Webhook(destination.signing_secret) if destination.signing_secret else None
    return _Endpoint(url, headers, signer, _proxy(url) if destination.allow_private else None)


def _proxy(url: httpx2.URL) -> str | None:
    proxy = getproxies_environment().get(url.scheme)
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _request(endpoint: _Endpoint, message: Message, now: datetime) -> httpx2.Request:
    payload = {
        "type": message.type,
        "title": message.title,
        "text": message.text,
        "link": message.link,
        "task": message.task,
        "run": message.run,
    }
    body = json.dumps(payload, ensure_ascii=False).encode(errors="replace")
    headers = {
        **endpoint.headers,
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if endpoint.signer:
        headers["webhook-signature"] = endpoint.signer.sign(message.id, now, body)
    return httpx2.Request("POST", endpoint.url, headers=headers, content=body)


async def _discard_body(response: httpx2.Response) -> None:
    """The status is the answer. A short body is read only to keep the connection alive."""
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    try:
        with suppress(httpx2.TransportError, TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_BODY):
                read = 0
                async for chunk in response.stream:
                    read += len(chunk)
                    if read > _MOST_BYTES_READ:
                        break
    finally:
        await response.aclose()
