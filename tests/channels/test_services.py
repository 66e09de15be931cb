import asyncio
import threading

import pytest

from hourhand import network
from hourhand.channels.sender import Sender
from hourhand.domain.message import Destination
from tests.channels.samples import LINK, LONG, TYPED, admins, message, unspaced
from tests.support.receivers import ENDLESS, HANG, PATIENCE

pytestmark = pytest.mark.anyio


def mail_body(mail, kind):
    return mail.get_body((kind,)).get_content().replace("\r\n", "\n")


@pytest.mark.parametrize("text", [TYPED, LONG], ids=["typed", "long"])
async def test_a_reminder_is_one_mail_as_typed(sender, smtp, text):
    assert (await sender.send(admins(smtp.url), message(text, title="薬 💊"))).sent
    [mail] = smtp.received
    assert (mail["subject"], mail_body(mail, "plain")) == ("薬 💊", text + "\n")


async def test_markdown_is_mailed_as_inert_html(sender, smtp):
    text = "**太字。**です <script>x</script> ![chart](http://e.test/c.png)\n\n" + LONG
    await sender.send(admins(smtp.url), message(text, markdown=True, link=LINK))
    [mail] = smtp.received
    page = mail_body(mail, "html")
    assert "<strong>太字。</strong>です &lt;script&gt;" in page
    assert '<a href="http://e.test/c.png">chart</a>' in page
    assert "終" in page
    assert f'href="{LINK.replace("&", "&amp;")}"' in page


async def test_a_title_cannot_add_a_header(sender, smtp):
    await sender.send(admins(smtp.url), message(title="Hi\r\nBcc: other@example.com"))
    [mail] = smtp.received
    assert (mail["subject"], mail["bcc"]) == ("Hi Bcc: other@example.com", None)


@pytest.mark.parametrize("recipient", ["me@example.com", "cc@example.com"])
@pytest.mark.parametrize(("code", "permanent"), [(550, True), (451, False)])
async def test_the_smtp_code_says_whether_to_retry(sender, smtp, recipient, code, permanent):
    smtp.refusals[recipient] = f"{code} No"
    copy = "&cc=cc@example.com" if recipient.startswith("cc") else ""
    receipt = await sender.send(admins(smtp.url + copy), message())
    assert (receipt.sent, receipt.permanent) == (False, permanent)
    assert str(code) in receipt.error


async def test_a_reminder_reaches_ntfy_as_typed_with_its_link(sender, ntfy):
    await sender.send(admins(ntfy.url), message(TYPED, link=LINK))
    assert ntfy.texts == [f"{TYPED}\n\n{LINK}"]


async def test_a_retry_goes_on_from_the_part_that_failed(sender, ntfy):
    ntfy.script(200, 200, (429, {"retry-after": "9"}))
    first = await sender.send(admins(ntfy.url), message(LONG))
    assert (first.sent, first.permanent, first.retry_after) == (False, False, 9)
    assert first.parts_sent == 2
    second = await sender.send(admins(ntfy.url), message(LONG), first.parts_sent)
    assert (second.sent, second.parts_sent) == (True, len(ntfy.texts))
    assert "\n".join(ntfy.texts) == LONG
    assert ntfy.received[-1].json["title"] == f"Title [{len(ntfy.texts)}/{len(ntfy.texts)}]"
    assert max(len(text.encode()) for text in ntfy.texts) < 4096


async def test_text_with_no_spaces_is_split_between_characters(sender, ntfy):
    await sender.send(admins(ntfy.url), message("あ🎉" * 10_000))
    assert "".join(ntfy.texts) == "あ🎉" * 10_000


async def test_long_markdown_reaches_a_text_channel(sender, ntfy):
    await sender.send(admins(ntfy.url), message(f"# Log\n```\n{LONG}\n```", markdown=True))
    assert unspaced("".join(ntfy.texts)) == unspaced("Log" + LONG)


@pytest.mark.parametrize(("status", "permanent"), [(302, True), (403, True), (500, False)])
async def test_a_refusal_is_classified_and_leaks_nothing(sender, ntfy, caplog, status, permanent):
    caplog.set_level(1)
    ntfy.script((status, {"location": "/elsewhere"}))
    url = f"json://me:SECRET@127.0.0.1:{ntfy.port}/SECRET"
    receipt = await sender.send(admins(url), message())
    assert (receipt.sent, receipt.permanent, len(ntfy.received)) == (False, permanent, 1)
    assert "SECRET" not in receipt.error + caplog.text


async def test_a_service_that_is_down_is_retried(sender, ntfy):
    ntfy.down()
    receipt = await sender.send(admins(ntfy.url), message(LONG), parts_sent=3)
    assert (receipt.permanent, receipt.parts_sent) == (False, 3)
    assert "refused the connection" in receipt.error


async def test_an_endless_answer_is_not_read_to_its_end(sender, ntfy):
    ntfy.script(ENDLESS)
    assert (await sender.send(admins(ntfy.url), message())).sent


async def test_a_cancelled_send_ends_its_thread_and_sends_no_more(sender, ntfy):
    ntfy.script(200, HANG)
    before = set(threading.enumerate())
    sending = asyncio.create_task(sender.send(admins(ntfy.url), message(LONG)))
    await ntfy.until(2)
    [worker] = [thread for thread in set(threading.enumerate()) - before if "(run)" in thread.name]
    sending.cancel()
    await asyncio.to_thread(worker.join, PATIENCE)
    assert (worker.is_alive(), len(ntfy.received)) == (False, 2)


async def test_silence_is_a_passing_failure(ntfy):
    ntfy.default = HANG
    receipt = await Sender(timeout=0.2).send(admins(ntfy.url), message(LONG), parts_sent=1)
    assert (receipt.sent, receipt.permanent, receipt.parts_sent) == (False, False, 1)


async def test_a_member_reaches_no_private_address(sender, ntfy, smtp):
    for url in (
        ntfy.url,
        smtp.url,
        f"json://localhost:{ntfy.port}",
        f"irc://localhost:{ntfy.port}/#a",
    ):
        receipt = await sender.send(Destination(url), message())
        assert (receipt.permanent, "private" in receipt.error) == (True, True), url
    assert (ntfy.connections, smtp.received) == ([], [])


async def test_a_member_gets_neither_the_proxy_nor_the_netrc(
    sender, ntfy, hook, monkeypatch, tmp_path
):
    (tmp_path / "netrc").write_text("default login server password SECRET")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{hook.port}")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setattr(network, "is_public", lambda address: address == "127.0.0.1")
    assert (await sender.send(Destination(ntfy.url), message())).sent
    assert not hook.connections
    assert "authorization" not in ntfy.received[0].headers


async def test_a_redirect_that_a_member_turns_on_is_checked(sender, hook, monkeypatch):
    monkeypatch.setattr(network, "is_public", lambda address: address == "127.0.0.1")
    hook.script((307, {"location": f"http://127.0.0.2:{hook.port}/"}))
    url = f"json://127.0.0.1:{hook.port}/?redirect=yes"
    receipt = await sender.send(Destination(url), message())
    assert (len(hook.received), "private" in receipt.error) == (1, True)


async def test_a_stored_url_is_checked_again(sender):
    receipt = await sender.send(admins("syslog://"), message())
    assert (receipt.permanent, "own machine" in receipt.error) == (True, True)
