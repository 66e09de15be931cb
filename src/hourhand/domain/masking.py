"""Keeping secrets out of stored and delivered text."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

MASK = "[secret]"
# Masking anything shorter would garble ordinary output and protect nothing.
SHORTEST = 4
SHORTEST_LINE = 16


class Mask:
    def __init__(self) -> None:
        self._secrets: list[str] = []
        self._pattern: re.Pattern[str] | None = None
        self._held = ""

    def add(self, secrets: Iterable[str | None]) -> None:
        given = {form for secret in secrets if secret for form in (secret, secret.strip())}
        if found := {form for one in given if len(one) >= SHORTEST for form in _spellings(one)}:
            self._secrets = sorted(found.union(self._secrets), key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, self._secrets)))

    def __call__(self, text: str) -> str:
        """Also replaces what no database can store."""
        masked = self._pattern.sub(MASK, text) if self._pattern else text
        return masked.encode(errors="replace").decode().replace("\0", "\ufffd")

    def in_json(self, document: str) -> str:
        """Only in its values: a secret that is also one of its keys must not break it."""
        return json.dumps(self._in_values(json.loads(document))) if self._pattern else document

    def _in_values(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._in_values(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._in_values(item) for item in value]
        return self(value) if isinstance(value, str) else value

    def stream(self, chunk: str) -> str:
        """Mask text that arrives in pieces, holding back an end that may begin a secret."""
        text = self._held + chunk
        cut = self._unfinished_from(text)
        self._held = text[cut:]
        return self(text[:cut])

    def _unfinished_from(self, text: str) -> int:
        if not self._pattern:
            return len(text)
        whole = [match.span() for match in self._pattern.finditer(text)]
        openings = {secret[0] for secret in self._secrets}
        for start in range(max(0, len(text) - len(self._secrets[0]) + 1), len(text)):
            if text[start] not in openings:
                continue
            tail = text[start:]
            if any(secret.startswith(tail) and secret != tail for secret in self._secrets):
                return next((begin for begin, end in whole if begin < start < end), start)
        return len(text)


def _spellings(secret: str) -> set[str]:
    """As it is, as it turns up in JSON and in a URL, and its longer lines on their own."""
    lines = (line.strip() for line in secret.splitlines() if len(line.strip()) >= SHORTEST_LINE)
    in_json = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
    return {secret, *lines, *in_json, quote(secret, safe="", errors="replace")}
