"""A program's output as text, in bounded memory."""

import codecs
from collections import deque
from collections.abc import Callable

from hourhand.i18n import _


class Capture:
    """Keeps all output up to `limit` bytes, and past that its head and tail.

    What `write` receives adds up to the final text: the head as it arrives, the rest at the end.
    """

    def __init__(self, limit: int, write: Callable[[str], None] | None = None) -> None:
        self._half = limit // 2
        self._write = write
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text: list[str] = []
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._size = 0

    def feed(self, data: bytes) -> None:
        room = max(self._half - self._size, 0)
        self._size += len(data)
        if room:
            self._emit(self._decoder.decode(data[:room]))
        if len(data) > room:
            self._tail.append(data[room:])
            self._tail_size += len(data) - room
            while self._tail_size - len(self._tail[0]) >= self._half:
                self._tail_size -= len(self._tail.popleft())

    def finish(self) -> str:
        """The whole text. Call it once, after the output has ended."""
        tail = b"".join(self._tail)[-self._half :]
        if (cut := self._size - 2 * self._half) > 0:
            # Characters that the cut runs through go with it.
            whole = tail[:3].lstrip(bytes(range(0x80, 0xC0))) + tail[3:]
            cut += len(self._decoder.getstate()[0]) + len(tail) - len(whole)
            self._decoder.reset()
            self._emit("\n" + _("[… {size} bytes cut …]", size=f"{cut:,}") + "\n")
            tail = whole
        self._emit(self._decoder.decode(tail, final=True))
        return "".join(self._text)

    def _emit(self, text: str) -> None:
        if text:
            # PostgreSQL cannot store NUL in text.
            text = text.replace("\0", "\ufffd")
            self._text.append(text)
            if self._write:
                self._write(text)
