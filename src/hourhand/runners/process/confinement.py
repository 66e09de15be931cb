"""Bubblewrap's options for the `host` and `sandbox` confinements."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from hourhand.i18n import _
from hourhand.runners.process.command import (
    SANDBOX_MEMORY_MIB,
    SANDBOX_PROCESSES,
    Command,
    base_environment,
)

MIB = 1024 * 1024
SANDBOX_TMP = 256 * MIB
SANDBOX_FILE_MIB = 1024
SANDBOX_LIMITS = {"memory": SANDBOX_MEMORY_MIB * MIB, "processes": SANDBOX_PROCESSES}
SANDBOX_PATH = "/usr/local/bin:/usr/bin:/bin"
# These bound what can happen between two of the keeper's checks of the whole tree.
SANDBOX_PREFIX = (
    "bash",
    "-pc",
    f"ulimit -c 0 -d {2 * SANDBOX_MEMORY_MIB * 1024} -f {SANDBOX_FILE_MIB * 1024}"
    f' -u {4 * SANDBOX_PROCESSES}; exec "$@"',
    "sandbox",
)
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not all of /etc, which holds credentials that the server's user may be able to read.
SYSTEM_SETTINGS = ("alternatives", "ld.so.cache", "localtime", "passwd", "group", "fonts")
SSH_SETTINGS = Path("/etc/ssh/ssh_config.d")

Mount = tuple[Path, list[str]]


@cache
def bubblewrap() -> str | None:
    return shutil.which("bwrap")


def sandbox_problem() -> str | None:
    """Why there is no sandbox here, and the remedy. The first call runs bubblewrap, and blocks."""
    if sys.platform != "linux":
        return _(
            "The sandbox needs Linux with bubblewrap. Run Hourhand on Linux, or have an admin"
            " run this without the sandbox."
        )
    if not bubblewrap():
        return _(
            "The sandbox needs bubblewrap, which is not installed. Install the bubblewrap"
            " package and restart Hourhand."
        )
    if cause := _failure(*_sandbox_base(), "--", *SANDBOX_PREFIX):
        return _(
            "The sandbox does not work here: {cause}. Install bubblewrap 0.8 or later, allow it"
            " to create user namespaces, and restart Hourhand.",
            cause=cause.rstrip("."),
        )
    return None


def can_hide() -> bool:
    """Whether `host` commands can be kept from the data folder. The first call blocks."""
    return bubblewrap() is not None and _failure(*_host_base(), "--") is None


def host_options(command: Command, hidden: Sequence[Path], scratch: Path) -> list[str]:
    own = [
        mount
        for mount in _own_folders(command, hidden)
        if any(mount[0].is_relative_to(path.resolve()) for path in hidden)
    ]
    return [
        *_host_base(),
        *_ssh_settings(scratch),
        *_mounts(own, hidden),
        *_entry(command, base_environment()),
    ]


def sandbox_options(command: Command, hidden: Sequence[Path]) -> list[str]:
    python = {Path(sys.prefix), Path(sys.base_prefix)}
    shown = [*(_bind("--ro-bind", path) for path in python), *_own_folders(command, hidden)]
    in_view = [*(Path(name) for name in SYSTEM_FOLDERS), *(each[0].resolve() for each in shown)]
    exposed = [path for path in hidden if any(map(path.resolve().is_relative_to, in_view))]
    home = {"HOME": str(command.folder.resolve()), "PATH": SANDBOX_PATH}
    return [
        *_sandbox_base(),
        *_mounts(shown, exposed),
        # Bubblewrap's own file systems are in memory and have no size limit.
        *("--remount-ro", "/dev", "--remount-ro", "/"),
        *_entry(command, {**base_environment(), **home}),
    ]


def _host_base() -> list[str]:
    options = ["--die-with-parent", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
    if os.getuid() == 0:
        # Root keeps its rights over files and to nest a sandbox, but cannot undo the mounts.
        options += ["--cap-drop", "ALL"]
        for right in ("CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN", "CAP_SETFCAP"):
            options += ["--cap-add", right]
    return options


def _sandbox_base() -> list[str]:
    options = ["--die-with-parent", "--unshare-all", "--unshare-user", "--disable-userns"]
    options += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    for path in ("/tmp", "/dev/shm"):
        options += ["--size", str(SANDBOX_TMP), "--tmpfs", path]
    for path in (*SYSTEM_FOLDERS, *(f"/etc/{name}" for name in SYSTEM_SETTINGS)):
        options += ["--ro-bind-try", path, path]
    return options


@cache
def _failure(*arguments: str) -> str | None:
    try:
        tried = subprocess.run(
            [str(bubblewrap()), *arguments, "true"],
            env={"PATH": SANDBOX_PATH},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (tried.stderr.strip() or f"bwrap: {tried.returncode}") if tried.returncode else None


@cache
def _ssh_settings(scratch: Path) -> tuple[str, ...]:
    """In a user namespace root's files seem to be nobody's, and ssh refuses to include those."""
    if os.getuid() == 0 or not SSH_SETTINGS.is_dir():
        return ()
    copy = scratch / SSH_SETTINGS.name
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir(parents=True)
    for path in SSH_SETTINGS.glob("*.conf"):
        if os.access(path, os.R_OK):
            shutil.copy(path, copy)
    return ("--ro-bind", str(copy), str(SSH_SETTINGS))


def _own_folders(command: Command, hidden: Sequence[Path]) -> list[Mount]:
    writable = [command.folder, *command.writable]

    def already_shown(path: Path) -> bool:
        innermost = next((each for each in path.parents if each in (*writable, *covered)), None)
        return innermost is not None and innermost not in covered

    covered = [*hidden, *map(Path.resolve, hidden)]
    # A job can plant links in its folders, so nothing inside them is followed.
    readable = [path for path in command.readable if not already_shown(path)]
    return [
        *(_bind("--bind-try", path.resolve()) for path in writable),
        *(_bind("--ro-bind-try", path.resolve()) for path in readable),
    ]


def _bind(option: str, path: Path) -> Mount:
    return path, [option, str(path), str(path)]


def _mounts(shown: Iterable[Mount], hidden: Iterable[Path]) -> list[str]:
    """The rule for the innermost path wins. A path that is both shown and hidden is hidden."""
    mounts, sealing = list(shown), []
    for path in map(Path.resolve, hidden):
        if path.is_dir():
            mounts.append((path, ["--tmpfs", str(path)]))
            sealing += ["--remount-ro", str(path)]
        elif path.exists():
            mounts.append((path, ["--ro-bind", os.devnull, str(path)]))
    mounts.sort(key=lambda mount: len(mount[0].parts))
    return [*(option for mount in mounts for option in mount[1]), *sealing]


def _entry(command: Command, base: Mapping[str, str]) -> list[str]:
    # Set from inside: a variable such as LD_PRELOAD must not act on bubblewrap itself.
    options = ["--chdir", str(command.folder.resolve())]
    for name, value in {**base, **command.env}.items():
        options += ["--setenv", name, value]
    return options
