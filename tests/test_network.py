import asyncio
import socket
from ipaddress import IPv6Address

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hourhand import network
from hourhand.errors import Forbidden, Invalid
from hourhand.network import PrivateAddress, http_client, is_public, require_public
from tests.support.receivers import WebhookReceiver

pytestmark = pytest.mark.anyio

PRIVATE = """0.0.0.0 127.0.0.1 127.255.0.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1
169.254.1.1 100.64.0.1 100.127.255.255 192.0.0.8 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1
fe80::1 fe80::1%lo fc00::1 fd12::1 fec0::1 ff02::1 ::127.0.0.1 2001::1 2001:db8::1 64:ff9b:1::1"""
PUBLIC = "1.1.1.1 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 2606:4700::1111"


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public_addresses(address):
    assert is_public(address)


@given(st.ip_addresses(v=4))
def test_an_address_inside_ipv6_is_judged_as_itself(address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}", str(six_to_four)):
        assert is_public(wrapped) == is_public(str(address))


LOOPBACK = """127.0.0.1 localhost LOCALHOST. app.localhost 127.1 2130706433 0x7f000001 0x7f.1
[::1] [::ffff:127.0.0.1] [::ffff:7f00:1] example.com@127.0.0.1 127.0.0.1."""


@pytest.mark.parametrize("host", LOOPBACK.split())
def test_loopback_is_refused_on_saving_however_it_is_spelled(host):
    with pytest.raises(Forbidden) as refusal:
        require_public(f"http://{host}:8080/v1", "base_url")
    assert refusal.value.field == "base_url"


@pytest.mark.parametrize(
    "url",
    ["ftp://h/SECRET", "http:///SECRET", "http://h:SECRET", "http://h:99999", "http://[SECRET"],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(Invalid) as refusal:
        require_public(url, "url")
    assert "SECRET" not in str(refusal.value)


@pytest.fixture
def inside():
    with WebhookReceiver() as receiver:
        yield receiver


@pytest.fixture
def outside(monkeypatch):
    """Lets 127.0.0.1 play the internet. The rest of loopback stays private."""
    monkeypatch.setattr(network, "is_public", lambda address: address == "127.0.0.1")
    with WebhookReceiver() as receiver:
        yield receiver


async def get(url, allow_private=False):
    async with http_client(allow_private=allow_private, follow_redirects=True) as client:
        return await client.get(url)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
async def test_no_connection_is_made_to_a_private_address(inside, host):
    with pytest.raises(PrivateAddress):
        await get(f"http://{host}:{inside.port}/")
    assert not inside.connections


async def test_an_admin_may_connect(inside):
    assert (await get(inside.url, allow_private=True)).status_code == 200


async def test_a_redirect_is_checked(outside):
    outside.script((307, {"location": f"http://127.0.0.2:{outside.port}/"}))
    with pytest.raises(PrivateAddress):
        await get(outside.url)
    assert len(outside.received) == 1


async def test_proxy_variables_are_ignored(outside, inside, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{inside.port}")
    monkeypatch.setenv("no_proxy", "")
    await get(outside.url)
    assert (len(outside.received), inside.connections) == (1, [])


async def test_each_connection_goes_to_the_answer_that_was_checked(outside, monkeypatch):
    answers = [["127.0.0.1"], ["127.0.0.1", "127.0.0.2"]]

    async def resolve(host, port, **_):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in answers.pop(0)]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", resolve)
    url = f"http://changing.test:{outside.port}/"
    await get(url)
    with pytest.raises(PrivateAddress):
        await get(url)
    assert [r.headers["host"] for r in outside.received] == [f"changing.test:{outside.port}"]


async def test_a_dead_public_host_is_an_ordinary_connection_error(outside):
    outside.down()
    with pytest.raises(httpx2.ConnectError):
        await get(outside.url)
