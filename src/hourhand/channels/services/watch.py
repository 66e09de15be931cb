"""Guards and observes the connections that Apprise makes for one send.

Plugins open their own connections and return only true or false. An audit hook sees each
address as it is connected to, whatever the protocol. It acts only inside `Watch.active`.
"""

import smtplib
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from hourhand import network
from hourhand.channels import receipts
from hourhand.clock import Clock
from hourhand.domain.message import Receipt
from hourhand.i18n import _

current_watch: ContextVar["Watch | None"] = ContextVar("watch", default=None)
_SOCKET_EVENTS = frozenset({"socket.connect", "socket.sendto"})


class Watch:
    def __init__(self, allow_private: bool, clock: Clock) -> None:
        self.allow_private = allow_private
        self._clock = clock
        self._failure: Receipt | None = None
        self._refused = False
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []
        self._cut_off = False

    @contextmanager
    def active(self) -> Iterator[None]:
        _install_audit_hook()
        token = current_watch.set(self)
        try:
            yield
        finally:
            current_watch.reset(token)

    def begin_part(self) -> None:
        self._failure, self._refused = None, False
        with self._lock:
            while self._sockets:
                self._sockets.pop().close()

    def cut_off(self) -> None:
        """From any thread: break the open connections and allow no more."""
        with self._lock:
            self._cut_off = True
            while self._sockets:
                with self._sockets.pop() as connection, suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def admit(self, connection: socket.socket, address: Any) -> None:
        if not self.allow_private and not _is_public(address):
            self._refused = True
            raise PermissionError
        with self._lock:
            if self._cut_off:
                raise ConnectionAbortedError
            # A copy, because starting TLS detaches the original.
            self._sockets.append(socket.socket(fileno=socket.dup(connection.fileno())))

    def note_status(self, status: int, retry_after: str | None) -> None:
        if status >= 300:
            self._failure = receipts.for_status(status, retry_after, self._clock())

    def note_smtp_code(self, code: int) -> None:
        self._failure = receipts.for_smtp_code(code)

    def note_error(self, error: BaseException | None) -> None:
        match error:
            case smtplib.SMTPResponseException():
                self.note_smtp_code(error.smtp_code)
            case smtplib.SMTPRecipientsRefused():
                self.note_smtp_code(min(error.recipients.values())[0])
            case OSError():
                self._failure = receipts.for_connection_error(error)

    def failure(self) -> Receipt:
        """The last thing that went wrong with the current part."""
        if self._refused:
            return receipts.permanent(network.PrivateAddress().message)
        return self._failure or receipts.passing(
            _("The service did not accept the message. Check the channel's URL.")
        )


def _is_public(address: Any) -> bool:
    """A name or a socket file does not show where the connection will go, so it is refused."""
    try:
        return isinstance(address, tuple) and network.is_public(address[0])
    except ValueError:
        return False


@cache
def _install_audit_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SOCKET_EVENTS and (watch := current_watch.get()):
            watch.admit(*arguments)

    sys.addaudithook(hook)
