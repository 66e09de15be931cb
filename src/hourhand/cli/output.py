"""Printing. Whatever passes through here is inert: no escape sequence or markup takes effect."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache

from rich.console import Console
from rich.text import Text

Cell = str | Text

GAP = "  "
NARROWEST = 8
NEVER_CUT = ("ID", "Run", "Key", "State", "Status", "Next", "When", "Cost")
# Control characters but tab and newline, and the marks that reorder the text around them.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ACTIVE_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_mid_line = False


@cache
def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def inert(text: str) -> str:
    """With control characters spelled out, as `\\x1b`."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def styled(text: str, style: str = "") -> Text:
    return Text.assemble((inert(text), style))


def joined(*parts: Cell) -> Text:
    return Text.assemble(*(inert(part) if isinstance(part, str) else part for part in parts))


def say(*parts: Cell, stderr: bool = False) -> None:
    console(stderr=stderr).print(joined(*parts))


def hint(text: str) -> None:
    """An aside, on standard error so that it stays out of pipes."""
    console(stderr=True).print(styled(text, "dim"), soft_wrap=not sys.stderr.isatty())


def warn(text: str) -> None:
    say(styled("Warning: ", "bold yellow"), text, stderr=True)


def complain(text: str) -> None:
    say(styled("Error: ", "bold red"), text, stderr=True)


def write(text: str) -> None:
    """A document or a run's output: inert on a terminal, and exact in a pipe or a file."""
    global _mid_line
    if sys.stdout.isatty():
        sys.stdout.write(inert(text))
    else:
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    _mid_line = not text.endswith("\n") if text else _mid_line


def end_line(*, always: bool = False) -> None:
    """Finish the line that `write` left open. A pipe stays exact, unless `always`."""
    global _mid_line
    if _mid_line and (always or sys.stdout.isatty()):
        write("\n")
    elif _mid_line:
        # Both streams may well end up on one screen, or in one log.
        sys.stderr.write("\n")
        _mid_line = False


def print_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    write(_ACTIVE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")


def details(rows: Iterable[tuple[str, Cell | None]], *, indent: int = 0) -> None:
    """Labels and values. A row with no value is left out, and further lines are aligned."""
    shown = [(label, joined(value)) for label, value in rows if value]
    width = max((len(label) for label, _ in shown), default=0)
    for label, value in shown:
        for number, line in enumerate(value.split("\n")):
            say(" " * indent, styled(("" if number else label).ljust(width), "dim"), GAP, line)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell | None]]) -> None:
    """One line a row. On a terminal, the widest columns are cut to fit."""
    grid = [[styled(heading.upper(), "dim") for heading in headings]]
    grid += [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*grid, strict=True)]
    if sys.stdout.isatty():
        cuttable = [at for at, heading in enumerate(headings) if heading not in NEVER_CUT]
        _narrow(widths, cuttable, console().width - len(GAP) * (len(widths) - 1))
    say(Text("\n").join(_aligned(row, widths) for row in grid))


def _aligned(row: list[Text], widths: list[int]) -> Text:
    line = Text()
    for cell, width in zip(row, widths, strict=True):
        cell.truncate(width, overflow="ellipsis", pad=True)
        line.append_text(cell).append(GAP)
    line.rstrip()
    return line


def _one_line(cell: Cell | None) -> Text:
    text = joined(cell or "")
    text.plain = text.plain.replace("\n", " ").replace("\t", " ")
    return text


def _narrow(widths: list[int], cuttable: list[int], room: int) -> None:
    while cuttable and sum(widths) > room:
        widest = max(cuttable, key=widths.__getitem__)
        if widths[widest] <= NARROWEST:
            return
        widths[widest] = min(widths[widest] - 1, max(room, NARROWEST))
