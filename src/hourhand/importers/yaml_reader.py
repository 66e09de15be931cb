"""YAML as people mean it. Every scalar is text, and the field that it fills decides its type.

The document is built from the C parser's events, so that limits hold before anything large exists.
"""

import re
from typing import Any

import yaml

from hourhand.domain.task import MAX_BATCH
from hourhand.errors import Invalid
from hourhand.i18n import _
from hourhand.importers.files import MAX_FILE, at_line

MAX_DEPTH = 12
MAX_VALUES = 1_000_000
_NULLS = {"", "~", "null", "Null", "NULL"}
_PROSE = {"name", "text", "prompt"}
_HASH_TAG = re.compile(r"[ \t]+#\w")
_FIRST_INDENT = re.compile(r"^[ \t](?=[ \t]*+[^\s#])", re.MULTILINE)
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)


class Section(dict[str, Any]):
    """A mapping, with its names in lower case, that knows where it was written."""

    __slots__ = ("line", "lines")
    line: int
    lines: dict[str, int]


def line_of(section: Section, path: str | None) -> int:
    """The line of a dotted path, or of as much of it as was written."""
    line, found = section.line, section
    for step in (path or "").split("."):
        if not isinstance(found, Section) or step not in found.lines:
            break
        line, found = found.lines[step], found.get(step)  # type: ignore[assignment]
    return line


def load(text: str) -> Any:
    text = text.removeprefix("\ufeff")
    if (indent := _FIRST_INDENT.search(text)) and indent[0] == "\t":
        # YAML forbids indenting with tabs. Two columns is what lines up under a list's dash.
        text = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), text)
    content = text.encode(errors="surrogatepass")
    try:
        return _Builder(text, content).document()
    except yaml.MarkedYAMLError as error:
        unclosed = error.context_mark and re.search("quoted|flow|simple key", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise _not_yaml(mark.line + 1 if mark else 1, cause) from None
    except yaml.reader.ReaderError as error:
        raise _not_yaml(content.count(b"\n", 0, error.position) + 1, error.reason) from None


def _not_yaml(line: int, cause: str) -> Invalid:
    message = _(
        "This is not valid YAML ({cause}). Check the indentation, and put quotes around text "
        "that starts with a symbol or holds a colon.",
        cause=cause,
    )
    return at_line(line, message)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _at(event: Any, cause: str) -> Invalid:
    return at_line(_line(event), cause)


class _Builder:
    def __init__(self, text: str, content: bytes) -> None:
        self._text = text
        self._next: Any = yaml.CBaseLoader(content).get_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._characters = 0

    def document(self) -> Any:
        self._next()
        if type(self._next()) is yaml.StreamEndEvent:
            return None
        value = self._value(self._next(), 0)
        self._next()
        if type(event := self._next()) is not yaml.StreamEndEvent:
            raise _at(event, _("A second document starts here. Put all tasks in one list."))
        return value

    def _value(self, event: Any, depth: int) -> Any:
        values, characters = self._values, self._characters
        if (kind := type(event)) is yaml.AliasEvent:
            return self._alias(event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _at(event, _("Tags are not read. Put text that starts with ! in quotes."))
        if depth > MAX_DEPTH:
            raise _at(event, _("This is nested more than {limit} levels deep.", limit=MAX_DEPTH))
        if kind is yaml.ScalarEvent:
            self._count(event, 1, len(event.value))
            value = None if event.implicit[0] and event.value in _NULLS else event.value
        else:
            self._count(event, 1, 0)
            value = (
                self._list(depth) if kind is yaml.SequenceStartEvent else self._map(event, depth)
            )
        if event.anchor:
            size = (self._values - values, self._characters - characters)
            self._anchors[event.anchor] = (value, *size)
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _at(event, _("There is no such anchor. Put text that starts with * in quotes."))
        value, values, characters = self._anchors[event.anchor]
        self._count(event, values, characters)
        return value

    def _count(self, event: Any, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_FILE:
            raise _at(
                event, _("With aliases written out, a file can hold 32 MiB and a million values.")
            )

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            if len(items) == MAX_BATCH:
                raise _at(event, _("At most {limit} items are allowed.", limit=f"{MAX_BATCH:,}"))
            items.append(self._value(event, depth + 1))
        return items

    def _map(self, start: Any, depth: int) -> Section:
        section = Section()
        section.line, section.lines = _line(start), {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise _at(event, _("A field's name must be plain text."))
            if (name := event.value.strip().lower()) in section.lines:
                line = section.lines[name]
                raise _at(
                    event, _("{name} is given twice, first on line {line}.", name=name, line=line)
                )
            section.lines[name] = _line(event)
            if type(given := self._next()) is yaml.ScalarEvent and not given.style:
                self._refuse_if_cut(name, given, in_braces=start.flow_style)
            section[name] = self._value(given, depth + 1)
        if "<<" in section:
            _merge(section, section.pop("<<"))
        return section

    def _refuse_if_cut(self, name: str, bare: Any, *, in_braces: bool) -> None:
        """YAML reads `{expr: 0 9 * * 1,3}` and `text: Ship #12` as less than was meant."""
        if in_braces and not bare.value:
            message = _("{name} has no value. Put text that holds a comma in quotes.", name=name)
            raise _at(bare, message)
        if name in _PROSE and _HASH_TAG.match(self._text, bare.end_mark.index):
            message = _(
                "The # would start a comment. Put the text in quotes, or a space after the #."
            )
            raise _at(bare, message)


def _merge(section: Section, given: Any) -> None:
    for base in given if isinstance(given, list) else [given]:
        if not isinstance(base, Section):
            raise at_line(section.lines["<<"], _("Only a group of fields can be merged."))
        for name, value in base.items():
            section.setdefault(name, value)
            section.lines.setdefault(name, base.lines[name])
