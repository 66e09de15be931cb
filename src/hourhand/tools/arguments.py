"""The schedule tools' arguments: flat, in plain types that every provider accepts, and as typed."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from hourhand.domain.values import MAX_ID, LongLine

Typed = str | SkipJsonSchema[None]
Names = Annotated[list[str], Field(fail_fast=True)] | SkipJsonSchema[None]
Flag = bool | SkipJsonSchema[None]
Number = int | SkipJsonSchema[None]
RowId = Annotated[int, Field(ge=1, le=MAX_ID)]


def _lean(schema: dict[str, Any]) -> None:
    """Every word of a schema is paid for on every turn."""
    for part in (schema, *schema["properties"].values()):
        for noise in ("title", "default", "minimum", "maximum", "maxLength"):
            part.pop(noise, None)
    schema.pop("description", None)
    schema.pop("additionalProperties", None)


class Flat(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        json_schema_extra=_lean,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Some models fill in every argument, and leave blank those that they do not mean."""
        return {
            name: value
            for name, value in given.items()
            if value is False or value not in (None, "", [], 0)
        }


class OneTask(Flat):
    task: LongLine
    """Id or name."""


class Listing(Flat):
    search: Typed = None
    """Part of the name."""
    state: Literal["current", "finished"] = "current"
    cursor: Typed = None


class History(Flat):
    task: LongLine | SkipJsonSchema[None] = None
    """Id or name. Omit for all."""
    limit: int = Field(5, ge=1, le=20)
    """Up to 20."""


class When(Flat):
    at: Typed = None
    """Once, as typed: 20m, tomorrow 9am, 2027-10-30 10:00."""
    every: Typed = None
    """Interval: 90m, 2d."""
    times: Typed = None
    """Times of day: 09:00,17:30. Daily unless days are given."""
    days: Typed = None
    """Weekdays: mon-fri."""
    month_days: Typed = None
    """1,15,last"""
    cron: Typed = None
    timezone: Typed = None
    """IANA. Omit for the person's."""
    start: Typed = None
    end: Typed = None
    active_hours: Typed = None
    """09:00-18:00"""
    working_days: Typed = None
    """Only this country's: JP."""
    max_runs: Number = None


class Confirmable(Flat):
    confirm: bool = False
    preview_id: RowId | SkipJsonSchema[None] = None

    def asked(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, exclude=set(Confirmable.model_fields))


class Draft(Confirmable, When):
    name: Typed = None
    manual: Flag = None
    """No schedule."""
    remind: Typed = None
    """Text to send as is; costs nothing."""
    prompt: Typed = None
    """Self-contained job for an agent."""
    script: Typed = None
    """Source; runs sandboxed, with no network."""
    language: Literal["bash", "python"] | SkipJsonSchema[None] = None
    tools: Names = None
    """For a prompt: web, files, shell, memory. None by default."""
    mcp_servers: Names = None
    secrets: Names = None
    skills: Names = None
    project: Typed = None
    chat: Typed = None
    """A pinned chat's id, or: this. Omit for a new chat each run."""
    upstream: Names = None
    """Ids of tasks whose results it gets."""
    only_when_it_matters: Flag = None
    channels: Names = None
    """Names to send results to."""


class Creation(Draft):
    agent: Typed = None


class Reference(Confirmable):
    task: LongLine | SkipJsonSchema[None] = None
    """Id or name."""


class Edit(Draft, Reference):
    clear: Names = None
    """Arguments to unset."""


class Deletion(Reference):
    force: bool = False
    """Even if other tasks use its result."""


class Item(Flat):
    item: RowId


class Snooze(Item):
    until: LongLine
    """As typed: 10m, tomorrow 9am."""
