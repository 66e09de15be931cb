"""Starting scripts with nothing around them."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.timing import verify

SOURCE = "echo done"


def spawn() -> None:
    ended = subprocess.run(["bash", "-c", SOURCE], capture_output=True, check=True)
    verify("the script's output", ended.stdout, b"done\n")


def loop(count: int, at_once: int) -> float:
    """Seconds."""
    start = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        for spawned in [pool.submit(spawn) for __ in range(count)]:
            spawned.result()
    return time.perf_counter() - start
