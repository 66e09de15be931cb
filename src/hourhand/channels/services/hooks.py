"""Connects the libraries under Apprise to the current watch, and keeps them out of the log."""

import io
import logging
import sys
from functools import cache
from typing import Any

import requests

from hourhand.channels.services.watch import current_watch

_MOST_BYTES_READ = 4 * 1024 * 1024
# These write URLs, tokens and receivers' answers to their logs.
_TALKATIVE = ("urllib3", "oauthlib", "requests_oauthlib")


@cache
def install() -> None:
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    logger = logging.getLogger("apprise")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(_note_and_drop)
    logger.propagate = False  # A filter does not reach the loggers below this one.
    # Plugins call `requests.post`, and take no session from their caller.
    for module in (requests, requests.sessions):
        vars(module)["Session"] = _WatchedSession


def _note_and_drop(record: logging.LogRecord) -> bool:
    """Plugins swallow exceptions, but they log while handling them."""
    if watch := current_watch.get():
        watch.note_error(sys.exception())
        # When only some recipients are refused, nothing is raised.
        match record.msg, record.args:
            case "SMTP recipient %s was refused: %s %s", (_, int(code), _):
                watch.note_smtp_code(code)
    return False


class _WatchedSession(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        if watch := current_watch.get():
            # Neither the server's proxy nor the passwords in its .netrc are for members.
            self.trust_env = watch.allow_private
            self.hooks["response"].append(_observe)


def _observe(response: requests.Response, **_options: Any) -> None:
    if watch := current_watch.get():
        watch.note_status(response.status_code, response.headers.get("retry-after"))
    with response.raw as stream:
        response.raw = io.BytesIO(stream.read(_MOST_BYTES_READ, decode_content=True))
