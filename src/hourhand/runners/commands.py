"""The `shell` and `host` tools. Whoever offers them checks the grant."""

import asyncio
import os
from functools import partial

from pydantic import Field

from hourhand.domain.backend import Grant
from hourhand.domain.masking import Mask
from hourhand.domain.tool import Tool
from hourhand.domain.turn import Workplace
from hourhand.runners.files import Strict
from hourhand.runners.process import Capture, Command, Confinement, Launcher

MAX_OUTPUT = 30_000
SHARED = (
    " Each call is a new shell in your working folder, with no input, and whatever it leaves"
    " running is stopped when it returns. Long output loses its middle."
)


class CommandArguments(Strict):
    command: str = Field(min_length=1, max_length=256 * 1024, description="Bash source.")
    timeout: float = Field(600, gt=0, le=7200, description="Seconds before it is stopped.")


def command_tools(launcher: Launcher, workplace: Workplace) -> dict[Grant, Tool[CommandArguments]]:
    names = ", ".join(sorted(workplace.secrets))
    shared = SHARED + (f" Secrets are in these environment variables: {names}." if names else "")
    return {
        "shell": Tool(
            "shell",
            "Run a Bash command in a sandbox. It has no network, and of the user's files sees"
            " only your working folder." + shared,
            CommandArguments,
            partial(_run, launcher, workplace, "sandbox"),
            '{"command": "wc -l *.csv"}',
        ),
        "host": Tool(
            "host",
            "Run a Bash command on the host, with the user's programs, files and network." + shared,
            CommandArguments,
            partial(_run, launcher, workplace, "host"),
            '{"command": "make test && git push"}',
        ),
    }


def host_environment() -> dict[str, str]:
    """What work on the host needs beyond the base: the ssh agent, proxies and settings folders."""
    names = {"SSH_AUTH_SOCK", "SHELL", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR"}
    names |= {"NODE_EXTRA_CA_CERTS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
    names |= {f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    inherited = {name: value for name, value in os.environ.items() if name.upper() in names}
    return inherited | {"GIT_TERMINAL_PROMPT": "0"}


async def _run(
    launcher: Launcher, workplace: Workplace, confinement: Confinement, given: CommandArguments
) -> str:
    env = {**(host_environment() if confinement == "host" else {}), **workplace.secrets}
    # An agent could swap a skill in its home for a link, and so have any folder mounted.
    skills = [skill for skill in workplace.skills if not skill.is_relative_to(workplace.home)]
    command = Command(
        ["bash"], workplace.folder, confinement, env, script=given.command, readable=skills
    )
    output = Capture(MAX_OUTPUT)
    try:
        async with asyncio.timeout(given.timeout):
            ending = (await launcher.run(command, output.feed, None)).describe()
    except TimeoutError:
        ending = f"It timed out after {given.timeout:g} s and was stopped."
    # What a command prints goes to the model's provider.
    mask = Mask()
    mask.add(workplace.secrets.values())
    return f"{mask(output.finish()).rstrip()}\n[{ending}]".lstrip("\n")
