import asyncio
import gc
import html
import sys

import pytest

from hourhand.channels.desktop import desktop_available
from hourhand.channels.sender import Sender
from hourhand.domain.message import Destination
from tests.channels.samples import LINK, LONG, TYPED, admins, message
from tests.support.receivers import PATIENCE, DesktopReceiver

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform != "linux", reason="needs D-Bus")]
DESKTOP = admins("desktop://")


@pytest.fixture
def desktop(monkeypatch):
    with DesktopReceiver() as receiver:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", receiver.address)
        yield receiver


@pytest.mark.parametrize("text", [TYPED, LONG], ids=["typed", "long"])
async def test_the_text_arrives_whole_with_its_markup_inert(desktop, sender, text):
    assert (await sender.send(DESKTOP, message(text))).sent
    [shown] = desktop.received
    assert (shown.title, html.unescape(shown.body), "<" in shown.body) == ("Title", text, False)


async def test_nothing_is_escaped_for_a_server_without_markup(desktop, sender):
    desktop.capabilities.remove("body-markup")
    await sender.send(DESKTOP, message("**a** < b\0", markdown=True))
    assert desktop.received[0].body == "a < b\ufffd"


async def test_a_click_opens_the_link(desktop):
    opened = asyncio.Queue()
    sender = Sender(opener=opened.put_nowait)
    await sender.send(DESKTOP, message(link="https://hourhand.example/other"))
    await sender.send(DESKTOP, message(link=LINK))
    desktop.click(desktop.received[1])
    assert await asyncio.wait_for(opened.get(), PATIENCE) == LINK
    await sender.aclose()


async def test_a_notification_that_was_not_shown_is_not_sent(desktop, sender):
    desktop.failing = True
    receipt = await sender.send(DESKTOP, message())
    assert (receipt.sent, receipt.permanent) == (False, False)
    desktop.failing = False
    assert (await sender.send(DESKTOP, message())).sent


async def test_a_new_session_is_found_after_the_old_one_ends(sender, monkeypatch):
    for _ in range(2):
        with DesktopReceiver() as desktop:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.address)
            assert (await sender.send(DESKTOP, message())).sent
    assert "No desktop" in (await sender.send(DESKTOP, message())).error
    # An error that nobody took shows when its future is freed.
    gc.collect()


async def test_a_member_cannot_write_on_the_screen(desktop, sender):
    assert (await sender.send(Destination("desktop://"), message())).permanent
    assert not desktop.received


async def test_a_headless_machine_has_no_desktop(sender, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"):
        monkeypatch.delenv(name, raising=False)
    assert "No desktop" in (await sender.send(DESKTOP, message())).error
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nowhere")
    assert not desktop_available()
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert desktop_available()
