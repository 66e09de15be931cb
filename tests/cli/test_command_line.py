import re
import shlex
from pathlib import Path

import pytest
import typer
from typer._click import Context

from hourhand.cli.commands import Group
from hourhand.cli.help import manual
from hourhand.cli.main import app
from hourhand.cli.reference import reference
from hourhand.cli.registry import COMMANDS
from tests.support.api import eventually, reminder

REFERENCE = Path(__file__).parents[2] / "docs" / "cli.md"
ROOT = typer.main.get_group(app)


def leaves(command):
    if not isinstance(command, Group):
        return [command]
    return [leaf for child in command.commands.values() for leaf in leaves(child)]


def parse(words):
    """As the command line does, without running anything."""
    command, context = ROOT, Context(ROOT)
    while isinstance(command, Group):
        context = command.make_context("hourhand", words, context)
        _, command, words = command.resolve_command(
            context, [*context._protected_args, *context.args]
        )
    command.make_parser(context).parse_args(words)


def test_the_reference_is_current():
    remedy = "Run: python -m hourhand.cli.reference > docs/cli.md"
    assert REFERENCE.read_text(encoding="utf-8") == reference(), remedy


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_examples_that_parse(name):
    context = Context(ROOT)
    for command in leaves(ROOT.get_command(context, name)):
        examples = "\n".join(manual(command, context, {}).examples).replace("\\\n", "")
        found = re.findall(
            r"\bhourhand (?!-- |hourhand )(.*?)(?: [|>] |\)$|$)", examples, re.MULTILINE
        )
        assert found, command.name
        for arguments in found:
            parse(shlex.split(arguments, comments=True))


def test_help_and_mistakes_need_no_server(offline):
    assert "Runs and results:" in offline()
    assert "Examples:\n  hourhand add Tea" in offline("add", "-h")
    assert "Try 'list'" in offline.refusal("lsit", code=2)
    assert "Try 'rm'" in offline.refusal("delete", code=2)
    assert "Put quotes" in offline.refusal("preview", "--at", "tomorrow", "9am", code=2)
    assert "hourhand list --help" in offline.refusal("list", "--limit", "0", code=2)
    assert "hourhand serve" in offline.refusal("list")
    assert "not UTF-8" in offline.refusal("show", b"\xff")


def test_serve_says_why_it_cannot_start(cli, offline):
    offline.home.mkdir()
    (offline.home / "config.toml").write_text("prot = 1")
    assert "config.toml" in offline.refusal("serve", "--port", "0")
    assert "already" in cli.refusal("serve", "--port", "0")


def test_list_imports_nothing_heavy(cli):
    imports = cli.run("list", "--state", "active", PYTHONPROFILEIMPORTTIME="1").stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "httpx" in modules
    assert not modules & {"pydantic", "sqlalchemy", "click", "hourhand.cli.flags"}


def test_completion(cli, offline, world):
    def complete(line, using=cli):
        position = str(line.count(" "))
        return (
            using(_HOURHAND_COMPLETE="complete_bash", COMP_WORDS=line, COMP_CWORD=position)
            .strip()
            .splitlines()
        )

    world.add(reminder(), name="Rent")
    world.add(reminder(), name="Tea & cake")
    world.add(reminder(), name="Tea $(date)")
    assert complete("hourhand res") == ["resume", "resend", "restore"]
    # Completion gives up on a server that is slow to answer.
    assert eventually(lambda: complete("hourhand pause Re")) == ["Rent"]
    assert eventually(lambda: complete("hourhand pause T")) == ["Tea\\ \\&\\ cake"]
    assert complete("hourhand add --wee") == ["--weekly"]
    assert complete("hourhand inbox sn") == ["snooze"]
    assert complete("hourhand show Re", offline) == []
