"""Reading another program's JSON, whose shape has changed between its versions."""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, TypeVar

from hourhand.errors import Invalid
from hourhand.i18n import _

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Fields:
    """An object's fields in any letter case. Of several names, the first with a value counts."""

    def __init__(self, given: object) -> None:
        if not isinstance(given, dict):
            raise ValueError
        self._values = {
            name.strip().lower(): value for name, value in given.items() if value not in (None, "")
        }

    def __bool__(self) -> bool:
        return bool(self._values)

    def raw(self, *names: str) -> Any:
        return self._read(names, lambda value: value)

    def over(self, other: "Fields") -> "Fields":
        return Fields(other._values | self._values)

    def part(self, *names: str) -> "Fields":
        return self._read(names, Fields) or Fields({})

    def text(self, *names: str) -> str:
        """Exactly as it was written."""
        return self._read(names, _text) or ""

    def label(self, *names: str) -> str:
        return self.text(*names).strip()

    def word(self, *names: str) -> str:
        return self.label(*names).lower()

    def texts(self, *names: str) -> list[str] | None:
        return self._read(
            names, lambda value: list(map(_text, value if isinstance(value, list) else [value]))
        )

    def variables(self, name: str) -> dict[str, str]:
        self.part(name)
        found = self._read((name,), lambda given: {key: _text(given[key]) for key in given})
        return found or {}

    def flag(self, *names: str) -> bool | None:
        return self._read(names, lambda value: _FLAGS[str(value).strip().lower()])

    def number(self, *names: str) -> float | None:
        return self._read(names, _number)

    def duration(self, name: str, unit: timedelta) -> timedelta | None:
        return self._read((name,), lambda value: _number(value) * unit)

    def time(self, *names: str, zone: tzinfo = UTC) -> datetime | None:
        """ISO 8601, in `zone` if it has no offset, or else milliseconds since 1970."""
        return self._read(names, lambda value: _time(value, zone))

    def _read(self, names: tuple[str, ...], convert: Callable[[Any], T]) -> T | None:
        for name in names:
            if (value := self._values.get(name.lower())) is not None:
                try:
                    return convert(value)
                except (ValueError, KeyError, OverflowError):
                    raise Invalid(_("Its {field} cannot be read.", field=name)) from None
        return None


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError
    return str(value)


def _number(value: object) -> float:
    if not math.isfinite(number := float(_text(value))):
        raise ValueError
    return number


def _time(value: object, zone: tzinfo) -> datetime:
    text = _text(value).strip()
    if not isinstance(value, str) or text.isdecimal():
        return _EPOCH + timedelta(milliseconds=_number(text))
    moment = datetime.fromisoformat(text.upper())
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
