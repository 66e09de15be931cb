"""A model that says what a test tells it to, over the providers' real wire formats.

    with ScriptedModel() as model:
        model.script(call("read_file", path="a.txt"), "Done.", Error(429, retry_after=7))
        model.respond = lambda request: f"You said {request.prompt}"

For benchmarks: `python -m tests.support.model PORT --delay 1`.
"""

import argparse
import asyncio
import json
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from hourhand.domain.backend import Model
from tests.support.wire import Request, Text, call, calls, wire_for

__all__ = [
    "Drop",
    "Empty",
    "Endless",
    "Error",
    "Hold",
    "Request",
    "ScriptedModel",
    "Text",
    "call",
    "calls",
]

KEY = "sk-scripted-0123456789"


@dataclass
class Error:
    status: int = 500
    message: str = "Scripted failure"
    code: str | None = None
    retry_after: float | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Hold:
    """Sets `arrived`, then waits for `release` before giving `then`."""

    then: object = "OK"
    release: threading.Event = field(default_factory=threading.Event)
    arrived: threading.Event = field(default_factory=threading.Event)


@dataclass
class Endless:
    """Streams `piece` until the client hangs up."""

    piece: str = "and on " * 500
    pause: float = 0


@dataclass
class Drop:
    """Closes the connection: at once, or after streaming `after`."""

    after: str = ""
    cleanly: bool = False
    """End the HTTP body properly, as a proxy does when the model behind it dies."""


class Empty(Text):
    def __init__(self):
        super().__init__("", output_tokens=0)


class ScriptedModel:
    """Takes each reply from the script, and from `respond` once that is used up.

    A reply is a string, one of this module's classes, or a function of the request giving one.
    """

    def __init__(self, *, port=0, delay=0.0, record=True):
        self.requests = []
        self.respond = lambda request: "OK"
        self.delay = delay
        self._record = record
        self._script = deque()
        self._arrival = threading.Condition()
        self._socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self.origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{self.origin}/v1"

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def script(self, *replies):
        self._script.extend(replies)

    def env(self):
        return {
            "HOURHAND_MODEL": "openai-chat:scripted",
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
        }

    def model(self, name="openai-chat:scripted", **fields):
        """This server as a resolved model. Anthropic and Google add their own version path."""
        url = self.url if name.startswith("openai") else self.origin
        return Model(name, **{"base_url": url, "api_key": KEY, **fields})

    def wait_for(self, count, timeout=120):
        """Block until `count` requests have arrived in all."""
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.requests) >= count, timeout)
        assert arrived, f"the model got {len(self.requests)} requests, not {count}"

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._connection, sock=self._socket, backlog=2048)
        ready.set()
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
                while not writer.is_closing():
                    await self._exchange(*await _read_request(reader), writer)
        finally:
            writer.transport.abort()

    async def _exchange(self, path, headers, raw, writer):
        wire = wire_for(path)
        if wire is None:
            return _send_json(writer, 404, {"error": {"message": f"Nothing at {path}"}})
        request = wire.read(path, headers, raw)
        if self._record:
            with self._arrival:
                self.requests.append(request)
                self._arrival.notify_all()
        reply = await self._next_reply(request)
        if isinstance(reply, Error):
            wait = {} if reply.retry_after is None else {"Retry-After": reply.retry_after}
            _send_json(writer, reply.status, wire.error(reply), {**wait, **reply.headers})
        elif isinstance(reply, Drop | Endless):
            await _misbehave(writer, wire, request, reply)
        elif request.stream:
            events = b"".join(map(_event, wire.events(request, reply)))
            writer.write(STREAM_HEAD + events + STREAM_END)
        else:
            _send_json(writer, 200, wire.whole(request, reply))
        return await writer.drain()

    async def _next_reply(self, request):
        reply = self._script.popleft() if self._script else self.respond
        await asyncio.sleep(self.delay)
        while callable(reply) or isinstance(reply, Hold):
            reply = reply(request) if callable(reply) else await _held(reply)
        return Text(reply) if isinstance(reply, str) else reply


STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)
STREAM_END = b"0\r\n\r\n"


async def _held(hold):
    hold.arrived.set()
    while not hold.release.is_set():
        await asyncio.sleep(0.01)
    return hold.then


async def _read_request(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
    headers = {name.lower(): value.strip() for name, value in (x.split(":", 1) for x in lines)}
    raw = await reader.readexactly(int(headers.get("content-length", 0)))
    while headers.get("transfer-encoding") == "chunked":
        size = int(await reader.readline(), 16)
        raw += (await reader.readexactly(size + 2))[:-2]
        if not size:
            break
    return first.split()[1], headers, raw


def _send_json(writer, status, value, headers=None):
    body = json.dumps(value).encode()
    fields = {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    writer.write(f"HTTP/1.1 {status} Scripted\r\n{head}\r\n".encode() + body)


def event_text(value):
    name = f"event: {value['type']}\n" if isinstance(value, dict) and "type" in value else ""
    return f"{name}data: {value if isinstance(value, str) else json.dumps(value)}\n\n"


def _event(value):
    data = event_text(value).encode()
    return b"%x\r\n%s\r\n" % (len(data), data)


async def _misbehave(writer, wire, request, reply):
    if isinstance(reply, Endless) or reply.after:
        writer.write(STREAM_HEAD + b"".join(map(_event, wire.opening(request, Text("…")))))
    while isinstance(reply, Endless):
        writer.write(_event(wire.delta(request, reply.piece)))
        await writer.drain()
        await asyncio.sleep(reply.pause)
    if reply.after:
        writer.write(_event(wire.delta(request, reply.after)) + STREAM_END * reply.cleanly)
    writer.close()


def main():
    parser = argparse.ArgumentParser(description="Answer every model request with OK.")
    parser.add_argument("port", type=int, help="0 picks a free one")
    parser.add_argument("--delay", type=float, default=0, help="seconds before each answer")
    options = parser.parse_args()
    with ScriptedModel(port=options.port, delay=options.delay, record=False) as model:
        print(model.url, flush=True)
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


if __name__ == "__main__":
    main()
