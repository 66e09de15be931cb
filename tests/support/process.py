"""`hourhand` as a real process."""

import os
import re
import signal
import subprocess
import sys

from tests.support.api import Api

COMMAND = [sys.executable, "-m", "hourhand"]


def environment(home, **more):
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "LANG") if name in os.environ}
    return {**kept, "HOURHAND_HOME": str(home), "TZ": "UTC", **more}


class ServerProcess(Api):
    """Also the first admin's REST client. Keyword arguments are environment variables."""

    def __init__(self, home, prefix=(), **env):
        self.home, self.env, self._prefix = home, environment(home, **env), prefix
        self.log = home.with_name(f"{home.name}.log")
        self.process = None

    def __enter__(self):
        return self.open()

    def __exit__(self, *exception):
        self.close(signal.SIGKILL)

    def open(self):
        command = [*self._prefix, *COMMAND, "serve", "--port", self.env.get("HOURHAND_PORT", "0")]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self.env, stdout=subprocess.PIPE, stderr=log, text=True
            )
        for line in self.process.stdout:
            if link := re.match(r"(http://[^/]+)/sign-in\S+", line):
                self.sign_in_link = link[0]
                super().__init__(link[1], (self.home / "token").read_text().strip())
                return self
        raise AssertionError(f"the server did not start:\n{self.log.read_text()}")

    def close(self, with_signal=signal.SIGTERM):
        """Gives the exit code."""
        if self.process.poll() is None:
            self.process.send_signal(with_signal)
        code = self.process.wait(120)
        self.process.stdout.close()
        return code
