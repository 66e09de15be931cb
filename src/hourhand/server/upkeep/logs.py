"""The server's log: one entry per event on standard error, as text or JSON.

Logs get copied to places that the data folder does not, so entries are scrubbed on the way out.
"""

import json
import logging
import os
import re
import traceback
from datetime import UTC, datetime

import sqlalchemy as sa

from hourhand.domain.masking import MASK, Mask
from hourhand.errors import HourhandError
from hourhand.settings import Settings

LONGEST_FROM_A_LIBRARY = 200
# Any other error may quote the data that caused it, so only its type and frames are logged.
QUOTING_NO_DATA = (HourhandError, OSError, AttributeError, ImportError, NameError, TypeError)

_URL = re.compile(r"\b([a-z][a-z0-9+.-]{0,30})://(\S*)", re.IGNORECASE)
_HOST = re.compile(r"(?:[^/]*@)?([\w.-]+(?::\d+)?|\[[\w:]+\](?::\d+)?)(?:([/?#]).*)?")
_OUR_SECRETS = re.compile(r"\b(?:hh[a-z]*|whsec)_[\w+/=-]{20,}")
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE")


def set_up_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    # At INFO, HTTP libraries log every URL; and some raise their own logger's level.
    handler.addFilter(lambda record: _is_ours(record) or record.levelno >= logging.WARNING)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("hourhand").setLevel(logging.INFO)
    logging.captureWarnings(True)


class Formatter(logging.Formatter):
    """`extra={"fields": {...}}` adds ids and other values that are safe as they are."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._mask = Mask()
        keys = [value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name)]
        self._mask.add([settings.secret_key, *(key for key in keys if len(key) >= 8)])

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
        }
        fields = getattr(record, "fields", {})
        error = record.exc_info[1] if record.exc_info else None
        trace = {"traceback": self._scrub(_trace(error))} if error else {}
        if self._as_json:
            return json.dumps(entry | fields | trace)
        words = [*entry.values(), *(f"{name}={value}" for name, value in fields.items())]
        line = "".join(char if char.isprintable() else " " for char in " ".join(words))
        return "\n".join([line, *trace.values()])

    def _message(self, record: logging.LogRecord) -> str:
        if isinstance(record.args, tuple):
            record.args = tuple(
                _describe(one) if isinstance(one, BaseException) else one for one in record.args
            )
        message = self._scrub(record.getMessage())
        return message if _is_ours(record) else message.partition("\n")[0][:LONGEST_FROM_A_LIBRARY]

    def _scrub(self, text: str) -> str:
        return _URL.sub(_without_credentials, _OUR_SECRETS.sub(MASK, self._mask(text)))


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "hourhand"


def _without_credentials(url: re.Match[str]) -> str:
    """In a channel's URL any part can be the secret, even what looks like its host."""
    scheme, rest = url.groups()
    if scheme.lower() in ("http", "https") and (parts := _HOST.fullmatch(rest)):
        return f"{scheme}://{parts[1]}{'/…' if parts[2] else ''}"
    return f"{scheme}://…"


def _describe(error: BaseException) -> str:
    if isinstance(error, sa.exc.DBAPIError):
        return f"{type(error).__name__}: {error.orig}".partition("\n")[0]
    if isinstance(error, QUOTING_NO_DATA):
        return f"{type(error).__name__}: {error}"
    return type(error).__name__


def _trace(error: BaseException) -> str:
    """Its causes come first, as Python prints them."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause and cause not in chain:
        chain.insert(0, cause)
        cause = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause.__cause__
    return "\n".join(
        "".join(traceback.format_tb(one.__traceback__)) + _describe(one) for one in chain
    )
