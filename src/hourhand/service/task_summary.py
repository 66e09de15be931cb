"""A task in words, leaving out nothing that a person would want to know before agreeing to it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hourhand.domain.action import Prompt, Reminder, Script
from hourhand.domain.task import TaskSpec
from hourhand.i18n import _

_FIELDS = set(TaskSpec.model_fields)
_WORDED = {"name", "schedule", "bounds", "timezone", "channels"} | {
    f"action.{field}" for field in ("kind", "text", "source", "prompt", "tools", "gate.source")
}


def summary(spec: TaskSpec) -> str:
    """All but its name and schedule. A setting with no sentence of its own is listed by field."""
    action = spec.action
    lines = [
        _("Results go to: {channels}", channels=", ".join(spec.channels))
        if spec.channels
        else _("Results are recorded, and go to no channel.")
    ]
    if isinstance(action, Prompt):
        lines.append(
            _("Tools: {tools}", tools=", ".join(action.tools))
            if action.tools
            else _("It has none of the built-in tools.")
        )
    settings = _flat(spec.model_dump(mode="json", include=_FIELDS, exclude_defaults=True))
    lines += [
        f"{path.removeprefix('action.')}: {_value(value)}"
        for path, value in settings.items()
        if path not in _WORDED and path.partition(".")[0] not in _WORDED
    ]
    for heading, text in _texts(action):
        # Marked off line by line, so that the text cannot pass for part of the summary.
        lines += [heading, *(f"> {line}" for line in text.splitlines())]
    return "\n".join(lines)


def differences(before: TaskSpec, after: TaskSpec) -> Sequence[str]:
    """The fields that an edit changes."""
    old, new = (_flat(spec.model_dump(mode="json", include=_FIELDS)) for spec in (before, after))
    changed = (path for path in old | new if old.get(path) != new.get(path))
    names = ("schedule" if path.startswith("schedule.") else path for path in changed)
    return list(dict.fromkeys(name.removeprefix("action.") for name in names))


def _texts(action: Reminder | Script | Prompt) -> Iterator[tuple[str, str]]:
    if isinstance(action, Reminder):
        yield _("It sends this reminder:"), action.text
    elif isinstance(action, Script):
        yield _("It runs this {language} script:", language=action.language), action.source
    else:
        if action.gate:
            yield _("It first runs this gate:"), action.gate.source
        yield _("It gives an agent this prompt:"), action.prompt


def _flat(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        path = f"{prefix}{name}"
        flat |= _flat(value, f"{path}.") if isinstance(value, Mapping) else {path: value}
    return flat


def _value(value: object) -> str:
    if isinstance(value, list) and value:
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value)
