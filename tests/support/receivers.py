"""Real receivers on loopback. Each is a context manager that serves sync and async tests alike."""

import asyncio
import email
import email.policy
import json
import socket
import subprocess
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP
from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

from tests.support import needs

HANG = "hang"
ENDLESS = "endless"
PATIENCE = 120


class Recorder:
    def __init__(self):
        self.received = []
        self._changed = threading.Condition()

    def record(self, item):
        with self._changed:
            self.received.append(item)
            self._changed.notify_all()

    def wait_for(self, count=1):
        """Block until `count` things have been received, and return all of them."""
        with self._changed:
            arrived = self._changed.wait_for(lambda: len(self.received) >= count, PATIENCE)
            assert arrived, f"received {len(self.received)} of {count}"
            return list(self.received)

    async def until(self, count=1):
        return await asyncio.to_thread(self.wait_for, count)


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes
    answer: object
    client_port: int

    @property
    def json(self):
        return json.loads(self.body)


class WebhookReceiver(Recorder):
    """Records every request, whatever it answers.

    An answer is a status, `(status, headers)`, `HANG` or `ENDLESS` (200, with a body that never
    ends). `script` queues answers; after them it gives `default`. Each has `body`.
    """

    def __init__(self, default=200, host="127.0.0.1", tls=None):
        super().__init__()
        self.default, self.host, self.port = default, host, 0
        self.answers = deque()
        self.body = b""
        self.connections = []
        self.stopping = threading.Event()
        self._tls = tls
        self._server = None

    def __enter__(self):
        # Bound but not listening, so that nothing else gets the port while the receiver is down.
        self._claim = socket.socket()
        self._claim.bind((self.host, self.port))
        self._claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self.port = self._claim.getsockname()[1]
        self.up()
        return self

    def __exit__(self, *_):
        self.down()
        self._claim.close()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://{self.host}:{self.port}/hook"

    @property
    def accepted(self):
        return [request for request in self.received if request.answer == 200]

    def script(self, *answers):
        self.answers.extend(answers)

    def up(self):
        """Listen, on the same port as before."""
        self.stopping = threading.Event()
        self._server = _Server((self.host, self.port), _Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self._server.receiver = self
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def down(self):
        """Drop every connection and refuse new ones."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        self.stopping.set()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class NtfyReceiver(WebhookReceiver):
    @property
    def url(self):
        return f"ntfy://{self.host}:{self.port}/topic?mode=private"

    @property
    def texts(self):
        return [request.json["message"] for request in self.accepted]


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    allow_reuse_port = True


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.receiver.connections.append(self.connection)
        with suppress(OSError):
            super().handle()

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = receiver.answers.popleft() if receiver.answers else receiver.default
        headers = {name.lower(): value for name, value in self.headers.items()}
        receiver.record(Request(self.path, headers, body, answer, self.client_address[1]))
        if answer == HANG:
            receiver.stopping.wait()
        elif answer == ENDLESS:
            self._start(200, {"connection": "close"})
            while not receiver.stopping.is_set():
                self.wfile.write(b" " * 65536)
        else:
            status, extra = answer if isinstance(answer, tuple) else (answer, {})
            self._start(status, {"content-length": str(len(receiver.body)), **extra})
            self.wfile.write(receiver.body)

    do_GET = do_PUT = do_POST

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class _OnOwnLoop(Recorder):
    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)


class SmtpReceiver(_OnOwnLoop):
    """Receives `EmailMessage`s. `refusals` maps a recipient to a reply such as "550 No"."""

    def __init__(self):
        super().__init__()
        self.refusals = {}

    @property
    def url(self):
        return f"mailto://127.0.0.1:{self.port}?from=hourhand@example.com&to=me@example.com"

    async def _start(self):
        self._server = await self._loop.create_server(
            lambda: SMTP(self, hostname="localhost"), "127.0.0.1", 0
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def _stop(self):
        self._server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.record(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@dataclass
class Notification:
    id: int
    title: str
    body: str
    actions: list


_BUS_NAME = "org.freedesktop.Notifications"
_NOTIFY_ARGUMENTS = "".join(
    f'<arg direction="in" type="{kind}"/>' for kind in ("s", "u", "s", "s", "s", "as", "a{sv}", "i")
)
_INTERFACE = f"""<node><interface name="{_BUS_NAME}">
<method name="Notify">{_NOTIFY_ARGUMENTS}<arg direction="out" type="u"/></method>
<method name="GetCapabilities"><arg direction="out" type="as"/></method>
<method name="GetServerInformation">{'<arg direction="out" type="s"/>' * 4}</method>
<signal name="ActionInvoked"><arg type="u"/><arg type="s"/></signal>
</interface></node>"""


class DesktopReceiver(_OnOwnLoop):
    """A notification server on a private bus. Set DBUS_SESSION_BUS_ADDRESS to its `address`."""

    url = "desktop://"

    def __init__(self):
        super().__init__()
        self.capabilities = ["actions", "body", "body-markup"]
        self.failing = False
        self._command = [needs.program("dbus-daemon"), "--session", "--nofork", "--print-address"]

    def click(self, notification):
        path = "/" + _BUS_NAME.replace(".", "/")
        body = [notification.id, "default"]
        signal = Message.new_signal(path, _BUS_NAME, "ActionInvoked", "us", body)
        self._loop.call_soon_threadsafe(self._bus.send, signal)

    async def _start(self):
        self._daemon = subprocess.Popen(self._command, stdout=subprocess.PIPE, text=True)
        self.address = self._daemon.stdout.readline().strip()
        self._bus = await MessageBus(self.address).connect()
        self._bus.add_message_handler(self._answer)
        await self._bus.request_name(_BUS_NAME)

    async def _stop(self):
        self._bus.disconnect()
        await self._bus.wait_for_disconnect()
        self._daemon.terminate()
        self._daemon.communicate()

    def _answer(self, call):
        match call.member if call.message_type == MessageType.METHOD_CALL else None:
            case "Introspect":
                return Message.new_method_return(call, "s", [_INTERFACE])
            case "GetCapabilities":
                return Message.new_method_return(call, "as", [self.capabilities])
            case "GetServerInformation":
                return Message.new_method_return(call, "ssss", ["test", "test", "1", "1.2"])
            case "Notify" if self.failing:
                return Message.new_error(call, "org.freedesktop.DBus.Error.Failed", "No screen")
            case "Notify":
                number = len(self.received) + 1
                self.record(Notification(number, *call.body[3:6]))
                return Message.new_method_return(call, "u", [number])
        return None
