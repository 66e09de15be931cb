"""Why a send failed, and whether trying again can help.

The wording is always our own: a library's or a receiver's may quote the URL.
"""

import socket
import ssl
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from hourhand.domain.message import Receipt
from hourhand.i18n import _

LONGEST_WAIT = 86_400.0
_PASSING_CLIENT_ERRORS = frozenset({408, 409, 423, 425, 429})


def passing(error: str, retry_after: float | None = None) -> Receipt:
    return Receipt(sent=False, error=error, retry_after=retry_after)


def permanent(error: str) -> Receipt:
    return Receipt(sent=False, error=error, permanent=True)


def for_timeout(seconds: float) -> Receipt:
    return passing(_("The receiver did not answer within {seconds} s.", seconds=f"{seconds:g}"))


def for_status(status: int, retry_after: str | None, now: datetime) -> Receipt:
    """The receipt for an HTTP answer other than 2xx."""
    if 300 <= status < 400:
        return permanent(
            _("The receiver redirects (HTTP {status}). Save its final URL instead.", status=status)
        )
    wait = seconds_to_wait(retry_after, now) if retry_after else None
    if status >= 500 or status in _PASSING_CLIENT_ERRORS or wait is not None:
        return passing(
            _("The receiver could not take the message for now (HTTP {status}).", status=status),
            wait,
        )
    return permanent(
        _(
            "The receiver refused the message (HTTP {status}). Check the channel's URL.",
            status=status,
        )
    )


def for_smtp_code(code: int) -> Receipt:
    if code >= 500:
        return permanent(
            _(
                "The mail server refused the message (SMTP {code}). "
                "Check the channel's account and recipients.",
                code=code,
            )
        )
    return passing(
        _("The mail server could not take the message for now (SMTP {code}).", code=code)
    )


def for_connection_error(error: BaseException) -> Receipt:
    cause: BaseException | None = error
    while cause:
        match cause:
            case socket.gaierror():
                return passing(_("The receiver's host name could not be found."))
            case ssl.SSLCertVerificationError():
                return passing(_("The receiver's TLS certificate is not trusted or has expired."))
            case ConnectionRefusedError():
                return passing(_("The receiver refused the connection. Check that it is running."))
        cause = cause.__cause__ or cause.__context__
    return passing(_("The connection to the receiver failed."))


def seconds_to_wait(retry_after: str, now: datetime) -> float | None:
    """Read a Retry-After header, which is a number of seconds or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return min(float(retry_after), LONGEST_WAIT)
    try:
        when = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    seconds = (when.replace(tzinfo=when.tzinfo or UTC) - now).total_seconds()
    return min(max(seconds, 0.0), LONGEST_WAIT)
