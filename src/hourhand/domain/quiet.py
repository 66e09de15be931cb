"""Replies that mean "nothing to say"."""

import re

_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:NO\\?_REPLY|HEARTBEAT\\?_OK)(?![A-Za-z0-9])|\\?\[SILENT\\?\]",
    re.IGNORECASE,
)
_WRAPPED = re.compile(
    rf"[*_`~]{{0,4}}(?:{_TOKEN.pattern})[*_`~]{{0,4}}[.!。:]?[ \t]?", re.IGNORECASE
)
_FENCE = re.compile(r"```\w*")
_WORDLESS = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]*")


def without_quiet_token(reply: str) -> str:
    """What is left to deliver; empty if the reply was only a token in Markdown or punctuation."""
    if not _TOKEN.search(reply):
        return reply
    rest = _WRAPPED.sub("", reply)
    return "" if _WORDLESS.fullmatch(_FENCE.sub("", rest)) else rest.strip()
