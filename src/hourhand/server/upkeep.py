"""Looking after a server: logs, the backup before an upgrade, and the outside watch."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hourhand.config import DataFolder
from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.service import Service
from hourhand.settings import Settings


def set_up_logs(settings: Settings) -> None:
    logging.basicConfig()


def back_up_before_upgrade(folder: DataFolder, settings: Settings, revision: str) -> None:
    pass


@asynccontextmanager
async def watching(service: Service, scheduler: Scheduler) -> AsyncIterator[None]:
    yield
