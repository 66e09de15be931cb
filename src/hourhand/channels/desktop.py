"""System notifications on the machine that runs the server."""

import asyncio
import html
import importlib
import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio

from hourhand.channels import receipts
from hourhand.domain.message import Message, Receipt
from hourhand.i18n import _

_MACOS = sys.platform == "darwin"
# The text is passed as arguments, so it is never read as AppleScript.
_APPLESCRIPT = """on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run"""


def desktop_available() -> bool:
    """Whether the server was started in a graphical session. Reads the environment only."""
    if _MACOS:
        return "SSH_CONNECTION" not in os.environ
    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(display and os.environ.get("DBUS_SESSION_BUS_ADDRESS"))


def open_in_browser(link: str) -> None:
    threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()


class Desktop:
    def __init__(self, opener: Callable[[str], object]) -> None:
        self._opener = opener
        self._backend: Any = None

    async def send(self, message: Message) -> Receipt:
        title, text = await asyncio.to_thread(_wording, message)
        if _MACOS:
            shown = await _show_on_macos(title, text)
        else:
            shown = await self._show_over_dbus(title, text, message.link)
        if shown:
            return Receipt(sent=True, parts_sent=1)
        self.close()
        return receipts.passing(
            _("No desktop showed the notification. Start Hourhand from a desktop session.")
        )

    def close(self) -> None:
        if self._connected:
            self._backend.bus.disconnect()
        self._backend = None

    @property
    def _connected(self) -> bool:
        bus = getattr(self._backend, "bus", None)
        return bool(bus and bus.connected)

    async def _show_over_dbus(self, title: str, text: str, link: str | None) -> bool:
        # The backend, unlike the library's front class, lets us ask about markup and disconnect.
        dbus = await asyncio.to_thread(importlib.import_module, "desktop_notifier.backends.dbus")
        from dbus_fast import errors
        from desktop_notifier import Notification

        if not self._connected:
            self._backend = dbus.DBusDesktopNotifier("Hourhand")
        try:
            await self._backend.get_capabilities()
            capabilities = await self._backend.interface.call_get_capabilities()
        except (OSError, EOFError, errors.DBusFastError):
            return False
        dispatched = asyncio.Event()
        notification = Notification(
            title,
            html.escape(text, quote=False) if "body-markup" in capabilities else text,
            on_dispatched=dispatched.set,
            on_clicked=partial(self._opener, link) if link else None,
        )
        await self._backend.send(notification)
        return dispatched.is_set()


def _wording(message: Message) -> tuple[str, str]:
    from hourhand.channels import markup

    text = markup.clean(message.text)
    return markup.one_line(message.title), markup.to_text(text) if message.markdown else text


async def _show_on_macos(title: str, text: str) -> bool:
    # desktop-notifier reaches Notification Center only from a signed app bundle.
    command = ["/usr/bin/osascript", "-e", _APPLESCRIPT, "--", title, text[:20_000]]
    return (await anyio.run_process(command, check=False)).returncode == 0
