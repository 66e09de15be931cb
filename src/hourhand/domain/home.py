"""What the files in an agent's home mean. People and models type them, so spelling is loose."""

import re
import unicodedata
from datetime import UTC, datetime, tzinfo
from textwrap import shorten

from hourhand.domain.heartbeat import Matter
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.schedule.typed import read_time

CHECKLIST = "HEARTBEAT.md"
INSTRUCTIONS = "AGENTS.md"
SECTION_CHARACTERS = 400

_SECTIONS = {
    title: section
    for section, titles in {
        "state": "state,status,状態,状态,狀態",
        "next_step": "next step,next steps,next,次の一手,下一步",
        "waiting_for": "waiting for,waiting on,waiting,待っている返事,等待",
        "promises": "promises,promise,約束,承诺,承諾",
    }.items()
    for title in titles.split(",")
}
_DECORATION = " \t#*_`>+-•・【】"
_HEADING = re.compile(r"\s*#{1,6}(?:\s|$)")
_BLANK = re.compile(r"(?:[\s*_=+•・-]|[0-9]+[.)]|\[ ?\])*+")
_TICKED = re.compile(r"\s*+(?:[-*+]|[0-9]+[.)])?\s*\[[xX✓✔]\]")
_NOTHING = re.compile(
    r"\W*+(?:none|nothing|nobody|no one|n/a|null|never|なし|特になし|無し|无|無)?\W*"
)
# "Done with the draft" is not finished; "Done: shipped on Monday" is.
_FINISHED = re.compile(
    r"\W*(?:done|finished|closed|completed?|cancell?ed|resolved|完了|終了|中止|已?完成)"
    r"(?: on)? ?(?:$|[^\w\s,?]|[0-9])"
)
_UNTIL = re.compile(r"(?:(?:valid )?until|期限)[\s*_`\"']*+[:=](.*)", re.IGNORECASE)
_FAR_APART = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2061, 1, 1, tzinfo=UTC))


def without_comments(text: str) -> str:
    """A comment that is never closed stays, so that a slip cannot hide the rest of a file."""
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0 and (end := text.find("-->", start)) >= 0:
        kept.append(text[position:start])
        position = end + len("-->")
    return "".join([*kept, text[position:]])


def checklist_items(text: str) -> list[str]:
    """The lines that ask for something, with the headings that they stand under."""
    items: list[str] = []
    heading: list[str] = []
    lines = without_comments(text).splitlines()
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if _HEADING.match(line) or below.startswith("==="):
            heading = [line.strip()]
        elif not (_BLANK.fullmatch(line) or _TICKED.match(line)):
            items += [*heading, line.rstrip()]
            heading = []
    return items


def unfinished_matter(path: str, text: str) -> Matter | None:
    """It is finished once its state says so and nothing is next, awaited or promised."""
    found = _sections(text)
    preamble = found.pop("", "")
    state = found.pop("state", "")
    pending = {name: body for name, body in found.items() if not _NOTHING.fullmatch(_folded(body))}
    if _FINISHED.match(_folded(state)) and not pending:
        return None
    shown = {"state": state or preamble, **pending}
    return Matter(
        path=path, **{name: cut(body, SECTION_CHARACTERS) for name, body in shown.items()}
    )


def _sections(text: str) -> dict[str, str]:
    """By section; what stands under no known heading is under the empty name."""
    bodies: dict[str, list[str]] = {}
    section, level = "", 0
    for line in without_comments(text).splitlines():
        title, *rest = re.split("[:：]", line, maxsplit=1)
        hashes = len(line.lstrip()) - len(line.lstrip().lstrip("#")) if _HEADING.match(line) else 0
        if named := _SECTIONS.get(_folded(title).lstrip("0123456789.) ")):
            section, level, line = named, hashes, "".join(rest).strip(_DECORATION)
        elif hashes and (not level or hashes <= level):
            section, level, line = "", 0, ""
        if not (_BLANK.fullmatch(line) or (_TICKED.match(line) and section != "state")):
            bodies.setdefault(section, []).append(line.strip())
    return {name: " ".join(lines) for name, lines in bodies.items()}


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip(_DECORATION)


def note_until(text: str, zone: tzinfo) -> datetime | None:
    """When a note stops being true. A date alone lasts to the end of that day."""
    for line in text.splitlines():
        if match := _UNTIL.match(unicodedata.normalize("NFKC", line).lstrip(_DECORATION + "\"'")):
            value = match[1].partition(" #")[0].strip(" \t*_`\"'“”,")
            return None if _NOTHING.fullmatch(value.casefold()) else _fixed_time(value, zone)
    return None


def _fixed_time(value: str, zone: tzinfo) -> datetime:
    """A time that depends on when it is read, such as `friday`, would never arrive."""
    first, second = (read_time(value, now, zone, edge="end") for now in _FAR_APART)
    if first != second:
        text = shorten(value, 60)
        raise Invalid(_("“{text}” is not a full date. Write it like 2027-10-30.", text=text))
    return first


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} [cut]"
