"""Database work for coroutines. What arrives together shares a transaction and its commit."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from typing import Any, NamedTuple, TypeVar

from hourhand.store.database import Database, DatabaseDown
from hourhand.store.transaction import Tx

log = logging.getLogger(__name__)

T = TypeVar("T")

MOST_AT_ONCE = 100
PAUSE_WHILE_DOWN = 0.5


class _Entry(NamedTuple):
    work: Callable[[Tx], Any]
    context: Context
    done: asyncio.Future[Any]


class Journal:
    """While the database is down, entries wait: a result is not lost to a lock or a full disk."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._thread = ThreadPoolExecutor(1, "journal")
        self._entries: list[_Entry] = []
        self._writer: asyncio.Task[None] | None = None

    def submit(self, work: Callable[[Tx], T]) -> asyncio.Future[T]:
        """Done in order, waited for or not. It may be retried, so it may change only the store."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._entries.append(_Entry(work, copy_context(), done))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        return done

    async def aclose(self) -> None:
        if self._writer:
            self._writer.cancel()
        await asyncio.to_thread(self._thread.shutdown)

    async def _write_all(self) -> None:
        while self._entries:
            batch, self._entries = self._entries[:MOST_AT_ONCE], self._entries[MOST_AT_ONCE:]
            await self._write(batch)

    async def _write(self, batch: list[_Entry]) -> None:
        try:
            results = await self._commit_when_up(batch)
        except Exception as error:  # noqa: BLE001 - handed to the entry that caused it
            if len(batch) > 1:
                for entry in batch:
                    await self._write([entry])
            elif not batch[0].done.done():
                batch[0].done.set_exception(error)
            return
        for entry, result in zip(batch, results, strict=True):
            if not entry.done.done():
                entry.done.set_result(result)

    async def _commit_when_up(self, batch: list[_Entry]) -> list[Any]:
        reported = False
        while True:
            try:
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._thread, self._commit, batch)
            except DatabaseDown as error:
                if not reported:
                    log.error("Holding results until they can be written. %s", error)
                reported = True
                await asyncio.sleep(PAUSE_WHILE_DOWN)

    def _commit(self, batch: list[_Entry]) -> list[Any]:
        with self._db.write() as tx:
            return [entry.context.run(entry.work, tx) for entry in batch]
