"""From a file's bytes to its jobs."""

import json
from typing import Any

from hourhand.config import MIB
from hourhand.errors import Invalid, TooLarge
from hourhand.i18n import _

MAX_FILE = 32 * MIB
SQLITE_HEADER = b"SQLite format 3\0"
# The JSON5 parser is pure Python, and takes seconds for this much.
MAX_JSON5 = 128 * 1024


def text_of(content: bytes) -> str:
    if len(content) > MAX_FILE:
        raise TooLarge(_("A file can be at most {size} MiB.", size=MAX_FILE // MIB))
    if content.startswith(SQLITE_HEADER):
        raise Invalid(
            _(
                "This is a database, and its latest changes may be in a second file. Run "
                "`hourhand import openclaw`, or send the output of "
                "`openclaw cron list --all --json`."
            )
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise at_line(line, _("This is not UTF-8 text. Save the file as UTF-8.")) from None


def at_line(line: int, cause: object) -> Invalid:
    return Invalid(_("Line {line}: {cause}", line=line, cause=cause))


def json_of(text: str, *, json5: bool = False) -> Any:
    text = text.removeprefix("\ufeff")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if json5 and len(text) <= MAX_JSON5:
            return _json5_of(text)
        cause = _("This is not valid JSON ({cause}).", cause=error.msg)
        if json5:
            cause = _(
                "This is not valid JSON ({cause}), and JSON5 is read only up to {size} KiB.",
                cause=error.msg,
                size=MAX_JSON5 // 1024,
            )
        raise at_line(error.lineno, cause) from None
    except (RecursionError, ValueError):
        raise _out_of_proportion() from None


def _json5_of(text: str) -> Any:
    import json5

    try:
        return json5.loads(text, strict=False)
    except RecursionError:
        raise _out_of_proportion() from None
    except ValueError as error:
        place, __, cause = str(error).removeprefix("<string>:").partition(" ")
        line, cause = (int(place), cause) if place.isdecimal() else (1, str(error))
        raise at_line(line, _("This is not valid JSON ({cause}).", cause=cause)) from None


def _out_of_proportion() -> Invalid:
    return Invalid(_("This file is nested too deeply, or holds a number that is too long."))


def jobs_in(document: Any) -> list[Any]:
    """A bare list, an object that has one under `jobs`, or a single job."""
    if isinstance(document, dict):
        fields = {name.lower(): value for name, value in document.items()}
        document = [document] if "schedule" in fields else fields.get("jobs")
    if not isinstance(document, list):
        raise Invalid(_("This file holds no list of jobs. Check that it is the right file."))
    return document
