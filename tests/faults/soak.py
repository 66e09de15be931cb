"""Kill a loaded server again and again, then check that nothing was lost or repeated.

python -m tests.faults.soak --kills 200 [--seed N]
"""

import argparse
import random
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.faults.load import Load, now, time_of
from tests.support.api import eventually
from tests.support.cli_agents import processes_marked
from tests.support.postgres import free_port
from tests.support.process import ServerProcess
from tests.support.receivers import WebhookReceiver


def soak(folder, kills, seed, progress=lambda done: None):
    moments = random.Random(seed)
    # Edits are sent while it is down, so its port must not become another server's.
    server = ServerProcess(folder / "home", HOURHAND_PORT=str(free_port()))
    with WebhookReceiver() as receiver, server:
        with Load([server], folder, receiver, seed) as load:
            eventually(lambda: load.one_shots and processes_marked(load.mark))
            for done in range(kills):
                time.sleep(moments.uniform(0, 2))
                killed_at = kill(server)
                eventually(lambda: not processes_marked(load.mark))
                server.open()
                for run in server.items("/runs", status="running"):
                    assert time_of(run["started_at"]) > killed_at, f"still running: {run}"
                progress(done + 1)
        counts = load.audit(server)
        assert "Traceback" not in server.log.read_text(), server.log.read_text()
        return counts


def kill(server):
    """SIGKILL the server alone, and wait until all that it had started is gone. Gives the time."""
    family = psutil.Process(server.process.pid).children(recursive=True)
    server.close(signal.SIGKILL)
    killed_at = now()
    eventually(lambda: not any(map(_alive, family)))
    return killed_at


def _alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def progress(done):
        print(f"\r{done} of {options.kills} kills", end="", flush=True)

    with tempfile.TemporaryDirectory(prefix="hourhand-soak-") as folder:
        counts = soak(Path(folder), options.kills, options.seed, progress)
    print("\nNothing was lost, and nothing ran twice.")
    for name, number in counts.items():
        print(f"{number:>9,}  {name}")


if __name__ == "__main__":
    main()
