"""The keeper: a small program that runs one command at a time and outlives all that it starts.

Its standard input is a socket to the server. For each request it answers with two lines of JSON:
the command's process id, and, once every descendant is gone, how it ended. The end of that input
means "stop", so cancelling a run and killing the server are the same event here.

On Linux it is a subreaper: orphans become its children, so whatever is below it belongs to the
current run and nothing else does. It uses only the standard library, to start quickly.
"""

import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any

PR_SET_CHILD_SUBREAPER = 36
GRACE = 2.0
"""Seconds between SIGTERM and SIGKILL."""
PATIENCE = 5.0
"""Seconds spent on processes that will not die, such as another user's."""
LIMIT_CHECK_INTERVAL = 0.2
HEADER_SIZE = 8


class Tree:
    """A command and its descendants."""

    def __init__(self, leader: subprocess.Popen[bytes], wrapped: bool, signals: int) -> None:
        self.leader = leader
        self.wrapped = wrapped
        self.signals = signals

    def watch(self, server: socket.socket, limits: dict[str, int] | None) -> str | None:
        """Wait for the command to end or be stopped. Names the limit, if it passed one."""
        while self.reap() and self.leader.returncode is None:
            if self.pause(LIMIT_CHECK_INTERVAL if limits else None, server.fileno()):
                self.ask_to_end()
                break
            if limits and (exceeded := exceeded_limit(limits)):
                return exceeded
        return None

    def ask_to_end(self) -> None:
        if self.wrapped:
            # Bubblewrap would die of the signal and take the command with it at once.
            inside = [pid for pid in descendants() if pid != self.leader.pid]
            send(os.kill, inside, signal.SIGTERM)
        else:
            send(os.killpg, [self.leader.pid], signal.SIGTERM)
        deadline = time.monotonic() + GRACE
        while self.reap() and self.leader.returncode is None and time.monotonic() < deadline:
            self.pause(0.05)

    def kill(self) -> bool:
        """Kill what is left, and say whether all of it is gone."""
        if sys.platform != "linux":
            send(os.killpg, [self.leader.pid], signal.SIGKILL)
        deadline = time.monotonic() + PATIENCE
        while self.reap():
            if time.monotonic() > deadline:
                return False
            for pid in descendants():
                # A group dies in one step, however fast its members fork.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(os.getpgid(pid), signal.SIGKILL)
            self.pause(0.01)
        return True

    def reap(self) -> bool:
        """Collect children that have ended, and say whether any remain."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.leader.pid:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.leader.returncode = code if code >= 0 else 128 - code
        except ChildProcessError:
            return False
        return True

    def pause(self, timeout: float | None, *others: int) -> bool:
        """Sleep until a signal arrives. Says whether one of `others` became readable."""
        ready = select.select([self.signals, *others], [], [], timeout)[0]
        if self.signals in ready:
            os.read(self.signals, 4096)
        return any(other in ready for other in others)


def send(how: Callable[[int, int], None], targets: Iterable[int], number: int) -> None:
    for target in targets:
        with suppress(ProcessLookupError, PermissionError):
            how(target, number)


def fields(path: str) -> list[bytes]:
    """The fields of a file in /proc, after any process name. Empty once the process is gone."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().rpartition(b")")[2].split()
    except OSError:
        return []


def descendants() -> list[int]:
    """Parents come first: a shell whose child is signalled before it may exit without its trap."""
    if sys.platform != "linux":
        return []
    children = defaultdict(list)
    for name in os.listdir("/proc"):
        if name.isdigit() and (stat := fields(f"/proc/{name}/stat")):
            children[int(stat[1])].append(int(name))
    found = [os.getpid()]
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found[1:]


def exceeded_limit(limits: dict[str, int]) -> str | None:
    """The kernel limits memory only for each process, and never limits root's processes."""
    tree = descendants()
    if len(tree) > limits["processes"]:
        return "processes"
    pages = sum(int(sizes[1]) for pid in tree if (sizes := fields(f"/proc/{pid}/statm")))
    return "memory" if pages * os.sysconf("SC_PAGE_SIZE") > limits["memory"] else None


def start(request: dict[str, Any], streams: list[int], files: ExitStack) -> subprocess.Popen[bytes]:
    def save(path: str, text: str) -> None:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with open(path, "xb") as file:
            files.callback(discard, path)
            file.write(text.encode(errors="surrogateescape"))

    os.makedirs(request["folder"], 0o700, exist_ok=True)
    if request["script"] is not None:
        save(request["path"], request["script"])
    argv, passed = request["argv"], []
    if request["options"]:
        # Bubblewrap's options hold secrets, which a command line would show to every user.
        save(request["path"] + ".options", "".join(f"{each}\0" for each in request["options"]))
        passed.append(os.open(request["path"] + ".options", os.O_RDONLY))
        files.callback(os.close, passed[0])
        discard(request["path"] + ".options")
        argv = [argv[0], "--args", str(passed[0]), "--", *argv[1:]]
    return subprocess.Popen(
        argv,
        stdout=streams[0],
        stderr=streams[1],
        stdin=streams[2] if streams[2:] else subprocess.DEVNULL,
        cwd=request["folder"],
        env=request["env"],
        pass_fds=passed,
        start_new_session=True,
    )


def discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def run(
    server: socket.socket, request: dict[str, Any], streams: list[int], signals: int
) -> dict[str, Any]:
    with ExitStack() as files:
        try:
            leader = start(request, streams, files)
        except (OSError, ValueError) as error:
            return {"error": str(error), "clean": True}
        finally:
            for stream in streams:
                os.close(stream)
        tree = Tree(leader, bool(request["options"]), signals)
        try:
            tell(server, {"pid": leader.pid})
            exceeded = tree.watch(server, request["limits"])
        finally:
            clean = tree.kill()
        return {"code": leader.returncode, "exceeded": exceeded, "clean": clean}


def tell(server: socket.socket, message: dict[str, Any]) -> None:
    with suppress(ConnectionError):
        server.sendall(json.dumps(message).encode() + b"\n")


def listen_for_signals() -> int:
    """A pipe that signals make readable. Only the server, or SIGKILL, ends a keeper."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    return readable


def keep(server: socket.socket) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals = listen_for_signals()
    with suppress(ConnectionError):
        while (received := socket.recv_fds(server, HEADER_SIZE, 3))[0]:
            size = int.from_bytes(received[0])
            body = server.recv(size, socket.MSG_WAITALL)
            if len(body) < size:
                return
            tell(server, run(server, json.loads(body), received[1], signals))


def main() -> None:
    """The nursery: fork a keeper for each socket that arrives."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=0) as requests:
        while connections := socket.recv_fds(requests, 1, 1)[1]:
            if os.fork() == 0:
                # Replaces the nursery's socket, whose end the server must be able to notice.
                os.dup2(connections[0], 0)
                os.close(connections[0])
                keep(requests)
                return
            os.close(connections[0])


if __name__ == "__main__":
    main()
