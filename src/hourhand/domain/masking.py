"""Keeping secrets out of stored and delivered text."""

import re
from collections.abc import Iterable

MASK = "[secret]"
# Masking anything shorter would garble ordinary output and protect nothing.
SHORTEST = 4


class Mask:
    def __init__(self) -> None:
        self._secrets: list[str] = []
        self._pattern: re.Pattern[str] | None = None
        self._held = ""

    def add(self, secrets: Iterable[str | None]) -> None:
        found = {form for secret in secrets if secret for form in (secret, secret.strip())}
        if found := {secret for secret in found if len(secret) >= SHORTEST}:
            self._secrets = sorted(found.union(self._secrets), key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, self._secrets)))

    def __call__(self, text: str) -> str:
        """Also replaces what no database can store."""
        masked = self._pattern.sub(MASK, text) if self._pattern else text
        return masked.encode(errors="replace").decode().replace("\0", "\ufffd")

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
