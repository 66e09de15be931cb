import asyncio
import ssl
import subprocess
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from hourhand.channels.address import new_signing_secret
from hourhand.channels.receipts import LONGEST_WAIT, seconds_to_wait
from hourhand.channels.sender import AT_ONCE, Sender
from hourhand.domain.message import Destination
from tests.channels.samples import LINK, LONG, TYPED, admins, message
from tests.support import needs
from tests.support.receivers import ENDLESS, HANG, WebhookReceiver

pytestmark = pytest.mark.anyio
NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)


@pytest.mark.parametrize("text", [TYPED, LONG], ids=["typed", "long"])
async def test_the_text_arrives_whole_and_signed(sender, hook, text):
    secret = new_signing_secret()
    sent = message(text, link=LINK, task={"id": "t"}, run={"id": "r"})
    assert (await sender.send(admins(hook.url, secret), sent)).sent
    [request] = hook.received
    assert request.headers["webhook-id"] == "msg_1"
    assert Webhook(secret).verify(request.body, request.headers) == {
        "type": "reminder",
        "title": "Title",
        "text": text,
        "link": LINK,
        "task": {"id": "t"},
        "run": {"id": "r"},
    }


@pytest.mark.parametrize(
    ("status", "permanent"),
    [(307, True), (400, True), (401, True), (410, True), (408, False), (429, False), (503, False)],
)
async def test_the_status_says_whether_to_retry(sender, hook, status, permanent):
    hook.script((status, {"location": "/elsewhere"}))
    receipt = await sender.send(admins(hook.url), message())
    assert (receipt.sent, receipt.permanent, len(hook.received)) == (False, permanent, 1)
    assert str(status) in receipt.error


async def test_retry_after_is_passed_on(hook):
    sender = Sender(clock=lambda: NOON)
    hook.script((503, {"retry-after": "Sat, 02 Jan 2027 12:02:00 GMT"}))
    assert (await sender.send(admins(hook.url), message())).retry_after == 120
    await sender.aclose()


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("1.5", 1.5),
        ("9" * 400, LONGEST_WAIT),
        ("Sat Jan  2 12:00:30 2027", 30),
        ("Fri, 01 Jan 2027 00:00:00 GMT", 0),
        ("-1", None),
        ("nan", None),
        ("soon", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_reading_retry_after(header, seconds):
    assert seconds_to_wait(header, NOON) == seconds


async def test_a_receiver_that_was_down_is_reached_later(sender, hook):
    hook.down()
    receipt = await sender.send(admins(hook.url), message())
    assert (receipt.permanent, "refused the connection" in receipt.error) == (False, True)
    hook.up()
    assert (await sender.send(admins(hook.url), message())).sent


async def test_the_connection_is_kept_and_cookies_are_not(sender, hook):
    hook.script((200, {"set-cookie": "session=1"}))
    for _ in range(3):
        await sender.send(admins(hook.url), message())
    assert len(hook.connections) == 1
    assert "cookie" not in hook.received[-1].headers


async def test_an_endless_answer_is_not_read_to_its_end(sender, hook):
    hook.script(ENDLESS)
    assert (await sender.send(admins(hook.url), message())).sent


async def test_silence_is_a_passing_failure(hook):
    sender = Sender(timeout=0.1)
    hook.default = HANG
    receipt = await sender.send(admins(hook.url), message())
    assert (receipt.permanent, "did not answer" in receipt.error) == (False, True)
    await sender.aclose()


async def test_hanging_channels_hold_up_no_other(sender, hook, ntfy):
    ntfy.default = HANG
    with WebhookReceiver(default=HANG) as stuck:
        waiting = [
            asyncio.create_task(sender.send(admins(url), message()))
            for url in [stuck.url, ntfy.url] * 200
        ]
        await stuck.until(AT_ONCE["webhook"])
        await ntfy.until(1)
        sends = [sender.send(admins(hook.url), message()) for _ in range(1000)]
        assert all(receipt.sent for receipt in await asyncio.gather(*sends))
        assert not any(task.done() for task in waiting)
        assert (len(stuck.connections), len(ntfy.connections)) == (AT_ONCE["webhook"], 1)
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)


async def test_a_member_cannot_use_the_connection_of_an_admin(sender, hook):
    await sender.send(admins(hook.url), message())
    receipt = await sender.send(Destination(hook.url), message())
    assert (receipt.permanent, "private" in receipt.error, len(hook.received)) == (True, True, 1)


async def test_the_proxy_variables_apply_to_an_admin(sender, hook, monkeypatch):
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{hook.port}")
    monkeypatch.setenv("no_proxy", "")
    await sender.send(admins(hook.url), message())
    assert [request.path for request in hook.received] == [hook.url]


async def test_credentials_are_sent_but_never_logged(sender, hook, caplog):
    caplog.set_level(1)
    hook.script(401)
    url = f"http://me:SECRET@127.0.0.1:{hook.port}/SECRET"
    receipt = await sender.send(admins(url), message())
    assert hook.received[0].headers["authorization"] == "Basic bWU6U0VDUkVU"
    assert "SECRET" not in receipt.error + caplog.text


async def test_an_untrusted_certificate_is_named(sender, tmp_path):
    pem = tmp_path / "server.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout /dev/stdout"
    made = subprocess.run([needs.program("openssl"), *options.split()], capture_output=True)
    pem.write_bytes(made.stdout)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with WebhookReceiver(tls=tls) as receiver:
        receipt = await sender.send(admins(receiver.url), message())
    assert "certificate" in receipt.error
