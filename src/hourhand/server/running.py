"""A server from start to stop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from hourhand.api import app as api
from hourhand.channels.sender import Sender
from hourhand.clock import Clock
from hourhand.config import OWN_HEADER, DataFolder
from hourhand.errors import Conflict
from hourhand.runners.builtin import Builtin
from hourhand.runners.process import Launcher
from hourhand.scheduler.scheduler import Scheduler
from hourhand.server import upkeep
from hourhand.server.front import Front
from hourhand.service.service import Service
from hourhand.settings import Settings
from hourhand.store.install import open_install
from hourhand.tools.mcp import McpEndpoint
from hourhand.tools.offer import tools_for
from hourhand.web import app as web


@dataclass(frozen=True)
class Server:
    url: str
    """Where this machine reaches it."""
    service: Service
    scheduler: Scheduler


@asynccontextmanager
async def running(folder: DataFolder, settings: Settings, clock: Clock) -> AsyncIterator[Server]:
    async with AsyncExitStack() as stack:
        before_upgrade = partial(upkeep.back_up_before_upgrade, folder, settings)
        install = stack.enter_context(open_install(folder, settings, clock, before_upgrade))
        listener = stack.enter_context(_listen(settings))
        url = _local_url(listener)
        launcher = await stack.enter_async_context(Launcher(folder.root))
        builtin, sender = Builtin(launcher), Sender()
        service = Service(install, sender, builtin)
        service.access.ensure_token_file()
        scheduler = Scheduler(install, url, launcher, builtin, sender, partial(tools_for, service))
        mcp = McpEndpoint(service, scheduler.live_tools)
        for part in (builtin, sender):
            stack.push_async_callback(part.aclose)
        front = Front(settings, api.build(service, scheduler), mcp, web.build(service, scheduler))
        # HTTP outlasts the scheduler, since runs may call it until their grace period ends.
        await stack.enter_async_context(_serving(front, listener))
        stack.callback(service.events.close)
        await stack.enter_async_context(scheduler.running())
        await stack.enter_async_context(upkeep.watching(service, scheduler))
        stack.enter_context(folder.advertising(url))
        yield Server(url, service, scheduler)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise Conflict(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from error


def _local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Http(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are ours to handle."""
        yield

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, which would be most of an idle server's work."""
        await self.on_tick(0)
        await self.stopping.wait()


@asynccontextmanager
async def _serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # Paths can hold trigger secrets and sign-in codes.
        headers=[(OWN_HEADER, "v1")],
        server_header=False,
        date_header=False,
        timeout_graceful_shutdown=2,
        timeout_keep_alive=75,  # Longer than clients and proxies, so that they close first.
    )
    http = _Http(config)
    serving = asyncio.create_task(http.serve([listener]))
    try:
        yield
    finally:
        http.stopping.set()
        await serving
