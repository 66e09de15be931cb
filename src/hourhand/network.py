"""The guard against private addresses.

`require_public` gives an early answer when a URL is saved. The protection itself is at connect
time, on the numeric address, so redirects, odd spellings and changing DNS cannot get around it.
"""

import asyncio
import socket
import ssl
from collections.abc import Iterable
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import zip_longest
from typing import Any

import httpcore2
import httpx2

from hourhand.errors import Forbidden, Invalid
from hourhand.i18n import _

# Listed here because `ipaddress.is_global` differs between Python patch releases.
_PRIVATE_V4 = tuple(
    ip_network(block)
    for block in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent, which only looks public.
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
    )
)
_GLOBAL_V6 = ip_network("2000::/3")
_PRIVATE_V6 = tuple(ip_network(block) for block in ("2001::/23", "2001:db8::/32", "3fff::/20"))
_NAT64 = ip_network("64:ff9b::/96")
_SECONDS_BEFORE_NEXT_ADDRESS = 3.0

# Callers limit their own work. A shared cap would let one stalled host block every other.
LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=4)


class PrivateAddress(Forbidden):
    """Model SDKs may wrap this in a connection error of their own, as its `__cause__`."""

    def __init__(self, field: str | None = None) -> None:
        super().__init__(
            _("This address is on a private network, which only an admin may use."), field=field
        )


def is_public(address: str) -> bool:
    """Whether a numeric address, as the resolver writes it, is on the public internet."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is None:
            return ip in _GLOBAL_V6 and not any(ip in block for block in _PRIVATE_V6)
        ip = inner
    return not any(ip in block for block in _PRIVATE_V4)


def parse_http_url(url: str, field: str) -> httpx2.URL:
    """Refusals never quote the URL, which may hold a credential."""
    try:
        parsed = httpx2.URL(url)
        host = parsed.host
    except (httpx2.InvalidURL, UnicodeError):
        raise Invalid(
            _("The URL's host or port is not valid, or it holds a control character."), field=field
        ) from None
    if parsed.scheme not in ("http", "https"):
        raise Invalid(_("The URL must start with http:// or https://."), field=field)
    if not host or "%" in host:
        raise Invalid(_("The URL needs a host, as in https://example.com/path."), field=field)
    if parsed.port is not None and not 0 < parsed.port < 65536:
        raise Invalid(_("The URL's port must be from 1 to 65535."), field=field)
    return parsed


def require_public(url: str, field: str) -> None:
    """Refuse an http(s) URL that leads to a private address. Blocks on DNS: use a thread."""
    require_public_host(parse_http_url(url, field).raw_host.decode(), field)


def require_public_host(host: str, field: str | None = None) -> None:
    """A name that does not resolve passes, as it may later and each connection is checked."""
    name = host.strip("[]").rstrip(".").lower()
    if name.rpartition(".")[2] == "localhost":
        raise PrivateAddress(field)
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return
    _public_addresses(found, field)


def http_client(*, allow_private: bool, **options: Any) -> httpx2.AsyncClient:
    """A client for model endpoints, MCP servers and the web. `options` are the client's own.

    A guarded client ignores the proxy variables: a proxy would connect where we cannot check.
    """
    if allow_private:
        return httpx2.AsyncClient(verify=tls_context(), limits=LIMITS, **options)
    return httpx2.AsyncClient(transport=PublicTransport(), trust_env=False, **options)


@cache
def tls_context() -> ssl.SSLContext:
    """Shared, because loading the trusted certificates is slow."""
    return httpx2.create_ssl_context()


class PublicTransport(httpx2.AsyncHTTPTransport):
    """Raises `PrivateAddress` instead of connecting to one."""

    def __init__(self) -> None:
        # httpx2 has no argument for the network backend, so its pool is built here.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=tls_context(),
            max_connections=LIMITS.max_connections,
            max_keepalive_connections=LIMITS.max_keepalive_connections,
            keepalive_expiry=LIMITS.keepalive_expiry,
            network_backend=_PublicBackend(),
        )


class _PublicBackend(httpcore2.AsyncNetworkBackend):
    """Resolves a name once, checks the answer, and connects to those very numbers."""

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            async with asyncio.timeout(timeout):
                found = await asyncio.get_running_loop().getaddrinfo(
                    host, port, type=socket.SOCK_STREAM
                )
                return await _connect_to_any(_public_addresses(found), port)
        except TimeoutError as error:
            raise httpcore2.ConnectTimeout from error
        except (OSError, UnicodeError) as error:
            raise httpcore2.ConnectError(str(error)) from error


async def _connect_to_any(addresses: list[str], port: int) -> httpcore2.AsyncNetworkStream:
    backend = httpcore2.AnyIOBackend()
    # The families take turns, so that a broken IPv6 route costs one wait.
    families = [a for a in addresses if ":" not in a], [a for a in addresses if ":" in a]
    *earlier, last = [address for pair in zip_longest(*families) for address in pair if address]
    for address in earlier:
        try:
            return await backend.connect_tcp(address, port, _SECONDS_BEFORE_NEXT_ADDRESS)
        except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
            continue
    return await backend.connect_tcp(last, port)


def _public_addresses(found: Iterable[tuple[Any, ...]], field: str | None = None) -> list[str]:
    addresses = [entry[4][0] for entry in found]
    if not all(map(is_public, addresses)):
        raise PrivateAddress(field)
    return addresses
