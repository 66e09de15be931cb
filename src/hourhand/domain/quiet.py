"""Replies that mean "nothing to say"."""

import re

# Not inside a longer name, an address or a path, such as no_reply@example.com.
_TOKEN = re.compile(
    r"(?<![A-Za-z0-9/])(?<![A-Za-z0-9]_)[*_`~]{0,4}"
    r"(?:NO\\?_REPLY|HEARTBEAT\\?_OK|\\?\[SILENT\\?\])(?![_.-]?[A-Za-z0-9]|[@/]|\(\w+:)"
    r"[*_`~]{0,4}[.!。:]?[ \t]?",
    re.IGNORECASE,
)
_FENCE = re.compile(r"```\w*")
_WORDLESS = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]*")


def without_quiet_token(reply: str) -> str:
    """What is left to deliver; empty if the reply was only a token in Markdown or punctuation."""
    rest, found = _TOKEN.subn("", reply)
    if not found:
        return reply
    return "" if _WORDLESS.fullmatch(_FENCE.sub("", rest)) else rest.strip()
