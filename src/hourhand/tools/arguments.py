"""The schedule tools' arguments: flat, in plain types that every provider accepts, and as typed."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from hourhand.domain.values import MAX_ID, LongLine


def _joined(given: object) -> object:
    return ",".join(map(str, given)) if isinstance(given, list) else given


def _split(given: object) -> object:
    return [name.strip() for name in given.split(",")] if isinstance(given, str) else given


# Models send a list for text with commas in it, and the other way round.
Listed = Annotated[str, BeforeValidator(_joined)] | None
Names = Annotated[list[str], Field(fail_fast=True), BeforeValidator(_split)] | None
RowId = Annotated[int, Field(ge=1, le=MAX_ID)]


def _lean(schema: dict[str, Any]) -> None:
    """Every word of a schema is paid for on every turn."""
    for part in (schema, *schema["properties"].values()):
        part |= part.pop("anyOf", [{}])[0]  # An optional argument is omitted, not null.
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
    search: str | None = None
    """Part of the name."""
    state: Literal["current", "finished"] = "current"
    """Current by default. A one-off that has run is finished."""
    cursor: str | None = None


class History(Flat):
    task: LongLine | None = None
    """Id or name. Omit for all."""
    limit: int = Field(5, ge=1, le=20)
    """Up to 20. The fewer, the more of each result."""


class When(Flat):
    at: str | None = None
    """Once, as typed: 20m, tomorrow 9am, 2027-10-30 10:00."""
    every: str | None = None
    """Interval: 90m, 2d. For a time of day, use times."""
    times: Listed = None
    """Recurring: 09:00,17:30. Daily unless days are given."""
    days: Listed = None
    """With times: mon-fri, or sat,sun."""
    month_days: Listed = None
    """With times: 1,15,last."""
    cron: str | None = None
    timezone: str | None = None
    """IANA. Omit for the person's."""
    start: str | None = None
    """First date."""
    end: str | None = None
    """Last date."""
    active_hours: str | None = None
    """09:00-18:00"""
    working_days: str | None = None
    """Only this country's: JP."""
    max_runs: int | None = None


class Confirmable(Flat):
    confirm: bool = False
    preview_id: RowId | None = None

    def asked(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, exclude=set(Confirmable.model_fields))


class Draft(Confirmable, When):
    name: str | None = None
    manual: bool | None = None
    """Runs only when asked."""
    remind: str | None = None
    """Text to send as is; costs nothing."""
    prompt: str | None = None
    """An agent's whole job, without the schedule. It cannot see this chat."""
    script: str | None = None
    """Source; runs sandboxed, with no network."""
    language: Literal["bash", "python"] | None = None
    tools: Names = None
    """What the prompt needs of: web, files, shell, memory. With none it can look nothing up."""
    mcp_servers: Names = None
    secrets: Names = None
    skills: Names = None
    project: str | None = None
    """A name from schedule_options, not a path."""
    chat: str | None = None
    """A pinned chat's id, or: this. Omit for a new chat each run."""
    upstream: Names = None
    """Ids of tasks whose results it gets."""
    only_when_it_matters: bool | None = None
    """Stay quiet if there is no news."""
    channels: Names = None
    """For results; names from schedule_options. Omit for the usual."""


class Creation(Draft):
    agent: str | None = None


class Reference(Confirmable):
    task: LongLine | None = None
    """Id or name."""


class Edit(Draft, Reference):
    clear: Names = None
    """Arguments to unset: tools, end. Unset days to make it daily."""


class Deletion(Reference):
    force: bool = False
    """Even if other tasks use its result."""


class Item(Flat):
    item: RowId
    """Its number in inbox_list."""


class Snooze(Item):
    until: LongLine
    """As typed: 10m, tomorrow 9am."""
