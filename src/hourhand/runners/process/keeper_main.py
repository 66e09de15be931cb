"""The keeper: a small program that runs one command at a time and outlives all that it starts.

Its standard input is a socket to the server. It answers each request, once every descendant is
gone, with how the command ended. The end of that input means "stop", so cancelling a run and
killing the server are the same event here. A message is its length, then a marshalled value.

On Linux it is a subreaper: orphans become its children, so whatever is below it belongs to the
current run and nothing else does. It imports little and calls `os` directly, because what it does
is most of the cost of a short script.
"""

import ctypes
import marshal
import os
import select
import signal
import socket
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

PR_SET_CHILD_SUBREAPER = 36
GRACE = 2.0
"""Seconds between SIGTERM and SIGKILL."""
PATIENCE = 5.0
"""Seconds spent on processes that will not die, such as another user's."""
LIMIT_CHECK_INTERVAL = 0.2
HEADER_SIZE = 8
SERVER = 0
OPTIONS = 3
"""The descriptor on which bubblewrap finds its options."""
CAUGHT = (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Family:
    """This process's descendants. Only the server, or SIGKILL, ends the process itself."""

    def __init__(self) -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self.running: set[int] = set()
        """The children that it started itself."""
        self.codes: list[int] = []
        """Of those that have ended, as a shell reports them."""
        self.signals = os.pipe()
        os.set_blocking(self.signals[1], False)
        signal.set_wakeup_fd(self.signals[1], warn_on_full_buffer=False)
        for number in CAUGHT:
            signal.signal(number, lambda *_: None)

    def pause(self, timeout: float | None, *others: int) -> bool:
        """Sleep until a signal arrives. Says whether one of `others` became readable."""
        ready = select.select([self.signals[0], *others], [], [], timeout)[0]
        if self.signals[0] in ready:
            os.read(self.signals[0], 4096)
            return len(ready) > 1
        return bool(ready)

    def reap(self) -> bool:
        """Collect children that have ended, and say whether any remain."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self.running:
                    self.running.remove(ended[0])
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.codes.append(code if code >= 0 else 128 - code)
        except ChildProcessError:
            return False
        return True

    def kill(self, spared: Collection[int] = ()) -> bool:
        """Kill all but the `spared` and their descendants, and say whether they are gone."""
        deadline = time.monotonic() + PATIENCE
        while self.reap() and ((doomed := descendants(spared)) or not spared):
            if time.monotonic() > deadline:
                return False
            for pid in doomed:
                # A group dies in one step, however fast its members fork.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(os.getpgid(pid), signal.SIGKILL)
            self.pause(0.01)
        return True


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


def descendants(spared: Collection[int] = ()) -> list[int]:
    """Parents come first: a shell whose child is signalled before it may exit without its trap."""
    if sys.platform != "linux":
        return []
    children = defaultdict(list)
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if pid not in spared and (stat := fields(f"/proc/{pid}/stat")):
            children[int(stat[1])].append(pid)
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


def save(path: str, text: str) -> None:
    make_folder(os.path.dirname(path))
    with open(path, "xb") as file:
        file.write(text.encode(errors="surrogateescape"))


def make_folder(path: str) -> None:
    if not os.access(path, os.F_OK):
        os.makedirs(path, 0o700, exist_ok=True)


def discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def start(request: dict[str, Any], streams: list[int]) -> int:
    """`streams` are the command's input, output and errors."""
    argv, env, path = request["argv"], request["env"], request["path"]
    if request["options"]:
        # Bubblewrap's options hold secrets, which a command line would show to every user.
        save(path, "".join(f"{each}\0" for each in request["options"]))
        streams.append(os.open(path, os.O_RDONLY))
        os.unlink(path)
        argv = [argv[0], "--args", str(OPTIONS), "--", *argv[1:]]
    if request["script"] is not None:
        save(path, request["script"])
    for stream in streams:
        os.set_inheritable(stream, False)
    # These are the two things that posix_spawnp takes from its caller.
    os.putenv("PATH", env.get("PATH", os.defpath))
    make_folder(request["folder"])
    os.chdir(request["folder"])
    placed = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
    # A group, not a session: Linux shares the CPU out by session, and the server needs its half.
    return os.posix_spawnp(
        argv[0], argv, env, file_actions=placed, setpgroup=0, setsigdef=IGNORED_BY_PYTHON
    )


def watch(family: Family, leader: int, request: dict[str, Any]) -> str | None:
    """Wait for the command to end or be stopped. Names the limit, if it passed one."""
    limits = request["limits"]
    while not family.pause(LIMIT_CHECK_INTERVAL if limits else None, SERVER):
        if not (family.reap() and family.running):
            return None
        if limits and (exceeded := exceeded_limit(limits)):
            return exceeded
    if request["options"]:
        # Bubblewrap would die of the signal and take the command with it at once.
        send(os.kill, [pid for pid in descendants() if pid != leader], signal.SIGTERM)
    else:
        send(os.killpg, [leader], signal.SIGTERM)
    deadline = time.monotonic() + GRACE
    while family.reap() and family.running and time.monotonic() < deadline:
        family.pause(0.05)
    return None


def run(family: Family, request: dict[str, Any], streams: list[int]) -> dict[str, Any]:
    try:
        leader = start(request, streams)
    except (OSError, ValueError) as error:
        return {"error": str(error), "clean": True}
    finally:
        # An idle keeper must not keep a disk from being unmounted.
        os.chdir("/")
        for stream in streams:
            os.close(stream)
    family.running, family.codes = {leader}, []
    exceeded = watch(family, leader, request)
    if sys.platform != "linux":
        send(os.killpg, [leader], signal.SIGKILL)
    clean = family.kill()
    return {"code": family.codes[0] if family.codes else None, "exceeded": exceeded, "clean": clean}


def keep(server: socket.socket) -> None:
    family = Family()
    while (received := socket.recv_fds(server, HEADER_SIZE, 3))[0]:
        size, streams = int.from_bytes(received[0]), received[1]
        if len(body := server.recv(size, socket.MSG_WAITALL)) < size:
            return
        request = marshal.loads(body)
        if len(streams) < 3:
            streams.insert(0, os.open(os.devnull, os.O_RDONLY))
        report = marshal.dumps(run(family, request, streams))
        discard(request["path"])
        server.sendall(len(report).to_bytes(HEADER_SIZE) + report)


def main() -> None:
    """The nursery: fork a keeper for each socket that arrives, and clear up after a killed one."""
    family, server, listening = Family(), socket.socket(fileno=SERVER), [SERVER]
    while listening or family.running:
        if family.pause(None, *listening):
            if not (connections := socket.recv_fds(server, 1, 1)[1]):
                listening = []
            elif pid := os.fork():
                family.running.add(pid)
                os.close(connections[0])
            else:
                become_keeper(server, connections[0], family)
        family.reap()
        while family.codes:
            if family.codes.pop():
                family.kill(spared=family.running)


def become_keeper(server: socket.socket, connection: int, nursery: Family) -> None:
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    # Replaces the nursery's socket, whose end the server must be able to notice.
    os.dup2(connection, SERVER)
    for unneeded in (connection, *nursery.signals):
        os.close(unneeded)
    with suppress(ConnectionError):
        keep(server)
    os._exit(0)


if __name__ == "__main__":
    main()
