"""Options that each stand for a field of a REST document, declared once for several commands."""

import inspect
import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Annotated, Any, Literal, NamedTuple

from hourhand.cli.common import names_at, option, split, text_or_file
from hourhand.errors import HourhandError, Invalid

Document = dict[str, Any]
Command = Callable[..., None]

_TYPES = {"line": str, "text": str, "switch": bool, "list": list[str]}
_GROUPED_DIGITS = re.compile("[0-9]{1,3}(,[0-9]{3})+")
_NEVER_CLEARED = {"action", "schedule", "heartbeat"}


class Flag(NamedTuple):
    declaration: str
    path: str | None
    """Dotted. With none, the flag only sets what it implies."""
    help: str
    takes: Literal["line", "text", "switch", "list"] = "line"
    """Text can be @FILE. A number is a line, which the server reads and checks."""
    implies: Mapping[str, str] = {}
    section: str | None = None
    names: str | None = None
    """The route that lists its values, for completion."""

    @property
    def name(self) -> str:
        return self.declaration.split()[0].split("/")[0]

    @property
    def parameter(self) -> str:
        return "flag" + self.name[1:].replace("-", "_")


def section(title: str, flags: Iterable[Flag]) -> list[Flag]:
    return [flag._replace(section=title) for flag in flags]


def under(prefix: str, flags: Iterable[Flag]) -> list[Flag]:
    return [flag._replace(path=f"{prefix}.{flag.path}") for flag in flags]


def with_flags(flags: Sequence[Flag], *, clearable: bool = False) -> Callable[[Command], Command]:
    """Add the flags to a command, which receives them as the nested document `fields`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(*, clear: list[str] | None = None, **values: Any) -> None:
            taken = [(flag, values.pop(flag.parameter)) for flag in flags]
            chosen = [(flag, value) for flag, value in taken if value not in (None, [])]
            try:
                command(fields=_document(chosen, _cleared(flags, clear)), **values)
            except HourhandError as error:
                used = [flag for flag, _ in chosen]
                error.field = error.field and _blamed(error.field, used, flags)
                raise

        own = inspect.signature(command).parameters
        parameters = [parameter for name, parameter in own.items() if name != "fields"]
        parameters += map(_parameter, [*flags, _CLEAR] if clearable else flags)
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate


def require_changes(fields: Document) -> None:
    if not fields:
        raise Invalid("Nothing to change. Give at least one option; --help lists them.")


_CLEAR = Flag(
    "--clear OPTION", None, "Unset an option, named without its dashes. Repeat for more.", "list"
)


def _parameter(flag: Flag) -> inspect.Parameter:
    complete = names_at(flag.names) if flag.names else None
    declared = option(flag.declaration, flag.help, flag.section, autocompletion=complete)
    return inspect.Parameter(
        "clear" if flag is _CLEAR else flag.parameter,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[_TYPES[flag.takes] | None, declared],
    )


def _cleared(flags: Sequence[Flag], names: list[str] | None) -> dict[str, str]:
    """The paths to unset, and how each was asked for. `gate` names a whole group of fields."""
    paths = {flag.name[2:]: flag.path for flag in flags if flag.path}
    groups = {path.rpartition(".")[0] for path in paths.values() if "." in path}
    named = {group.rpartition(".")[2]: group for group in groups - _NEVER_CLEARED}
    widened = {paths.get(name): group for name, group in named.items()}
    paths = {name: widened.get(path, path) for name, path in paths.items()} | named
    cleared = {}
    for name in split(names) or ():
        if not (path := paths.get(name.lstrip("-").lower())):
            raise Invalid(f"There is no option named {name} to clear.", field="--clear")
        cleared[path] = f"--clear {name}"
    return cleared


def _document(chosen: list[tuple[Flag, Any]], cleared: dict[str, str]) -> Document:
    values: Document = dict.fromkeys(cleared)
    setters = dict(cleared)
    for flag, given in chosen:
        own = {flag.path: _read(flag, given)} if flag.path else {}
        for path, value in {**flag.implies, **own}.items():
            group = path.rpartition(".")[0]
            if group in cleared or values.setdefault(path, value) != value:
                other = cleared.get(group) or setters[path]
                raise Invalid(f"{other} and {flag.name} cannot be used together.")
            setters.setdefault(path, flag.name)
    return _nested(values)


def _nested(values: Document) -> Document:
    document: Document = {}
    for path, value in values.items():
        *parents, last = path.split(".")
        if ".".join(parents) in values:
            continue  # Its whole group is cleared.
        place = document
        for parent in parents:
            place = place.setdefault(parent, {})
        place[last] = value
    return document


def _read(flag: Flag, given: Any) -> Any:
    if flag.declaration.endswith(" SCRIPT") and _names_a_file_here(given):
        advice = f"A script runs in a folder of its own. To use this file, write @{given}."
        raise Invalid(advice, field=flag.name)
    if flag.takes == "text":
        return text_or_file(given, flag.name)
    if flag.declaration.endswith(" DOLLARS"):
        return given.removeprefix("$")
    if flag.declaration.endswith(" N") and _GROUPED_DIGITS.fullmatch(given):
        return given.replace(",", "")
    return split(given) if flag.takes == "list" else given


def _names_a_file_here(script: str) -> bool:
    on_path = os.sep not in script and shutil.which(script)
    return not os.path.isabs(script) and os.path.isfile(script) and not on_path


def _blamed(field: str, used: Sequence[Flag], flags: Sequence[Flag]) -> str:
    """The flag to correct: one that was given if possible, or else the one that is missing."""
    path = ".".join(step for step in field.split(".") if not step.isdigit())
    for flag in [*used, *flags]:
        if flag.path and f".{flag.path}".endswith(f".{path}"):
            return flag.name
    for flag in used:
        if any(f"{own}.".startswith(f"{path}.") for own in (flag.path, *flag.implies)):
            return flag.name
    last = f".{path.rpartition('.')[2]}"
    return next((flag.name for flag in used if f".{flag.path}".endswith(last)), field)
