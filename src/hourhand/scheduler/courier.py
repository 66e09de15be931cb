"""Takes deliveries from the outbox to their channels. A slow lane delays only itself."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from hourhand.channels.address import kind_of
from hourhand.channels.sender import AT_ONCE, Sender
from hourhand.domain.message import Destination, Message, Receipt
from hourhand.domain.planning import lateness, titled
from hourhand.errors import HourhandError
from hourhand.i18n import Language, speaking
from hourhand.schedule.instants import to_datetime, to_instant
from hourhand.schedule.opening import Opening
from hourhand.schedule.zones import load_zone
from hourhand.scheduler.chore import PAUSE_AFTER_FAULT, Signal
from hourhand.scheduler.journal import Journal
from hourhand.scheduler.membership import Membership
from hourhand.store import accounts, outbox
from hourhand.store.catalogue import Catalogue
from hourhand.store.install import Install
from hourhand.store.outbox import Attempt, Lane
from hourhand.store.transaction import Row, Tx

log = logging.getLogger(__name__)

LONGEST_SLEEP = 1.0
# After a crash a whole batch is sent again. A webhook's receiver can drop repeats by their id;
# a person cannot, so other channels go one by one.
WEBHOOK_BATCH = 64

Load = tuple[Destination | Receipt, Language | None, Sequence[Row]]


class Courier:
    def __init__(
        self, install: Install, journal: Journal, node: Membership, sender: Sender
    ) -> None:
        self._install, self._journal, self._node, self._sender = install, journal, node, sender
        self._signal = Signal("deliveries", "settings")
        self._serving: dict[Lane, asyncio.Task[None]] = {}
        self._closing = False

    async def run(self) -> None:
        db = self._install.db
        with db.bus.listening(self._signal.hear):
            while not self._closing:
                lanes = await self._journal.submit(outbox.lanes)
                idle = {lane: at for lane, at in lanes.items() if lane not in self._serving}
                now = db.clock()
                for lane in (lane for lane, at in idle.items() if at <= now):
                    self._serving[lane] = asyncio.create_task(self._serve(lane))
                await self._sleep(min((at for at in idle.values() if at > now), default=None))
        await asyncio.gather(*self._serving.values())

    def close(self) -> None:
        """Finish the sends in progress, and start no more."""
        self._closing = True
        self._signal.ring()

    async def _sleep(self, until: datetime | None) -> None:
        clock = self._install.db.clock
        while not until or until > clock():
            wait = min(LONGEST_SLEEP, (until - clock()).total_seconds()) if until else None
            if await self._signal.wait(wait):
                return

    async def _serve(self, lane: Lane) -> None:
        node_id = self._node.node_id
        try:
            attempts: list[Attempt] = []
            while True:
                exchange = partial(self._exchange, lane, node_id, attempts)
                destination, language, parcels = await self._journal.submit(exchange)
                if not parcels:
                    break
                with speaking(language):
                    attempts = await self._send_all(destination, parcels)
        except Exception:
            log.exception("Sending to the channel %s failed", lane.channel)
            await asyncio.sleep(PAUSE_AFTER_FAULT)
            await self._journal.submit(partial(outbox.reclaim, of=(lane, node_id)))
        finally:
            del self._serving[lane]
            self._signal.ring()

    def _exchange(self, lane: Lane, node_id: int, attempts: list[Attempt], tx: Tx) -> Load:
        """Record what was sent and take the next batch, in one commit."""
        outbox.record(tx, lane, node_id, attempts)
        owner = accounts.user(tx, lane.owner_id)
        language = owner.language
        destination: Destination | Receipt
        try:
            with speaking(language):
                destination, quiet_hours = Catalogue(self._install, tx, owner).channel(lane.channel)
        except HourhandError as refusal:
            destination, quiet_hours = Receipt(False, refusal.message, permanent=True), None
        if quiet_hours and (until := _quiet_until(quiet_hours, owner.timezone, tx.now)):
            outbox.hold(tx, lane, until)
        one_by_one = isinstance(destination, Destination) and kind_of(destination.url) != "webhook"
        most = 0 if self._closing else 1 if one_by_one else WEBHOOK_BATCH
        if not (parcels := outbox.take(tx, lane, node_id, most)) and self._install.db.shared:
            # A commit whose answer was lost may have left some in our name.
            outbox.reclaim(tx, of=(lane, node_id))
        return destination, language, parcels

    async def _send_all(self, to: Destination | Receipt, parcels: Sequence[Row]) -> list[Attempt]:
        if isinstance(to, Receipt):
            return [Attempt(parcel.id, parcel.attempts, to) for parcel in parcels]
        attempts: list[Attempt] = []

        async def send_from(line: Iterator[Row]) -> None:
            for parcel in line:
                receipt = await self._sender.send(to, self._message(parcel), parcel.parts_sent)
                attempts.append(Attempt(parcel.id, parcel.attempts, receipt))

        line = iter(parcels)
        await asyncio.gather(*(send_from(line) for __ in range(AT_ONCE[kind_of(to.url)])))
        return attempts

    def _message(self, parcel: Row) -> Message:
        public_url = self._install.settings.public_url
        task = {"id": str(parcel.task_id), "name": parcel.task_name, "key": parcel.key}
        run = {
            "id": str(parcel.run_id),
            "status": parcel.status,
            "reason": parcel.reason,
            "trigger": parcel.trigger,
            "scheduled_for": _rfc3339(parcel.scheduled_for),
            "finished_at": _rfc3339(parcel.finished_at),
        }
        return Message(
            f"msg_{self._install.id}_{parcel.id}",
            parcel.type,
            titled(parcel.title, lateness(parcel.scheduled_for, parcel.result_started_at)),
            parcel.text,
            markdown=bool(parcel.markdown),
            link=f"{public_url.rstrip('/')}/runs/{parcel.run_id}"
            if public_url and parcel.run_id
            else None,
            task=task if parcel.task_id else None,
            run=run if parcel.run_id else None,
        )


def _rfc3339(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None


def _quiet_until(hours: str, timezone: str, now: datetime) -> datetime | None:
    """When the quiet hours may next end, if it is within them."""
    quiet, change = Opening(hours, None, None).state_at(load_zone(timezone), to_instant(now))
    return to_datetime(change) if quiet else None
