"""Telling owners: inbox items, deliveries and system notifications, written with their cause."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.events import Event
from hourhand.domain.inbox import ALERT_EVERY, ItemKind, Routing
from hourhand.domain.resource import DESKTOP, INBOX
from hourhand.domain.task import Task
from hourhand.i18n import _, ngettext, speaking
from hourhand.store import accounts, bulk
from hourhand.store.tables import deliveries, inbox, runs, tasks
from hourhand.store.transaction import Row, Tx
from hourhand.store.types import Instant

MOST_ALERTS = 3
ALERT_CHARACTERS = 200

_NOW = sa.bindparam("now", type_=Instant)
_TYPE = sa.case((runs.c.kind == "reminder", "reminder"), else_="result")
_OF_RUN = ("owner_id", "workspace_id", "task_id", "run_id")
_FROM_RUN = (runs.c.owner_id, runs.c.workspace_id, runs.c.task_id, runs.c.id)
_FILE_RESULTS = inbox.insert().from_select(
    [*_OF_RUN, "kind", "created_at", "updated_at", "remind_at"],
    sa.select(*_FROM_RUN, _TYPE, _NOW, _NOW, sa.bindparam("again", type_=Instant))
    .where(bulk.among(runs.c.id))
    .order_by(runs.c.id),
)
_SEND_RESULTS = deliveries.insert().from_select(
    [*_OF_RUN, "type", "created_at", "next_attempt_at", "channel"],
    sa.select(*_FROM_RUN, _TYPE, _NOW, _NOW, sa.bindparam("to", type_=sa.Text))
    .where(bulk.among(runs.c.id))
    .order_by(runs.c.id),
)
_GISTS = (
    sa.select(runs.c.id, tasks.c.name, sa.func.substr(runs.c.output, 1, ALERT_CHARACTERS))
    .outerjoin(tasks, tasks.c.id == runs.c.task_id)
    .where(bulk.among(runs.c.id))
)
_LATEST = (
    sa.select(inbox.c.id, inbox.c.open, inbox.c.count.label("times"), inbox.c.alerted_at)
    .where(inbox.c.cause == sa.bindparam("cause"), inbox.c.owner_id == sa.bindparam("owner_id"))
    .order_by(inbox.c.id.desc())
    .limit(1)
)


class Notice(NamedTuple):
    owner_id: int
    kind: ItemKind
    title: str
    text: str
    channels: Sequence[str] = ()
    task_id: int | None = None
    run_id: int | None = None

    @classmethod
    def to(cls, user: User, title: str, text: str) -> "Notice":
        """About no task: for their failure channels, or else their default ones."""
        channels = user.preferences.failure_channels or user.preferences.channels
        return cls(user.id, "notice", title, text, channels)


class Mail:
    """Collects what a transaction has to tell, and writes it in a few statements on `post`."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._to_file: list[Notice] = []
        self._to_send: list[Notice] = []
        self._alerts: dict[int, list[Event]] = {}
        self._alert_counts: Counter[int] = Counter()

    def about(
        self, task: Task, run_id: int | None, kind: ItemKind, title: str, text: str
    ) -> Notice:
        """A notice about a task, for its failure channels."""
        channels = task.failure_channels
        if channels is None:
            owners = accounts.user(self._tx, task.owner_id).preferences.failure_channels
            channels = owners or task.channels
        return Notice(task.owner_id, kind, title, text, channels, task.id, run_id)

    def results(self, owner_id: int, routing: Routing, run_ids: Sequence[int]) -> None:
        """Runs whose output, already written, is the message."""
        tx = self._tx
        # Repeating until done needs an item to mark done.
        if INBOX in routing.channels or routing.repeat:
            again = tx.now + routing.repeat.every if routing.repeat else None
            tx.execute(_FILE_RESULTS, ids=run_ids, now=tx.now, again=again)
            tx.announce("inbox", owner_id)
        self.send_results(owner_id, routing, run_ids)

    def send_results(self, owner_id: int, routing: Routing, run_ids: Sequence[int]) -> None:
        tx = self._tx
        for channel in _outside(routing.channels):
            tx.execute(_SEND_RESULTS, ids=run_ids, now=tx.now, to=channel)
            tx.announce("deliveries", owner_id)
        if routing.notify and DESKTOP not in routing.channels:
            room = MOST_ALERTS - self._alert_counts[owner_id]
            gists = tx.all(_GISTS, ids=run_ids) if len(run_ids) <= room else []
            self._alerts.setdefault(owner_id, []).extend(
                Event("alert", owner_id, run_id, name or "Hourhand", text)
                for run_id, name, text in gists
            )
            self._alert_counts[owner_id] += len(run_ids)

    def notice(self, notice: Notice) -> None:
        self._to_file.append(notice)
        self.send(notice)

    def send(self, notice: Notice) -> None:
        """To its channels and as a system notification, without a new inbox item."""
        self._to_send.append(notice)
        if DESKTOP not in notice.channels:
            title, text = notice.title[:ALERT_CHARACTERS], notice.text[:ALERT_CHARACTERS]
            alert = Event("alert", notice.owner_id, notice.run_id, title, text)
            self._alerts.setdefault(notice.owner_id, []).append(alert)
            self._alert_counts[notice.owner_id] += 1

    def incident(
        self, cause: str, notice: Notice, *, send: bool = True, once: bool = False
    ) -> None:
        """Count a repeat on its cause's item. It is sent at most hourly, or only `once`."""
        tx = self._tx
        latest = tx.first(_LATEST, cause=cause, owner_id=notice.owner_id)
        if latest and once:
            return
        if latest and latest.open:
            item, send = latest.id, send and not _recently(tx, latest.alerted_at)
            shown = {"run_id": notice.run_id, "title": notice.title, "text": notice.text}
            tx.update(inbox, item, count=latest.times + 1, updated_at=tx.now, **shown)
        else:
            item = tx.insert(inbox, **self._item(notice), cause=cause, open=True, updated_at=tx.now)
        if send:
            self.alert(item, notice, latest.times + 1 if latest and latest.open else 1)
        tx.announce("inbox", notice.owner_id)

    def alert(self, item_id: int, notice: Notice, count: int) -> None:
        self._tx.update(inbox, item_id, alerted_at=self._tx.now, read=False, done=False)
        self._tx.announce("inbox", notice.owner_id)
        repeated = _("It has happened {count} times.", count=count)
        self.send(notice._replace(text=f"{notice.text}\n\n{repeated}") if count > 1 else notice)

    def open_incidents(self, owner_id: int, causes: Iterable[str]) -> Sequence[Row]:
        still_open = (inbox.c.owner_id == owner_id, inbox.c.cause.in_(causes), inbox.c.open)
        return self._tx.all(sa.select(inbox).where(*still_open))

    def relapsed(self, incident: Row) -> bool:
        """Whether the owner has heard of its cause within the hour, and once before that too."""
        same = (inbox.c.cause == incident.cause, inbox.c.owner_id == incident.owner_id)
        return self._tx.count(inbox, *same, inbox.c.alerted_at > self._tx.now - ALERT_EVERY) > 1

    def clear(self, incidents: Sequence[Row]) -> bool:
        """True if the owner had been alerted to any of them, and so awaits the news."""
        for incident in incidents:
            self._tx.update(inbox, incident.id, open=False)
            self._tx.announce("inbox", incident.owner_id)
        return any(incident.alerted_at for incident in incidents)

    def post(self) -> None:
        tx = self._tx
        if self._to_file:
            items = [self._item(notice) for notice in self._to_file]
            rows = [tuple(item.values()) for item in items]
            tx.insert_all(inbox, tuple(items[0]), rows, updated_at=tx.now)
            tx.events |= {Event("inbox", notice.owner_id): None for notice in self._to_file}
        sendings = [
            (*self._item(notice).values(), channel)
            for notice in self._to_send
            for channel in _outside(notice.channels)
        ]
        columns = (*_OF_RUN, "type", "title", "text", "channel")
        tx.insert_all(deliveries, columns, sendings, next_attempt_at=tx.now)
        for notice in self._to_send:
            if _outside(notice.channels):
                tx.announce("deliveries", notice.owner_id)
        for owner_id, count in self._alert_counts.items():
            alerts = self._alerts[owner_id]
            tx.events |= dict.fromkeys(
                [self._summary(owner_id, count)] if count > MOST_ALERTS else alerts
            )

    def _summary(self, owner_id: int, count: int) -> Event:
        with speaking(accounts.user(self._tx, owner_id).language):
            text = ngettext("{count} new message", "{count} new messages", count)
        return Event("alert", owner_id, None, "Hourhand", text)

    def _item(self, notice: Notice) -> dict[str, object]:
        return {
            "owner_id": notice.owner_id,
            "workspace_id": accounts.user(self._tx, notice.owner_id).workspace_id,
            "task_id": notice.task_id,
            "run_id": notice.run_id,
            "kind": notice.kind,
            "title": notice.title,
            "text": notice.text,
        }


def _recently(tx: Tx, alerted_at: datetime | None) -> bool:
    return alerted_at is not None and tx.now - alerted_at < ALERT_EVERY


def _outside(channels: Sequence[str]) -> list[str]:
    return [channel for channel in channels if channel != INBOX]
