"""The CLI reference, from the help pages: `python -m hourhand.cli.reference > docs/cli.md`."""

from collections.abc import Iterator

import typer
from typer._click import Command, Context

from hourhand.cli.commands import Group
from hourhand.cli.help import Sections, manual, usage
from hourhand.cli.main import app
from hourhand.cli.registry import COMMANDS, SECTIONS

INTRODUCTION = """\
# Command line

<!-- Generated: python -m hourhand.cli.reference > docs/cli.md -->

Commands call the server that runs on the same data folder (`HOURHAND_HOME`), or the one at
`HOURHAND_URL` with `HOURHAND_TOKEN`. `--help` on any command prints its part of this page.

- A task is named by id or by unique name, and a chat by id or title.
- `--json` prints the REST shape.
- An option that takes several values accepts commas or can be repeated; `none` is the empty list.
- A prompt, text or script can be `@FILE`, or `@-` for standard input. Files are UTF-8, with or
  without a BOM or CRLF. `@@` stands for a leading `@`.
- Results go to standard output, and errors and hints to standard error. The exit code is 1 for a
  refusal or a failed run, 2 for wrong usage and 130 for Ctrl-C. A run that its gate skips is no
  failure.
- Control characters in names and output are shown spelled out, as `\\x1b`. Piped into a file or a
  program, a run's output is exact.
- `hourhand --install-completion` sets up Bash, Zsh or fish to complete commands, options and names.
"""

Seen = dict[tuple[tuple[str, str], ...], str]


def reference() -> str:
    root = typer.main.get_group(app)
    context, seen = Context(root), Seen()
    blocks = [INTRODUCTION.rstrip(), _index()]
    for name in COMMANDS:
        command = root.get_command(context, name)
        assert command
        blocks += _describe(command, name, context, seen)
    return "\n\n".join(blocks) + "\n"


def _index() -> str:
    rows = [
        f"| {title} | {', '.join(f'[{name}](#hourhand-{name})' for name in names)} |"
        for title, names in SECTIONS.items()
    ]
    return "\n".join(["| Topic | Commands |", "|---|---|", *rows])


def _describe(command: Command, path: str, context: Context, seen: Seen) -> Iterator[str]:
    page = manual(command, context, {})
    yield f"{'#' * (2 + path.count(' '))} hourhand {path}"
    if not isinstance(command, Group):
        yield f"`{f'hourhand {path} {usage(command)}'.strip()}`"
    yield from page.paragraphs
    if page.examples:
        yield "\n".join(["```sh", *page.examples, "```"])
    yield from _tables(page.sections, path, seen)
    if isinstance(command, Group):
        for name, child in command.commands.items():
            yield from _describe(child, f"{path} {name}", context, seen)


def _tables(sections: Sections, path: str, seen: Seen) -> Iterator[str]:
    """A titled group of options that several commands share is listed once."""
    shared: dict[str, list[str]] = {}
    for title, rows in sections.items():
        first = path if title in ("Arguments", "Options") else seen.setdefault(tuple(rows), path)
        if first != path:
            shared.setdefault(first, []).append(title.partition(" (")[0])
            continue
        lines = [f"| `{_escaped(name)}` | {_escaped(text)} |" for name, text in rows]
        yield "\n".join([f"| {title} | |", "|---|---|", *lines])
    for first, titles in shared.items():
        yield f"From [{first}](#hourhand-{first.replace(' ', '-')}): {'; '.join(titles)}."


def _escaped(text: str) -> str:
    return text.replace("|", "\\|")


if __name__ == "__main__":
    print(reference(), end="")
