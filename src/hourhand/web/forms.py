"""Forms: reading what a browser posts, and showing it again with the refusal beside its field.

A field is named by its dotted path in the model that it fills. A name ending in `[]` is a list,
with an item for each value or line. A blank field is None.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hourhand.errors import HourhandError

Values = dict[str, Any]
DEEPEST = 3
ORDERED = ("fallbacks", "command")


def nested(posted: Iterable[tuple[str, object]]) -> Values:
    values: Values = {}
    for name, given in posted:
        if not isinstance(given, str):
            continue
        text = given.replace("\r\n", "\n")  # Browsers send every line break as CRLF.
        *parents, leaf = name.removesuffix("[]").split(".", DEEPEST)
        place = values
        for parent in parents:
            place[parent] = section(place, parent)
            place = place[parent]
        if name.endswith("[]"):
            earlier = place[leaf] if isinstance(place.get(leaf), list) else []
            place[leaf] = earlier + [line.strip() for line in text.split("\n") if line.strip()]
        else:
            place[leaf] = text or None
    return values


def section(values: Mapping[str, Any], name: str) -> Values:
    return found if isinstance(found := values.get(name), dict) else {}


def only(values: Mapping[str, Any], names: Iterable[str]) -> Values:
    return {name: values[name] for name in names if name in values}


def filled(values: Mapping[str, Any]) -> Values:
    """Without the blanks, so that the model's defaults apply."""
    return {
        name: filled(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value is not None
    }


def changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> Values:
    """The edit that the person made. What they left alone is not sent, so it cannot be rounded."""
    changes: Values = {}
    for name, new in after.items():
        old = before.get(name)
        if isinstance(new, dict):
            same = isinstance(old, dict) and old.get("kind") == new.get("kind")
            if inner := changed(section(before, name), new) if same else filled(new):
                changes[name] = inner
        elif _comparable(name, old) != _comparable(name, new):
            changes[name] = new
    return changes


def _comparable(name: str, value: object) -> object:
    if not isinstance(value, list):
        return as_text(value)
    # Ticked boxes arrive in the page's order, whatever order they were saved in.
    return value if name in ORDERED else set(map(as_text, value))


def as_text(value: object, between: str = ", ") -> str:
    if isinstance(value, list | tuple):
        return between.join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).replace("\r\n", "\n")


class Form:
    """What a template needs to draw one form."""

    def __init__(
        self, action: str, values: Mapping[str, Any], refusal: HourhandError | None = None
    ) -> None:
        self.action, self._values = action, values
        self.unplaced = refusal
        """The refusal, until a field has shown it."""

    def id(self, name: str) -> str:
        return re.sub(r"\W+", "-", f"f{self.action}-{name}")

    def text(self, name: str, between: str = ", ") -> str:
        return as_text(self._find(name), between)

    def chosen(self, name: str) -> list[str]:
        return [one for one in self.text(name, "\n").split("\n") if one]

    def take_error(self, name: str) -> str | None:
        refusal = self.unplaced
        if refusal and f"{refusal.field}.".startswith(f"{name}."):
            self.unplaced = None
            return refusal.message
        return None

    def _find(self, name: str) -> object:
        *parents, leaf = name.split(".")
        place = self._values
        for parent in parents:
            place = section(place, parent)
        return place.get(leaf)
