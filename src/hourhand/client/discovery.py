"""Which server to call, and with which token."""

import ipaddress
import os
from pathlib import Path

import httpx

from hourhand.config import DataFolder
from hourhand.errors import Invalid, Unauthorized, Unavailable

START_ONE = "Start one with `hourhand serve`, or set HOURHAND_URL to where it runs."


def find_server(url: str | None, token: str | None) -> tuple[httpx.URL, str]:
    """What was passed, else the environment, else the data folder."""
    url = url or os.environ.get("HOURHAND_URL", "").strip()
    token = token or os.environ.get("HOURHAND_TOKEN", "").strip()
    if url and token:
        return _parsed(url), _checked(token)
    folder = DataFolder.locate()
    own = folder.server_url() or ""
    if not (url or own):
        raise Unavailable(f"No Hourhand server is running on {folder.root}. {START_ONE}")
    address = _parsed(url or own)
    if not token and (is_loopback(address) or (own and address == _parsed(own))):
        token = _read(folder.token)
    if not token:
        raise Unauthorized(
            f"There is no token for {address}. Set HOURHAND_TOKEN to one made on that server "
            "with `hourhand token create NAME`."
        )
    return address, _checked(token)


def is_loopback(url: httpx.URL) -> bool:
    try:
        return url.host == "localhost" or ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return False


def _parsed(url: str) -> httpx.URL:
    refusal = Invalid("HOURHAND_URL must look like https://HOST or http://HOST:PORT.")
    try:
        address = httpx.URL(url.rstrip("/").removesuffix("/api/v1"))
    except httpx.InvalidURL:
        raise refusal from None
    plain = not (address.userinfo or address.query or address.fragment)
    if address.scheme not in ("http", "https") or not address.host or not plain:
        raise refusal
    return address


def _checked(token: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise Unauthorized("That is not a Hourhand token. Check HOURHAND_TOKEN.")
    return token


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except FileNotFoundError:
        return ""
