"""Help pages. A docstring's `Examples:` block is kept as written, and comes last."""

import inspect
import textwrap
from typing import NamedTuple

from typer._click import Command, Context, HelpFormatter
from typer.core import TyperArgument, TyperOption

Sections = dict[str, list[tuple[str, str]]]


class Manual(NamedTuple):
    paragraphs: list[str]
    sections: Sections
    examples: list[str]


def manual(command: Command, ctx: Context, commands: Sections) -> Manual:
    text, _, examples = inspect.cleandoc(command.help or "").partition("Examples:")
    paragraphs = [" ".join(one.split()) for one in text.split("\n\n") if one.strip()]
    sections: Sections = dict(commands)
    for param in command.params:
        if isinstance(param, TyperArgument) and param.help:
            sections.setdefault("Arguments", []).append((_placeholder(param), param.help))
        elif isinstance(param, TyperOption) and not param.hidden:
            sections.setdefault(param.rich_help_panel or "Options", []).append(_row(param, ctx))
    return Manual(paragraphs, sections, textwrap.dedent(examples).strip("\n").splitlines())


def usage(command: Command) -> str:
    arguments = [
        _placeholder(param) if param.required else f"[{_placeholder(param)}]"
        for param in command.params
        if isinstance(param, TyperArgument)
    ]
    has_options = len(arguments) < len(command.params)
    return " ".join([*arguments, *["[OPTIONS]"] * has_options])


def write_manual(page: Manual, formatter: HelpFormatter) -> None:
    for paragraph in page.paragraphs:
        formatter.write_paragraph()
        formatter.write_text(paragraph)
    for title, rows in page.sections.items():
        with formatter.section(title):
            formatter.write_dl(rows)
    if page.examples:
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in page.examples))


def _placeholder(argument: TyperArgument) -> str:
    name = argument.metavar or (argument.name or "").upper()
    return f"{name}..." if argument.nargs == -1 else name


def _row(option: TyperOption, ctx: Context) -> tuple[str, str]:
    flags = ", ".join(sorted(option.opts, key=len))
    if option.secondary_opts:
        flags += f" / {option.secondary_opts[0]}"
    if option.is_flag:
        return flags, option.help or ""
    default = f" Default: {option.default}." if option.default and option.show_default else ""
    value = option.metavar or option.display_type(ctx)
    return f"{flags} {value}", f"{option.help or ''}{default}".strip()
