"""The kinds of schedule, and the bounds that any of them can have."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from hourhand.schedule.duration import Duration, parse_length
from hourhand.schedule.fields import ActiveHours as ActiveHours
from hourhand.schedule.fields import (
    Country,
    CronExpression,
    HourStep,
    Interval,
    Moment,
    MonthDays,
    Times,
    Weekdays,
)


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class At(_Value):
    """Once."""

    kind: Literal["at"] = "at"
    at: Moment


class Every(_Value):
    """The anchor plus whole intervals. `24h` is elapsed time; `1d` keeps the time of day."""

    kind: Literal["every"] = "every"
    every: Interval
    anchor: Moment | None = None

    @property
    def interval(self) -> timedelta:
        return parse_length(self.every).elapsed

    @property
    def keeps_time_of_day(self) -> bool:
        return parse_length(self.every).in_days


class Hourly(_Value):
    """At a minute past every hour, or past every few hours counted from midnight."""

    kind: Literal["hourly"] = "hourly"
    hours: HourStep = 1
    minute: int = Field(default=0, ge=0, le=59)


class Daily(_Value):
    kind: Literal["daily"] = "daily"
    times: Times


class Weekly(_Value):
    kind: Literal["weekly"] = "weekly"
    days: Weekdays
    times: Times


class Monthly(_Value):
    """The 29th to the 31st fall on the last day of shorter months."""

    kind: Literal["monthly"] = "monthly"
    days: MonthDays
    times: Times


class Cron(_Value):
    kind: Literal["cron"] = "cron"
    expr: CronExpression


class Manual(_Value):
    """Only when asked or triggered."""

    kind: Literal["manual"] = "manual"


Schedule = Annotated[
    At | Every | Hourly | Daily | Weekly | Monthly | Cron | Manual, Field(discriminator="kind")
]


class Bounds(_Value):
    """Times outside the bounds are not occurrences."""

    start: Moment | None = None
    end: Moment | None = None
    active_hours: ActiveHours | None = None
    active_days: Weekdays | None = None
    max_runs: int | None = Field(default=None, ge=1, le=1_000_000_000)
    working_days: Country | None = None
    jitter: Duration | None = None
