"""The server as a process."""

import asyncio
import gc
import os
import resource
import signal
import sys

import uvloop

from hourhand.clock import system_clock
from hourhand.config import DataFolder
from hourhand.server import upkeep
from hourhand.server.running import Server, running
from hourhand.service.access import sign_in_url
from hourhand.service.overview import VERSION
from hourhand.settings import Settings

OPEN_FILES = 10_240
# Database threads give up the interpreter at every statement, and must get it back promptly.
SWITCH_INTERVAL = 0.001


def serve(folder: DataFolder, settings: Settings) -> None:
    """Until SIGTERM or Ctrl-C. A second signal ends it at once."""
    upkeep.set_up_logs(settings)
    sys.setswitchinterval(SWITCH_INTERVAL)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    uvloop.run(_serve(folder, settings))


async def _serve(folder: DataFolder, settings: Settings) -> None:
    stop = asyncio.Event()

    def on_signal() -> None:
        if stop.is_set():
            os._exit(1)
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    async with running(folder, settings, system_clock) as server:
        # What start-up made lasts for good, so collections need not look at it again.
        gc.freeze()
        gc.set_threshold(20_000)
        print(_welcome(folder, settings, server), flush=True)
        await stop.wait()
        print(f"Stopping. Runs get up to {settings.grace_seconds:g} s to finish.", flush=True)


def _welcome(folder: DataFolder, settings: Settings, server: Server) -> str:
    access = server.service.access
    link = sign_in_url(settings.link_base(server.url), access.sign_in_link(access.first_admin()))
    return (
        f"Hourhand {VERSION} is running at {server.url}\n"
        f"Data: {folder.root}\n"
        f"Sign in with this link, which works once (`hourhand open` makes another):\n{link}"
    )
