"""A job on its way to becoming a task, and what all sources do alike."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar, get_args

from hourhand.domain.backend import Grant, Thinking
from hourhand.domain.task import MAX_BATCH
from hourhand.domain.transfer import ImportRequest
from hourhand.domain.values import MAX_TEXT
from hourhand.errors import Invalid, TooLarge
from hourhand.i18n import _
from hourhand.importers.credentials import Keyring, Quoting, masked
from hourhand.importers.fields import Fields
from hourhand.importers.files import MAX_FILE
from hourhand.schedule.duration import format_duration
from hourhand.schedule.wallclock import format_local

Job = TypeVar("Job")

VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
NO_LIMIT = timedelta.max
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def one_line(text: str, length: int) -> str:
    """Fit to show, whatever the source held."""
    line = _CONTROLS.sub(" ", masked(text[: length + 2000])).strip()
    return line if len(line) <= length else f"{line[: length - 1]}…"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


@dataclass
class Draft:
    """`task` and `action` hold fields as REST takes them. The rest depends on the install."""

    key: str
    name: str
    task: dict[str, Any] = field(default_factory=dict)
    action: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    left_out: str | None = None
    routes: list[str] = field(default_factory=list)
    """The kinds of place that results went to, such as `telegram`. Never an address."""
    failure_routes: list[str] = field(default_factory=list)
    upstream: list[str] = field(default_factory=list)
    """Keys."""
    secrets: list[str] = field(default_factory=list)
    folder: str = ""
    """Where its agent worked."""
    recorded_next: datetime | None = None
    """The source's own next time for a cron with no zone, which shows up a wrong zone."""

    def identify(self, origin: str, id: str) -> None:
        self.key = f"{origin}:{id if re.fullmatch(r'[!-~]{1,100}', id) else digest(id)}"

    def call(self, name: str, otherwise: str) -> None:
        self.name = one_line(name, 200) or one_line(otherwise, 50) or self.key

    def prose(self, text: str) -> str:
        """Text past the limit is refused later, and is not worth searching."""
        if (safe := masked(text) if len(text) <= MAX_TEXT else text) != text:
            self.notes.append(_("A credential in its text was replaced with [secret]."))
        return safe

    def switched_off(self, reason: str) -> None:
        self.notes.append(
            _("It was switched off ({reason}).", reason=one_line(reason, 100))
            if reason
            else _("It was switched off.")
        )

    def once(self, at: datetime | None, now: datetime) -> None:
        if at and at <= now:
            raise Invalid(_("Its only time, {time} UTC, has passed.", time=format_local(at, UTC)))
        self.task["schedule"] = {"kind": "at", "at": at}

    def every(self, interval: timedelta | None, anchor: datetime | None) -> None:
        """Both sources count elapsed time, so a day is 24 hours."""
        every = format_duration(interval or timedelta(0), days=False)
        self.task["schedule"] = {"kind": "every", "every": every, "anchor": anchor}
        if not anchor:
            self.notes.append(_("It has no starting point, so its interval counts from now."))

    def cron(self, fields: list[str]) -> None:
        """For sources that OR the day fields even if one starts with `*`, as Debian does not."""
        if len(fields) in (5, 6) and not {fields[-3], fields[-1]} & {"*", "?"}:
            fields[-3] = re.sub(r"^\*", "1-31", fields[-3])
            fields[-1] = re.sub(r"^\*", "0-6", fields[-1])
        self.task["schedule"] = {"kind": "cron", "expr": " ".join(fields)}

    def think(self, level: str) -> None:
        if (level := "off" if level == "none" else level) in get_args(Thinking):
            self.action["thinking"] = level
        elif level:
            self.notes.append(_("The thinking level {level} does not exist here.", level=level))

    def equip(self, had: list[str] | None, equivalents: dict[str, Grant]) -> None:
        """None stands for every tool. Nothing that runs on the host is ever granted."""
        if had is None or "*" in (names := [name.strip().lower() for name in had]):
            self.action["tools"] = ["web", "files"]
            self.notes.append(
                _("It could use every tool. It has the web, and files in its own folder.")
            )
            return
        tools = self.action["tools"] = sorted({equivalents[n] for n in names if n in equivalents})
        if {"files", "shell"}.intersection(tools):
            self.notes.append(
                _("Its files and commands stay in its folder, and commands have no network.")
            )
        if lost := [name for name in names if name not in equivalents]:
            self.notes.append(_("These tools have no equivalent: {names}.", names=", ".join(lost)))

    def run_in_bash(self, lines: Iterable[str], quoting: Quoting) -> dict[str, Any]:
        self.secrets += quoting.secrets
        return {"language": "bash", "source": "\n".join(lines) + "\n"}


@dataclass
class Reading:
    """One import."""

    request: ImportRequest
    zone: str
    """For jobs that name none."""
    now: datetime
    keyring: Keyring
    notes: list[str] = field(default_factory=list)
    assumed_zone: bool = False

    def zone_for_job(self) -> str:
        if not (self.request.timezone or self.assumed_zone):
            self.assumed_zone = True
            self.notes.append(
                _("Jobs that name no time zone were read in yours, {zone}.", zone=self.zone)
            )
        return self.zone


def drafts_of(jobs: Sequence[Job], fill: Callable[[Draft, Job], None]) -> list[Draft]:
    """A job that cannot be read is left out, and the rest go on."""
    if len(jobs) > MAX_BATCH:
        raise TooLarge(_("An import can hold at most {limit} jobs.", limit=f"{MAX_BATCH:,}"))
    drafts, size = [], 0
    for number, job in enumerate(jobs, start=1):
        drafts.append(draft := Draft("", _("Job {number}", number=number)))
        try:
            fill(draft, job)
        except Invalid as error:
            draft.left_out = str(error)
        # Many jobs can share one script or one set of variables, and each gets a copy.
        size += len(draft.action.get("gate", draft.action).get("source", ""))
        if size > MAX_FILE:
            raise TooLarge(_("The scripts of one import can add up to at most 32 MiB."))
    return drafts


def fields_of(job: object) -> Fields:
    if not isinstance(job, dict):
        raise Invalid(_("This entry is not a job."))
    return Fields(job)


def belongs_to(origin: str) -> Invalid:
    """Both programs call their file jobs.json."""
    return Invalid(_("It looks like another program's job. Import it as {origin}.", origin=origin))


def route_kind(target: str) -> str:
    """`telegram` for `telegram:123`. What follows the colon may be a credential."""
    kind = target.partition(":")[0].strip().lower()
    if kind in ("http", "https"):
        return "webhook"
    return kind if re.fullmatch(r"[a-z][a-z_-]{0,19}", kind) else "last"
