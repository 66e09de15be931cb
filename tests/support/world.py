"""A real server in this process, on a clock that the test moves."""

import asyncio
import threading
from concurrent.futures import Future
from datetime import UTC, datetime

import sqlalchemy as sa
import uvloop

from hourhand.config import DataFolder
from hourhand.domain.events import Event
from hourhand.schedule.duration import parse_duration
from hourhand.server.running import running
from hourhand.settings import Settings
from hourhand.store import timers
from hourhand.store.tables import PENDING, UNFINISHED, deliveries, runs
from tests.support.api import Api, eventually

MONDAY_8AM = datetime(2027, 3, 1, 8, tzinfo=UTC)
WAKE = [Event("settings")]


class World(Api):
    """Also the first admin's REST client. Time stands still unless `clock` is given."""

    def __init__(self, home, clock=None, **settings):
        self.now = MONDAY_8AM
        self.clock = clock or (lambda: self.now)
        self.folder = DataFolder(home)
        self.settings = {"port": 0, "grace_seconds": 0, **settings}
        self.server = None

    def __enter__(self):
        return self.open()

    def __exit__(self, *exception):
        self.close()

    def open(self, **settings):
        self.settings |= settings
        started = Future()
        self._thread = threading.Thread(
            target=lambda: uvloop.run(self._serve(started)), daemon=True
        )
        self._thread.start()
        self.server = started.result(120)
        self.service, self.db = self.server.service, self.server.service.install.db
        super().__init__(self.server.url, self.folder.token.read_text().strip())
        return self

    def close(self):
        if self.server:
            self.http.close()
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join()
            self.server = None

    def restart(self, down_for=None, **settings):
        self.close()
        if down_for:
            self.now += parse_duration(down_for)
        self.open(**settings)

    async def _serve(self, started):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        try:
            async with running(self.folder, Settings(**self.settings), self.clock) as server:
                started.set_result(server)
                await self._stop.wait()
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    def jump(self, to, busy=False):
        """Set the clock to an instant, or on by a duration, as sleep would. Then `settle`."""
        self.now = to if isinstance(to, datetime) else self.now + parse_duration(to)
        self.settle(busy)

    def advance(self, duration, busy=False):
        """Let time pass, stopping at each moment when something is due."""
        end = self.now + parse_duration(duration)
        self.settle(busy)
        while self.now < end:
            with self.db.read() as tx:
                due = [at for at in self._waiting_for(tx) if at > self.now]
            self.jump(min([end, *due]), busy)

    def settle(self, busy=False):
        """Wait until nothing is due and, unless `busy`, no run or send is in progress."""
        self.db.bus.publish(WAKE)
        eventually(lambda: self._at_rest(busy))

    def _at_rest(self, busy):
        with self.db.read() as tx:
            if busy:
                return all(at is None or at > tx.now for at in timers.read(tx))
            return (
                all(at > tx.now for at in self._waiting_for(tx))
                and not tx.first(_WORKING)
                and not tx.first(_SENDING)
            )

    def _waiting_for(self, tx):
        return [at for at in (*timers.read(tx), tx.scalar(_NEXT_SEND)) if at]

    def sql(self, statement, **values):
        with self.db.write() as tx:
            result = tx.execute(sa.text(statement), **values)
            return result.all() if result.returns_rows else None


_WORKING = sa.select(runs.c.id).where(UNFINISHED, runs.c.not_before.is_(None)).limit(1)
_SENDING = sa.select(deliveries.c.id).where(PENDING, deliveries.c.node_id.is_not(None)).limit(1)
_NEXT_SEND = sa.select(sa.func.min(deliveries.c.next_attempt_at)).where(PENDING)
