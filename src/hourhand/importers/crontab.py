"""A user's crontab, or a system one with a user column."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from hourhand.domain.task import MAX_BATCH
from hourhand.domain.values import MAX_TEXT
from hourhand.errors import Invalid, TooLarge
from hourhand.i18n import _
from hourhand.importers.credentials import Quoting, masked
from hourhand.importers.draft import NO_LIMIT, VARIABLE, Draft, Reading, digest, drafts_of
from hourhand.importers.files import at_line

MOST_VARIABLES = 100
_SETTING = re.compile(rf"""(['"]?)({VARIABLE.pattern})\1\s*=\s*(.*)""")
_JOB = re.compile(r"-?(@\S+|[0-9*~]\S*(?:\s+\S+){4})\s+(.+)")
_LEGEND = re.compile(r"m\s+h\s+dom\s+mon\s+dow\s+(user\s+)?command|(\*\s+){5}(user)?", re.I)
_ACCOUNT = re.compile(r"[a-z_][\w.-]*\$?\s+\S", re.I)
_USUAL_ACCOUNTS = {"root", "nobody", "daemon", "www-data", "apache", "postgres", "ubuntu", "pi"}
_FOR_CRON = {"CRON_TZ", "MAILTO", "MAILFROM", "RANDOM_DELAY", "CONTENT_TYPE"}
_ESCAPE_OR_PERCENT = re.compile(r"\\.|%")


class Line(NamedTuple):
    number: int
    text: str
    comment: str
    settings: dict[str, str]


def read(reading: Reading) -> list[Draft]:
    lines, legend_has_user = _lines(reading.request.text)
    commands = [match[2] for line in lines if (match := _JOB.fullmatch(line.text))]
    if lines and not commands:
        raise at_line(lines[0].number, _not_a_job())
    system = reading.request.system
    if system is None:
        known = legend_has_user or any(text.split()[0] in _USUAL_ACCOUNTS for text in commands)
        if system := known and all(map(_ACCOUNT.match, commands)):
            reading.notes.append(_("The word after each schedule was read as a user's name."))
    if lines:
        reading.notes.append(
            _(
                "What cron would mail goes to the inbox, but standard error is shown only when a "
                "command fails. Commands are stopped at the longest timeout that policy allows."
            )
        )
    return drafts_of(lines, _Table(reading, bool(system)).fill)


def _lines(text: str) -> tuple[list[Line], bool]:
    """The lines that should be jobs, and whether a comment names a user column."""
    lines, settings, comment, has_user = list[Line](), dict[str, str](), "", False
    for number, raw in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), start=1):
        above, comment, line = comment, "", raw.strip()
        if line.startswith("#"):
            remark = line.lstrip("# \t")
            if legend := _LEGEND.match(remark):
                has_user = has_user or bool(legend[1] or legend[3])
            elif not (_JOB.fullmatch(remark) and re.match(r"@|\S+\s+[0-9*]", remark)):
                comment = "" if _SETTING.fullmatch(remark) else remark.strip("#-=* \t")
        elif setting := _SETTING.fullmatch(line):
            name = setting[2].upper() if setting[2].upper() in _FOR_CRON else setting[2]
            settings = settings | {name: _unquoted(setting[3])}
            if len(settings) > MOST_VARIABLES:
                raise TooLarge(
                    _("A crontab can set at most {limit} variables.", limit=MOST_VARIABLES)
                )
        elif line:
            lines.append(Line(number, line, above, settings))
            if len(lines) > MAX_BATCH:
                break
    return lines, has_user


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _not_a_job() -> Invalid:
    return Invalid(_("A crontab line has five time fields, or a word like @daily, then a command."))


def command_and_input(text: str) -> tuple[str, str]:
    """The first bare % ends the command, and later ones end lines of its input."""
    lines = _ESCAPE_OR_PERCENT.sub(
        lambda found: {"%": "\n", r"\%": "%"}.get(found[0], found[0]), text
    )
    command, __, given = lines.partition("\n")
    return command, f"{given}\n" if given and not given.endswith("\n") else given


@dataclass
class _Table:
    reading: Reading
    system: bool
    seen: Counter[str] = field(default_factory=Counter)

    def fill(self, draft: Draft, line: Line) -> None:
        draft.name = _("Line {number}", number=line.number)
        try:
            self._fill(draft, line)
        except Invalid as error:
            raise at_line(line.number, error) from None

    def _fill(self, draft: Draft, line: Line) -> None:
        if not (job := _JOB.fullmatch(line.text)):
            raise _not_a_job()
        times, text = " ".join(job[1].lower().split()), job[2]
        # Lines have no ids, so the same line is the same job, wherever it has moved to.
        self.seen[same := digest(times, masked(text[:MAX_TEXT]).split())] += 1
        draft.identify("crontab", same if self.seen[same] == 1 else f"{same}-{self.seen[same]}")
        if self.system:
            if not _ACCOUNT.match(text):
                raise Invalid(_("A system crontab has a user's name before each command."))
            user, text = text.split(maxsplit=1)
            draft.notes.append(
                _("It ran as {user}. Here it runs as the user who runs Hourhand.", user=user)
            )
        draft.call(line.comment, text)
        if times == "@reboot":
            raise Invalid(_("Nothing here runs at start-up. Keep this line in cron."))
        draft.task = {
            "schedule": {"kind": "cron", "expr": times},
            "timezone": line.settings.get("CRON_TZ") or self.reading.zone_for_job(),
            "catch_up": False,
            "timeout": NO_LIMIT,
        }
        _obey_settings(draft, line.settings)
        self._command(draft, text, line.settings)

    def _command(self, draft: Draft, text: str, settings: dict[str, str]) -> None:
        quoting = Quoting(self.reading.keyring)
        command, given = command_and_input(text)
        lines = [quoting.export(*item) for item in settings.items() if item[0] not in _FOR_CRON]
        run = f"exec {quoting.word(settings.get('SHELL') or '/bin/sh')} -c {quoting.word(command)}"
        if given:
            run = f"printf %s {quoting.word(given)} | {run}"
            draft.notes.append(_("As in cron, what follows its first % is the command's input."))
        if "\\\\" in command:
            draft.notes.append(_("Its double backslashes are kept. Debian's cron halves them."))
        script = draft.run_in_bash([*lines, 'cd "$HOME" || exit', run], quoting)
        draft.action = {"kind": "script", **script}


def _obey_settings(draft: Draft, settings: dict[str, str]) -> None:
    if "MAILTO" not in settings:
        draft.task["channels"] = ["inbox"]
    elif settings["MAILTO"]:
        draft.routes.append("email")
    if (minutes := settings.get("RANDOM_DELAY", "0")) != "0":
        draft.task["bounds"] = {"jitter": f"{minutes}m"}
        draft.notes.append(_("RANDOM_DELAY became a jitter of that length."))
