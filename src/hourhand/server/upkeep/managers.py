"""Installing the server with the system's service manager, for this user alone."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from hourhand.config import write_private
from hourhand.errors import Unavailable
from hourhand.server.upkeep.units import LABEL, Unit


class Systemd:
    def __init__(self) -> None:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = settings / "systemd" / "user" / f"{LABEL}.service"
        self.start_command = f"systemctl --user start {LABEL}"
        self.stop_command = f"systemctl --user stop {LABEL}"

    def text(self, unit: Unit) -> str:
        return unit.for_systemd()

    def log_command(self, unit: Unit) -> str:
        return f"journalctl --user -u {LABEL}"

    def require(self) -> None:
        if fault := _fault("systemctl", "--user", "show", "--property=Version"):
            raise Unavailable(
                f"systemd's user manager cannot be reached ({fault}). Log in as this user, not "
                "through su or sudo. On WSL, set systemd=true under [boot] in /etc/wsl.conf. "
                "For another supervisor, `hourhand service install --print` shows what to run."
            )

    def is_running(self) -> bool:
        return not _fault("systemctl", "--user", "is-active", self.file.name)

    def install(self, unit: Unit, *, start: bool) -> None:
        _write(self.file, self.text(unit))
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.file.name)
        if start:
            _run("systemctl", "--user", "restart", self.file.name)

    def outlive_logout(self) -> str | None:
        """What the user must know if it will not."""
        user = str(os.getuid())
        if fault := _fault("loginctl", "--no-ask-password", "enable-linger", user):
            remedy = f"Run `sudo loginctl enable-linger {user}`."
            return f"It will stop when you log out ({fault}). {remedy}"
        return None

    def uninstall(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)
        self.file.unlink()
        _run("systemctl", "--user", "daemon-reload")


class Launchd:
    def __init__(self) -> None:
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"
        self.start_command = (
            f"launchctl bootstrap {self._domain} ~/Library/LaunchAgents/{LABEL}.plist"
        )
        self.stop_command = f"launchctl bootout {self._target}"

    def text(self, unit: Unit) -> str:
        return unit.for_launchd()

    def log_command(self, unit: Unit) -> str:
        return shlex.join(["tail", str(unit.log)])

    def require(self) -> None:
        if fault := _fault("launchctl", "print", self._domain):
            raise Unavailable(f"launchd has no session for you ({fault}). Log in at the Mac first.")

    def is_running(self) -> bool:
        return not _fault("launchctl", "print", self._target)

    def install(self, unit: Unit, *, start: bool) -> None:
        self._unload()
        _write(self.file, self.text(unit))
        _run("launchctl", "enable", self._target)
        if start:
            _run("launchctl", "bootstrap", self._domain, str(self.file))

    def outlive_logout(self) -> str | None:
        return "macOS runs it only while you are logged in. Lock the screen instead of logging out."

    def uninstall(self) -> None:
        self._unload()
        self.file.unlink()

    def _unload(self) -> None:
        """It returns before the server has stopped, which launchd ensures by ExitTimeOut."""
        if self.is_running():
            _run("launchctl", "bootout", self._target)
        while self.is_running():
            time.sleep(0.2)


def manager() -> Systemd | Launchd:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_private(file, text)


def _fault(*command: str) -> str | None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        return f"{command[0]} is not installed"
    if done.returncode:
        return " ".join(done.stderr.split()).rstrip(".") or f"exit code {done.returncode}"
    return None


def _run(*command: str) -> None:
    if fault := _fault(*command):
        raise Unavailable(f"`{shlex.join(command)}` failed: {fault}.")
