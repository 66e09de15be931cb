"""A file of tasks: the task model, with keys and titles where the API has ids."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from pydantic import Field, create_model

from hourhand.domain.action import Prompt, Reminder, Script
from hourhand.domain.task import MAX_BATCH, TaskSpec
from hourhand.domain.values import Input, Line, Several, parse
from hourhand.errors import Forbidden, Invalid
from hourhand.i18n import _
from hourhand.importers import yaml_reader
from hourhand.importers.files import at_line
from hourhand.importers.yaml_reader import Section, line_of
from hourhand.schedule.zones import load_zone

MOMENTS = (("schedule", "at"), ("schedule", "anchor"), ("bounds", "start"), ("bounds", "end"))
_KEYWORDS = {"kind", "language", "when", "thinking", "tools"}
_COUNTS = {"max_tokens", "max_requests", "max_runs", "daily_tokens", "monthly_tokens"}
_LISTS = {
    *("channels", "failure_channels", "fallbacks", "tools"),
    *("mcp_servers", "secrets", "skills", "upstream"),
}
_EXPONENT = re.compile(r"[0-9]{1,15}(\.[0-9]{1,15})?[eE]\+?[0-9]{1,2}")


class Links(Input):
    """What an agent task refers to."""

    upstream: Several[Line] = ()
    """The keys of the tasks whose results it receives."""
    chat: Line | None = None
    """The title of a pinned chat to work in."""


class _Entry(TaskSpec):
    key: Line | None = None
    """What matches this entry to a saved task. By default its name."""
    paused: bool | None = None
    """Left out, a new task starts active and a saved one stays as it is."""


class Entry(NamedTuple):
    key: str
    spec: TaskSpec
    """Without its links."""
    links: Links
    paused: bool | None
    written: Section


@contextmanager
def located(written: Section) -> Iterator[None]:
    """Say which line a refusal is about."""
    try:
        yield
    except (Invalid, Forbidden) as error:
        message = at_line(line_of(written, error.field), error).message
        raise (Forbidden if isinstance(error, Forbidden) else Invalid)(message) from None


def read(text: str) -> list[Entry]:
    document = yaml_reader.load(text)
    if not isinstance(document, Section):
        raise at_line(1, _("A task file starts with `tasks:`, followed by a list of tasks."))
    entries: dict[str, Entry] = {}
    with located(document):
        for name in document:
            if name != "tasks" and not name.startswith("x-"):
                raise Invalid(_("There is no such field."), field=name)
        listed = document.get("tasks")
        if not isinstance(listed, list) or not all(isinstance(one, Section) for one in listed):
            raise Invalid(_("This must be a list of tasks, each with its fields."), field="tasks")
    for written in listed:
        with located(written):
            entry = _entry(written)
            if (first := entries.setdefault(entry.key, entry)) is not entry:
                message = _("The task on line {line} has the same key.", line=first.written.line)
                raise Invalid(message, field="key")
    return list(entries.values())


def _entry(written: Section) -> Entry:
    fields, links = _tidied(written), {}
    if isinstance(action := fields.get("action"), dict) and action.get("kind") == "agent":
        if "chat_id" in action:
            raise Invalid(_("Give the chat's title, as `chat`."), field="action.chat_id")
        links = {name: action.pop(name) for name in Links.model_fields if name in action}
    given = parse(_Entry, fields)
    try:
        linked = parse(Links, links)
    except Invalid as error:
        raise Invalid(error.message, field=f"action.{error.field}") from None
    key = given.key or given.name
    return Entry(key, given.model_copy(update={"key": key}), linked, given.paused, written)


def _tidied(section: Section, depth: int = 0) -> dict[str, Any]:
    """In the spellings that the task model takes. An empty field is one left out."""
    fields = {}
    for name, value in section.items():
        if isinstance(value, Section) and depth < yaml_reader.MAX_DEPTH:
            value = _tidied(value, depth + 1)
        elif name in _LISTS and isinstance(value, str | list):
            items = _items(name, value) if isinstance(value, str) else value
            value = [_scalar(name, item) for item in items]
        if value is not None:
            fields[name] = _scalar(name, value)
    return fields


def _items(name: str, text: str) -> list[str]:
    """Only a task's key can hold a comma."""
    return [text] if name == "upstream" else [item.strip() for item in text.split(",")]


def _scalar(name: str, value: Any) -> Any:
    if isinstance(value, str) and name in _KEYWORDS:
        return value.strip().lower()
    if isinstance(value, str) and name in _COUNTS and _EXPONENT.fullmatch(value):
        return float(value)
    return value


def fields_of(
    key: str, spec: TaskSpec, upstream: Sequence[str], chat: str | None, paused: bool
) -> dict[str, Any]:
    """What a file says of a saved task: the fields that are not at their defaults."""
    given = TaskSpec.__pydantic_serializer__.to_python(
        spec, mode="json", exclude_defaults=True, exclude={"key": True, "action": {"chat_id"}}
    )
    fields = {"key": key, "name": spec.name, **({"paused": True} if paused else {}), **given}
    fields["schedule"] = {"kind": spec.schedule.kind, **given["schedule"]}
    lead = {"kind": spec.action.kind, **({"prompt": spec.prompt.prompt} if spec.prompt else {})}
    action = fields["action"] = lead | given["action"]
    action.pop("upstream", None)
    action |= {"upstream": list(upstream)} if upstream else {}
    action |= {"chat": chat} if chat else {}
    for part, name in MOMENTS:
        if isinstance(moment := getattr(getattr(spec, part), name, None), datetime):
            local = moment.astimezone(load_zone(spec.timezone or "UTC"))
            # Before standard time, offsets had seconds, which RFC 3339 cannot write.
            whole_minutes = len(f"{local:%z}") == len("+0000")
            fields[part][name] = (local if whole_minutes else moment).isoformat()
    return fields


def json_schema() -> dict[str, Any]:
    kept: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in Prompt.model_fields.items()
        if name not in ("chat_id", "upstream")
    }
    prompt = create_model("Prompt", __base__=Links, **kept)
    action: Any = Annotated[Reminder | Script | prompt, Field(discriminator="kind")]
    task = create_model("Task", __base__=_Entry, action=(action, ...))
    tasks: Any = list[task]
    file = create_model("TaskFile", __base__=Input, tasks=(tasks, Field(max_length=MAX_BATCH)))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **file.model_json_schema(),
        "patternProperties": {"^x-": {}},
    }
