"""What commands share: the connection, the usual options, and reading what people give."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from getpass import getpass
from pathlib import Path
from typing import Annotated, Any

import typer

from hourhand.cli.output import Cell, hint, inert, print_json, say, table
from hourhand.client import Client
from hourhand.client.shapes import Page
from hourhand.config import MIB
from hourhand.errors import HourhandError, Invalid, TooLarge

USER_AGENT = "hourhand-cli"
COMPLETION_SECONDS = 2
# Zsh evaluates its completions, and an agent may have chosen the name.
_SAFE_IN_SHELLS = re.compile(r"[^\\$`\"'!\x00-\x1f\x7f-\x9f]+")


@cache
def connect() -> Client:
    return Client(user_agent=USER_AGENT)


def names_at(path: str, key: str = "name") -> Callable[[str], list[str]]:
    """For `autocompletion=`: the names in a list on the server."""

    def complete(incomplete: str) -> list[str]:
        search = incomplete.strip() if path == "/tasks" else None
        try:
            with Client(user_agent=USER_AGENT, timeout=COMPLETION_SECONDS) as client:
                items = client.each(path, 200, q=search or None)
                return [item[key] for item in items if _SAFE_IN_SHELLS.fullmatch(item[key] or "")]
        except HourhandError:
            return []

    return complete


def option(flags: str, help: str, section: str | None = None, **more: Any) -> Any:
    """An option, declared as its help shows it: `--tz ZONE`, or `--follow -f`."""
    words = flags.split()
    value = None if words[-1].startswith("-") else words.pop()
    return typer.Option(*words, metavar=value, help=help, rich_help_panel=section, **more)


Json = Annotated[bool, option("--json", "Print the REST shape.")]
Yes = Annotated[bool, option("--yes -y", "Do not ask first.")]
Limit = Annotated[int, option("--limit -n N", "The most to show.", min=1)]
TaskName = Annotated[
    str,
    typer.Argument(metavar="TASK", help="A task's name or id.", autocompletion=names_at("/tasks")),
]


def show_page(
    page: Page[Any],
    as_json: bool,
    headings: Sequence[str],
    row: Callable[[Any], Sequence[Cell | None]],
    empty: str,
) -> None:
    """A list as JSON or as a table. `empty` says how to get a first item."""
    if as_json:
        print_json(page)
    elif not page["items"]:
        say(empty)
    else:
        table(headings, map(row, page["items"]))
        if page["next_cursor"]:
            hint(f"These are the newest {len(page['items']):,}. Raise --limit to see more.")


def given(**fields: Any) -> dict[str, Any]:
    """The options that were set."""
    return {name: value for name, value in fields.items() if value is not None}


def split(values: Iterable[str] | None) -> list[str] | None:
    """A repeated option, each use of which may hold several with commas. `none` is no items."""
    if not values:
        return None
    items = [item.strip() for value in values for item in value.split(",") if item.strip()]
    if not items:
        raise Invalid("An option was given an empty list. To mean that, write none.")
    return [] if [item.lower() for item in items] == ["none"] else items


def text_or_file(value: str, field: str) -> str:
    """`@FILE` reads a file, `@-` reads standard input, and `@@` stands for a leading `@`."""
    if not value.startswith("@") or value.startswith("@@"):
        return value.removeprefix("@")
    if value == "@-":
        return _decoded(sys.stdin.buffer.read(MIB + 1), "Standard input", field)
    try:
        with Path(value[1:]).expanduser().open("rb") as file:
            return _decoded(file.read(MIB + 1), value[1:], field)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise Invalid(
            f"Cannot read {value[1:]}: {cause}. For text that starts with @, write @@.", field=field
        ) from error


def _decoded(content: bytes, source: str, field: str) -> str:
    if len(content) > MIB:
        raise TooLarge(f"{source} is larger than 1 MiB, the most a request holds.", field=field)
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise Invalid(f"{source} is not UTF-8 text. Save it as UTF-8.", field=field) from None


def read_secret(label: str, *, twice: bool = False, line: bool = False) -> str:
    """From a hidden prompt, or else all of standard input, or its next `line`."""
    if not sys.stdin.isatty():
        read = sys.stdin.buffer.readline if line else sys.stdin.buffer.read
        return _decoded(read(MIB + 1), "Standard input", label).removesuffix("\n")
    typed = getpass(f"{label}: ")
    if twice and getpass("Once more: ") != typed:
        raise Invalid("The two differ. Nothing was changed.")
    return typed


def confirm(question: str, yes: bool) -> None:
    """Asks a person at a terminal. A script goes ahead, as with `rm`."""
    if not yes and sys.stdin.isatty():
        typer.confirm(inert(question), abort=True, err=True)
