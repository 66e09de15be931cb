"""The real `hourhand` command, in a pipe or on a terminal."""

import fcntl
import json
import os
import pty
import select
import signal
import subprocess
import termios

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

    def terminal(self, *arguments):
        return Terminal([*COMMAND, *arguments], self.env | {"NO_COLOR": "1", "TERM": "dumb"})


def _take_the_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # A test run that was started in the background would pass on its ignoring of Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, command, env):
        self._keyboard, screen = pty.openpty()
        self.process = subprocess.Popen(
            command,
            env=env,
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
            preexec_fn=_take_the_terminal,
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
        return self._shown.decode().replace("\r\n", "\n")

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
        assert select.select([self._keyboard], [], [], 60)[0], f"stuck after:\n{self.text}"
        try:
            more = os.read(self._keyboard, 65536)
        except OSError:  # Linux's way of saying that the other end has closed.
            return False
        self._shown += more
        return bool(more)
