"""The files that tell systemd and launchd how to run the server."""

import math
import os
import plistlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hourhand.config import DataFolder
from hourhand.errors import Invalid
from hourhand.scheduler.scheduler import WINDING_UP
from hourhand.server.upkeep.offline import SECRET_SETTINGS
from hourhand.settings import Settings

LABEL = "hourhand"
# For the last deliveries and open requests, after runs have wound up.
CLOSING_SECONDS = 12
RESTART_SECONDS = 5
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
INHERITED = ("TZ", "LANG", "LC_ALL", "SSL_CERT_FILE", "SSL_CERT_DIR", "FORWARDED_ALLOW_IPS")


@dataclass(frozen=True)
class Unit:
    command: list[str]
    environment: dict[str, str]
    stop_seconds: int
    log: Path

    @classmethod
    def for_shell(cls, folder: DataFolder, settings: Settings, shell: Mapping[str, str]) -> "Unit":
        """A server like the one this shell would start, less anything secret."""
        public = [variable(name) for name in Settings.model_fields if name not in SECRET_SETTINGS]
        environment = {
            name: value
            for name, value in shell.items()
            if name in (*INHERITED, *public) or (name.upper() in PROXIES and "@" not in value)
        }
        environment |= {"HOURHAND_HOME": str(folder.root), "PATH": _path(shell.get("PATH", ""))}
        return cls(
            # -P keeps files in the working folder from standing in for modules.
            [sys.executable, "-P", "-m", "hourhand", "serve"],
            dict(sorted(environment.items())),
            math.ceil(settings.grace_seconds + WINDING_UP + CLOSING_SECONDS),
            folder.root / "server.log",
        )

    def for_systemd(self) -> str:
        program, *arguments = self.command
        if not program.isprintable() or set(program) & set("\"'\\"):
            raise Invalid(
                f"systemd cannot run {program}, whose path holds a quote or a backslash. "
                "Install Hourhand in another folder."
            )
        # The colon stops systemd from reading $NAME as a variable.
        start = _quoted(f":{program}" if "$" in program else program)
        lines = [
            "# Written by `hourhand service install`, which replaces it when run again.",
            "[Unit]",
            "Description=Hourhand",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            f"ExecStart={start} {' '.join(arguments)}",
            *(
                f"Environment={_quoted(f'{name}={value}')}"
                for name, value in self.environment.items()
            ),
            "Restart=always",
            f"RestartSec={RESTART_SECONDS}",
            "# Only the server gets SIGTERM, so that runs have their grace period.",
            "KillMode=mixed",
            f"TimeoutStopSec={self.stop_seconds}",
            "OOMPolicy=continue",
            "# Standard output holds a sign-in link, which does not belong in the journal.",
            "StandardOutput=null",
            "StandardError=journal",
            "SyslogIdentifier=hourhand",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join([*lines, ""])

    def for_launchd(self) -> str:
        agent = {
            "Label": LABEL,
            "ProgramArguments": self.command,
            "EnvironmentVariables": self.environment,
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": RESTART_SECONDS,
            "ExitTimeOut": self.stop_seconds,
            # Otherwise macOS throttles it, and runs start late.
            "ProcessType": "Interactive",
            "StandardErrorPath": str(self.log),
        }
        return plistlib.dumps(agent).decode()


def variable(setting: str) -> str:
    return f"HOURHAND_{setting.upper()}"


def _path(shell_path: str) -> str:
    """The shell's, which finds the user's CLI agents and the Node that they need."""
    folders = [folder for folder in shell_path.split(os.pathsep) if os.path.isabs(folder)]
    # fnm's folder for one shell is a link that goes away with it.
    lasting = [os.path.realpath(one) if "fnm_multishells" in one else one for one in folders]
    return os.pathsep.join(dict.fromkeys([*lasting, str(Path.home() / ".local/bin"), *SYSTEM_PATH]))


def _quoted(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"}
    return f'"{text.translate(str.maketrans(escapes))}"'
