"""What the commands for channels, models, secrets and other named things have in common."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from hourhand.cli.common import Json, Yes, confirm, connect, names_at, option, show_page
from hourhand.cli.output import Cell, complain, print_json, say
from hourhand.client import segment
from hourhand.errors import Conflict

Item = dict[str, Any]

NewName = Annotated[str, typer.Argument(metavar="NAME", help="What tasks will call it.")]
Replace = Annotated[bool, option("--replace", "Overwrite one of the same name.")]
Shared = Annotated[bool, option("--shared", "Let everyone in the workspace use it (admins).")]
Node = Annotated[str | None, option("--node LABEL", "The label of the nodes that have it.")]


class Shelf:
    """A command group for one kind of named thing. Its first command, `list`, is given."""

    def __init__(self, parent: typer.Typer, name: str, path: str, noun: str, help: str) -> None:
        self.name, self.path, self.noun = name, path, noun
        self.app = typer.Typer(help=help)
        parent.add_typer(self.app, name=name)

    def argument(self, help: str = "Its name.") -> Any:
        return typer.Argument(metavar="NAME", help=help, autocompletion=names_at(self.path))

    def add_list(self, columns: Mapping[str, Callable[[Item], Cell]], how: str) -> None:
        @self.app.command("list", help=self._help(f"List {self.noun}s.", "list"))
        def list_items(as_json: Json = False) -> None:
            def row(item: Item) -> list[Cell]:
                return [item["name"], *(cell(item) for cell in columns.values())]

            empty = f"No {self.noun}s yet. Add one: hourhand {self.name} {how}"
            show_page(connect().page(self.path), as_json, ["Name", *columns], row, empty)

    def add_rm(self) -> None:
        @self.app.command("rm", help=self._help("Delete one that no task uses.", "rm NAME"))
        def remove(name: Annotated[str, self.argument()], yes: Yes = False) -> None:
            confirm(f"Delete the {self.noun} {name}?", yes)
            connect().request("DELETE", self.path_of(name))
            say(f"Deleted the {self.noun} {name}.")

    def path_of(self, name: str) -> str:
        return f"{self.path}/{segment(name)}"

    def save(self, spec: Item, replace: bool) -> Item:
        try:
            saved: Item = connect().request("POST", self.path, spec, replace=replace)
        except Conflict as error:
            raise Conflict(f"{error.message} Overwrite it with --replace.") from error
        label = f" ({saved['label']})" if saved["label"] not in ("", None, saved["name"]) else ""
        say(f"Saved the {self.noun} {saved['name']}{label}.")
        return saved

    def _help(self, summary: str, example: str) -> str:
        return f"{summary}\n\nExamples:\n    hourhand {self.name} {example}"


def sharing(item: Item) -> str:
    return ("by you" if item["mine"] else "with you") if item["shared"] else ""


def report_trial(trial: Item, success: str, as_json: bool = False) -> None:
    if as_json:
        print_json(trial)
    elif trial["ok"]:
        say(success)
    else:
        complain(trial["detail"])
    raise typer.Exit(0 if trial["ok"] else 1)
