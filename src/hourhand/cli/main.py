"""The `hourhand` command."""

import io
import signal
import sys
from typing import Annotated

import typer
from typer._click.shell_completion import add_completion_class

from hourhand.cli.commands import Bash, Root
from hourhand.cli.output import complain, hint, say
from hourhand.errors import HourhandError, Invalid, Unauthorized

app = typer.Typer(
    cls=Root, context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100}
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"hourhand {version('hourhand')}")
        raise typer.Exit


@app.callback()
def hourhand(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Schedule reminders, scripts and AI agents, and account for every due time.

    Examples:
        hourhand serve
        hourhand add Tea --at 5m --remind "Tea is ready"
        hourhand list
        hourhand add --help
    """


def main() -> None:
    # httpx would import its own command line, a fifth of our start-up. It expects to do without.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    sys.exit(_run(sys.argv[1:]))


def _run(arguments: list[str]) -> int:
    try:
        _require_text(arguments)
        command = typer.main.get_command(app)
        add_completion_class(Bash, "bash")
        return command.main(arguments, "hourhand", standalone_mode=False) or 0
    except Unauthorized as error:
        complain(str(error))
        hint("The token comes from HOURHAND_TOKEN, or else from `token` in the data folder.")
    except HourhandError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except typer.TyperException as error:
        complain(error.format_message().replace("Value error, ", ""))
        if context := getattr(error, "ctx", None):
            hint(f"See `{context.command_path} --help`.")
        return error.exit_code
    except typer.Abort:
        hint("Cancelled.")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 1


def _require_text(arguments: list[str]) -> None:
    try:
        "".join(arguments).encode()
    except UnicodeEncodeError:
        raise Invalid("An argument is not UTF-8 text. Check the terminal's encoding.") from None
