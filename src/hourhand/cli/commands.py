"""Commands as Typer builds them, with our help, and refusals that name the flag."""

import os
import re
from importlib import import_module
from typing import Any

import typer
from typer import _click
from typer._click.shell_completion import CompletionItem
from typer._coercion import RuntimeParam, build_runtime_param
from typer._completion_classes import BashComplete
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from hourhand.cli.help import Sections, manual, usage, write_manual
from hourhand.cli.registry import COMMANDS, SECTIONS
from hourhand.errors import HourhandError

DEFAULTS = ("list", "show", "open")
GUESSES = {
    "ls": "list",
    "create": "add",
    "delete": "rm",
    "remove": "rm",
    "start": "serve",
    "history": "runs",
    "help": "--help",
}


class _OnDemand(RuntimeParam):
    """Typer loads pydantic even for an option that is absent, and that outweighs a request."""

    def _coerce_value(self, value: Any, param: Any, ctx: _click.Context) -> Any:
        if type(value) is self.annotation and not self.parameter_info.parser:
            return value
        return build_runtime_param(param.type_descriptor).coerce(value, param, ctx)


class Command(TyperCommand):
    allow_extra_args = True  # To refuse them in our own words.

    def parse_args(self, ctx: _click.Context, args: list[str]) -> list[str]:
        _convert_on_demand(self.get_params(ctx))
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            ctx.fail(f"{extra[0]!r} belongs to no option. Put quotes around a value with spaces.")
        return extra

    def collect_usage_pieces(self, ctx: _click.Context) -> list[str]:
        return [usage(self)]

    def format_help(self, ctx: _click.Context, formatter: _click.HelpFormatter) -> None:
        self.format_usage(ctx, formatter)
        write_manual(manual(self, ctx, {}), formatter)

    def invoke(self, ctx: _click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HourhandError as error:
            error.field = error.field and self._flag(error.field)
            raise

    def _flag(self, field: str) -> str:
        """The option whose parameter is named as the end of the field's path is."""
        steps = [step for step in field.split(".") if not step.isdigit()]
        params = {param.name: param for param in self.params}
        for name in [*("_".join(steps[start:]) for start in range(len(steps))), *steps]:
            if isinstance(param := params.get(name), TyperArgument):
                return param.metavar or name.upper()
            if param:
                return max(param.opts, key=len)
        return field


class Group(TyperGroup):
    """With no subcommand it runs its first, if that is one of `DEFAULTS`: `chat 12` opens it."""

    def parse_args(self, ctx: _click.Context, args: list[str]) -> list[str]:
        _convert_on_demand(self.get_params(ctx))
        first = "list" if "--json" in args and "list" in self.commands else None
        first = first or next(iter(self.commands), None)
        unnamed = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        if first == "open" and args and not args[0].startswith("-"):
            unnamed = args[0] not in self.commands
        if first in DEFAULTS and unnamed and not ctx.resilient_parsing:
            args = [str(first), *args]
        return super().parse_args(ctx, args or ["--help"] * (not ctx.resilient_parsing))

    def collect_usage_pieces(self, ctx: _click.Context) -> list[str]:
        return ["COMMAND [ARGS]..."]

    def format_help(self, ctx: _click.Context, formatter: _click.HelpFormatter) -> None:
        self.format_usage(ctx, formatter)
        write_manual(manual(self, ctx, self.summaries()), formatter)

    def summaries(self) -> Sections:
        shown = {name: one for name, one in self.commands.items() if not one.hidden}
        return {"Commands": [(name, one.get_short_help_str(100)) for name, one in shown.items()]}


class Root(Group):
    def get_command(self, ctx: _click.Context, cmd_name: str) -> _click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: _click.Context, args: list[str]
    ) -> tuple[str | None, _click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            word = args[0].lower()
            close = [GUESSES[word]] if word in GUESSES else get_close_matches(word, COMMANDS, n=1)
            ctx.fail(f"No such command {args[0]!r}." + "".join(f" Try {one!r}." for one in close))
        return super().resolve_command(ctx, args)

    def shell_complete(self, ctx: _click.Context, incomplete: str) -> list[CompletionItem]:
        return [
            CompletionItem(name, help=entry.summary)
            for name, entry in COMMANDS.items()
            if name.startswith(incomplete)
        ] + super().shell_complete(ctx, incomplete)

    def summaries(self) -> Sections:
        return {
            title: [(name, entry.summary) for name, entry in section.items()]
            for title, section in SECTIONS.items()
        }


class Bash(BashComplete):
    """Bash inserts a completion as it is, so a name with a space in it needs escaping."""

    def format_completion(self, item: CompletionItem) -> str:
        word = os.environ["COMP_WORDS"].rpartition("\n")[2]
        quoted = word.startswith(("'", '"'))
        return str(item.value) if quoted else re.sub(r"[^\w.:=-]", r"\\\g<0>", item.value)


def _convert_on_demand(params: list[_click.Parameter]) -> None:
    for param in params:
        if isinstance(param, TyperOption | TyperArgument):
            described = param.type_descriptor
            param._runtime_param = _OnDemand(
                described.parameter_info, described.validation_annotation
            )


def _load(name: str) -> _click.Command:
    source: typer.Typer = import_module(f"hourhand.cli.{COMMANDS[name].module}").app
    wanted = typer.Typer()
    wanted.registered_groups = [
        group
        for group in source.registered_groups
        if group.typer_instance and name in (group.name, group.typer_instance.info.name)
    ]
    wanted.registered_commands = [
        command
        for command in source.registered_commands
        if name == (command.name or getattr(command.callback, "__name__", "").replace("_", "-"))
    ]
    return typer.main.get_group(_with_our_classes(wanted)).commands[name]


def _with_our_classes(app: typer.Typer) -> typer.Typer:
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        group.cls = Group
        if group.typer_instance:
            _with_our_classes(group.typer_instance)
    return app
