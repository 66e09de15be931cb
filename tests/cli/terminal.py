"""The real `hourhand` command, in a pipe or on a terminal."""

import json
import os
import pty
import select
import subprocess
import sys

from tests.support.process import COMMAND, environment


class Cli:
    """Keyword arguments are environment variables."""

    def __init__(self, home, **env):
        self.home, self.env = home, environment(home, **env)

    def run(self, *arguments, input=b"", code=0, **env):
        """The finished process, with its output decoded but otherwise untouched."""
        done = subprocess.run(
            [*COMMAND, *arguments], env=self.env | env, input=input, capture_output=True
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def __call__(self, *arguments, **options):
        return self.run(*arguments, **options).stdout

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def refusal(self, *arguments, code=1, **options):
        done = self.run(*arguments, code=code, **options)
        assert not done.stdout
        return done.stderr

    def both_streams(self, *arguments):
        """As `2>&1` joins them."""
        return subprocess.check_output(
            [*COMMAND, *arguments], env=self.env, stderr=subprocess.STDOUT
        ).decode()

    def terminal(self, *arguments):
        return Terminal([*COMMAND, *arguments], self.env | {"NO_COLOR": "1", "TERM": "dumb"})


# A program of its own, since running Python between fork and exec can deadlock among threads.
# A test run that was started in the background would otherwise pass on its ignoring of Ctrl-C.
TAKE_THE_TERMINAL = """
import fcntl, os, signal, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])
"""


class Terminal:
    def __init__(self, command, env):
        self._keyboard, screen = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-ISc", TAKE_THE_TERMINAL, *command],
            env=env,
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
        )
        os.close(screen)
        self._shown, self._matched = b"", 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)

    @property
    def text(self):
        return self._shown.decode(errors="replace").replace("\r\n", "\n")

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def expect(self, text):
        """Wait for the text, past whatever was last expected."""
        while (found := self._shown.find(text.encode(), self._matched)) < 0:
            assert self._read(), f"{text!r} never appeared in:\n{self.text}"
        self._matched = found + len(text.encode())

    def wait(self):
        """Gives the exit code."""
        while self._read():
            pass
        assert "Traceback" not in self.text, self.text
        return self.process.wait(60)

    def _read(self):
        screen = select.poll()
        screen.register(self._keyboard, select.POLLIN)
        assert screen.poll(120_000), f"stuck after:\n{self.text}"
        try:
            more = os.read(self._keyboard, 65536)
        except OSError:  # Linux's way of saying that the other end has closed.
            return False
        self._shown += more
        return bool(more)
