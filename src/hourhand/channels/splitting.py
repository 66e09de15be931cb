"""Long text in parts, with the seams where a reader least notices them."""

import re
from collections.abc import Callable, Iterator

_HTML_PIECE = re.compile(r"<(/?)(\w+)[^>]*>|&#?\w+;|[^<&\s]{1,16}|.", re.DOTALL)
_VOID_TAGS = ("br", "hr")
_FENCE = re.compile(r" *(`{3,}(?=[^`]*$)|~{3,})")


def split_lines(
    text: str, room: int, size: Callable[[str], int], *, markdown: bool
) -> Iterator[str]:
    """Split between lines, closing and reopening a code block. A long line is left whole."""
    part: list[str] = []
    used = 0
    opening = fence = ""
    for line in text.split("\n"):
        closes = fence and line.strip().startswith(fence) and not line.strip().strip(fence[0])
        cost = size(line) + 1
        if part and not closes and used + cost > room:
            yield "\n".join([*part, fence] if fence else part)
            part, used = ([opening], size(opening) + 1) if fence else ([], 0)
        part.append(line)
        used += cost
        if closes:
            fence = ""
        elif markdown and not fence and (found := _FENCE.match(line)):
            opening, fence = line, found[1]
    yield "\n".join(part)


def split_html(page: str, room: int, size: Callable[[str], int]) -> Iterator[str]:
    """Split HTML of our own making, closing the open tags in each part and reopening them."""
    open_tags: list[tuple[str, str]] = []
    part: list[str] = []
    used = 0
    for piece in _HTML_PIECE.finditer(page):
        text, closes, name = piece.group(0, 1, 2)
        # A part ends early at a line break, if one comes when it is nearly full.
        limit = room * 0.9 if text == "\n" or name == "br" else room
        if used and not closes and used + size(text) > limit:
            yield "".join(part) + "".join(f"</{name}>" for name, _ in reversed(open_tags))
            part = [tag for _, tag in open_tags]
            used = sum(size(f"{tag}</{name}>") for name, tag in open_tags)
        part.append(text)
        if closes:
            open_tags.pop()
        elif name and name not in _VOID_TAGS:
            open_tags.append((name, text))
            used += size(f"{text}</{name}>")
        else:
            used += size(text)
    yield "".join(part)
