"""A model and a webhook receiver, each in its own process so that it slows no contender's."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import uvloop

ROOT = Path(__file__).parents[1]


def slow_model(seconds: float) -> AbstractContextManager[str]:
    """Its base URL."""
    return _serving("tests.support.model", "0", "--delay", str(seconds))


def receiver() -> AbstractContextManager[str]:
    """Its URL. It accepts any POST, and answers a GET with the number of distinct bodies so far."""
    return _serving("benchmarks.loopback")


@contextmanager
def _serving(*module: str) -> Iterator[str]:
    command = [sys.executable, "-m", *module]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.kill()


async def _receive() -> None:
    """The tests' threaded receiver would be the bottleneck, and hide any gap between senders."""
    bodies: set[bytes] = set()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                if length := re.search(rb"content-length: (\d+)", head, re.IGNORECASE):
                    bodies.add(await reader.readexactly(int(length[1])))
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n%9d" % len(bodies))
        writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/hook", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_receive())
