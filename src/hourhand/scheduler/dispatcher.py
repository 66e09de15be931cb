"""Keeps time: fires what is due, then sleeps until the next thing is."""

from contextlib import suppress

from hourhand.errors import Invalid
from hourhand.schedule.zones import load_zone
from hourhand.scheduler.chore import Chore
from hourhand.store import dispatch, inbox, switches, timers, transitions
from hourhand.store.database import Database

# Timers stop while a laptop sleeps, and the wall clock can jump.
LONGEST_SLEEP = 1.0
_WHEN_DUE = (dispatch.dispatch, timers.release_retries, timers.end_waits, inbox.bring_back)


class Dispatcher(Chore):
    wakes_on = ("tasks", "settings")

    def __init__(self, db: Database) -> None:
        super().__init__()
        self._db = db
        self._zone: str | None = None

    def run_once(self) -> float:
        if self._db.write_fault:
            # Health follows the latest write, so find out whether writing works again.
            with self._db.write() as tx:
                switches.put(tx, "recovered_at", tx.now.isoformat())
        # Tasks in other zones must fire even if the machine's own has become unreadable.
        with suppress(Invalid):
            self._follow_the_machine()
        with self._db.read() as tx:
            earliest, now = timers.read(tx), tx.now
        if due := [act for act, at in zip(_WHEN_DUE, earliest, strict=True) if at and at <= now]:
            with self._db.write() as tx:
                for act in due:
                    act(tx)
            return 0
        waits = [(at - self._db.clock()).total_seconds() for at in earliest if at]
        return max(0, min([LONGEST_SLEEP, *waits]))

    def _follow_the_machine(self) -> None:
        if (zone := str(load_zone("local"))) != self._zone:
            with self._db.write() as tx:
                if switches.get(tx, "local_zone") != zone:
                    switches.put(tx, "local_zone", zone)
                    transitions.follow_the_machine(tx)
            self._zone = zone
