"""Small types that every model shares."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    field_validator,
)
from pydantic_core import ErrorDetails

from hourhand.errors import Invalid
from hourhand.i18n import _

MAX_ID = 2**63 - 1
MAX_TEXT = 20_000

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_EXAMPLES: dict[str | int, str] = {
    "schedule": '{"kind": "cron", "expr": "0 9 * * *"}',
    "action": '{"kind": "reminder", "text": "Tea"}',
}


def _readable(text: str) -> str:
    if not text or text.isspace():
        raise Invalid(_("This cannot be empty."))
    return _without_nul(text)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise Invalid(_("Text cannot contain the NUL character."))
    return text


def _one_line(text: str) -> str:
    if not text.isprintable() and any(c < " " or "\x7f" <= c <= "\x9f" for c in text):
        raise Invalid(_("This must be one line, with no control characters."))
    return _readable(text)


def _slug(text: str) -> str:
    if not (text[:1].isalnum() and all(c.isalnum() or c in "-_." for c in text)):
        raise Invalid(_("Use letters, digits, '-', '_' and '.', starting with a letter or digit."))
    return text


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^/@\s]+(/\S*)?", text):
        raise Invalid(_("Write it like https://example.com/v1, with no name or password in it."))
    return text


def _distinct(items: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


Id = Annotated[
    int,
    Field(ge=1, le=MAX_ID),
    PlainSerializer(str, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": "^[0-9]+$"}),
]
Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_one_line)
]
LongLine = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=4000), AfterValidator(_one_line)
]
WebAddress = Annotated[LongLine, AfterValidator(_web_address)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT), AfterValidator(_readable)]
OptionalText = Annotated[str, StringConstraints(max_length=MAX_TEXT), AfterValidator(_without_nul)]
Slug = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, max_length=60),
    AfterValidator(_slug),
]
VariableName = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, to_upper=True, max_length=100, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"
    ),
]
Several = Annotated[tuple[T, ...], Field(max_length=50), AfterValidator(_distinct)]


class Input(BaseModel):
    """Something that a person or an agent supplies."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class Record(BaseModel):
    """Something stored, in the shape that REST answers with."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Page(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = None


class Paging(Input):
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = Field(None, pattern=r"^([0-9]{1,18}(\.[0-9]{1,18})?)?$")

    @field_validator("state", "status", "kind", mode="before", check_fields=False)
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return word.strip().lower() if isinstance(word, str) else word


def parse(model: type[M], given: object) -> M:
    """Validate, and refuse with the first field at fault."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise refusal(error.errors()[0], given) from error


def refusal(fault: ErrorDetails, given: object) -> Invalid:
    cause = fault.get("ctx", {}).get("error")
    message = cause.message if isinstance(cause, Invalid) else _wording(fault)
    return Invalid(message, field=_path(fault, given) or None)


def _path(fault: ErrorDetails, given: Any) -> str:
    """The dotted path as the sender wrote it, without the union tags that pydantic adds."""
    steps = []
    for position, step in enumerate(fault["loc"], start=1):
        parts = dict(enumerate(given)) if isinstance(given, list | tuple) else given
        if isinstance(parts, Mapping) and step in parts:
            given = parts[step]
        elif not (fault["type"] == "missing" and position == len(fault["loc"])):
            continue
        steps.append(str(step))
    if fault["type"].startswith("union_tag"):
        steps.append("kind")
    return ".".join(steps)


def _wording(fault: ErrorDetails) -> str:
    limits = fault.get("ctx", {})
    most, choices = (
        f"{limits.get('max_length', 0):,}",
        limits.get("expected_tags", limits.get("expected")),
    )
    wordings = {
        ("missing", "union_tag_not_found"): _("This is required."),
        ("extra_forbidden",): _("There is no such field."),
        ("string_too_long",): _("At most {limit} characters are allowed.", limit=most),
        ("too_long",): _("At most {limit} items are allowed.", limit=most),
        ("too_short",): _("This cannot be empty."),
        ("string_pattern_mismatch",): _("This is not in the expected form."),
        ("greater_than_equal",): _("This must be at least {limit}.", limit=limits.get("ge")),
        ("less_than_equal",): _("This must be at most {limit}.", limit=limits.get("le")),
        ("int_parsing", "int_type", "float_parsing", "float_type"): _("This must be a number."),
        ("string_type",): _("This must be text."),
        ("bool_parsing", "bool_type"): _("This must be true or false."),
        ("tuple_type", "list_type"): _("This must be a list."),
        ("model_type", "model_attributes_type", "dict_type"): _object_wording(fault),
        ("literal_error", "enum", "union_tag_invalid"): _(
            "Choose one of: {choices}.", choices=choices
        ),
    }
    return next((text for types, text in wordings.items() if fault["type"] in types), fault["msg"])


def _object_wording(fault: ErrorDetails) -> str:
    if example := _EXAMPLES.get(fault["loc"][-1] if fault["loc"] else ""):
        return _("This must be an object, such as {example}.", example=example)
    return _("This must be an object, with named fields.")


def merged(current: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Apply an edit: omitted fields stay, null clears, and another `kind` starts afresh."""
    result = dict(current)
    for name, change in changes.items():
        old = result.get(name)
        if change is None and name in result:
            del result[name]
        elif isinstance(change, Mapping):
            same = isinstance(old, Mapping) and change.get("kind", old.get("kind")) == old.get(
                "kind"
            )
            result[name] = merged(old if same and old else {}, change)
        else:
            result[name] = change
    return result


def edited(current: M, changes: Mapping[str, Any]) -> M:
    return parse(type(current), merged(current.model_dump(mode="json"), changes))
