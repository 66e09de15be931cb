"""Reading the inbox, and bringing snoozed and repeating items back."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from hourhand.domain.inbox import InboxFilter, InboxItem, Routing
from hourhand.domain.planning import lateness, titled
from hourhand.domain.task import State, Task
from hourhand.domain.values import Page
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.store import paging
from hourhand.store import runs as history
from hourhand.store import tasks as stored
from hourhand.store.mail import Mail, Notice
from hourhand.store.tables import DONE, UNREAD, inbox, runs, tasks
from hourhand.store.transaction import Row, Tx

MOST_COUNTED = 100
BATCH = 200
READ_AT_ONCE = 5000

_ITEMS = (
    sa.select(
        *(column for column in inbox.c if column.name not in ("title", "text")),
        sa.func.coalesce(inbox.c.title, tasks.c.name, "Hourhand").label("title"),
        runs.c.scheduled_for,
        sa.case((inbox.c.title.is_(None), runs.c.started_at)).label("result_started_at"),
        sa.func.coalesce(inbox.c.text, runs.c.output, "").label("text"),
        sa.func.coalesce(inbox.c.text.is_(None) & (runs.c.kind == "agent"), False).label(
            "markdown"
        ),
    )
    .outerjoin(runs, runs.c.id == inbox.c.run_id)
    .outerjoin(tasks, tasks.c.id == inbox.c.task_id)
)


def get(tx: Tx, owner_id: int, item_id: int) -> InboxItem:
    for item in _items(tx.all(_ITEMS.where(inbox.c.id == item_id, inbox.c.owner_id == owner_id))):
        return item
    raise NotFound(_("There is no such inbox item."))


def listed(tx: Tx, owner_id: int, wanted: InboxFilter) -> Page[InboxItem]:
    query = _ITEMS.where(inbox.c.owner_id == owner_id)
    if wanted.unread:
        query = query.where(UNREAD)
    if wanted.done is not None:
        query = query.where(DONE if wanted.done else ~inbox.c.done)
    order = [inbox.c.updated_at, inbox.c.id]
    return paging.page(tx, query, order, wanted, _items, lambda row: len(row.text))


def count_unread(tx: Tx, owner_id: int) -> int:
    """Up to MOST_COUNTED."""
    return tx.count(_unread(owner_id).limit(MOST_COUNTED).subquery())


def _unread(owner_id: int) -> sa.Select[int]:
    return sa.select(inbox.c.id).where(inbox.c.owner_id == owner_id, UNREAD)


def change(tx: Tx, owner_id: int, item_id: int, **values: Any) -> InboxItem:
    tx.update(inbox, get(tx, owner_id, item_id).id, **values)
    tx.announce("inbox", owner_id)
    return get(tx, owner_id, item_id)


def mark_many_read(tx: Tx, owner_id: int) -> bool:
    """As many as one short write can. Gives whether there may be more."""
    unread = _unread(owner_id).limit(READ_AT_ONCE).correlate(None)
    marked = tx.execute(inbox.update().where(inbox.c.id.in_(unread)).values(read=True))
    tx.announce("inbox", owner_id)
    return marked.rowcount == READ_AT_ONCE


def bring_back(tx: Tx) -> None:
    rows = tx.all(_ITEMS.where(inbox.c.remind_at <= tx.now).limit(BATCH))
    loaded = stored.load(tx, {row.task_id for row in rows if row.task_id})
    mail = Mail(tx)
    for row in rows:
        task = loaded.get(row.task_id)
        routing = Routing.of(task) if task and row.kind == "reminder" else Routing()
        repeat = routing.repeat if task and _still_wanted(tx, task, row.run_id) else None
        repeats = row.repeats + (not row.snoozed)
        again = tx.now + repeat.every if repeat and repeats < repeat.limit else None
        tx.update(inbox, row.id, remind_at=again, repeats=repeats, snoozed=False)
        tx.announce("inbox", row.owner_id)
        if row.snoozed or repeat:
            tx.update(inbox, row.id, read=False, updated_at=tx.now)
            shown = (row.kind, row.title, row.text)
            mail.send(Notice(row.owner_id, *shown, routing.channels, row.task_id, row.run_id))
    mail.post()


def _still_wanted(tx: Tx, task: Task, run_id: int) -> bool:
    """Only a task's newest reminder repeats, and not while the task is paused."""
    newest = history.latest_result(tx, task.id)
    return task.state is not State.PAUSED and newest is not None and newest.id == run_id


def _items(rows: Sequence[Row]) -> list[InboxItem]:
    return [InboxItem.model_validate(row._asdict() | _wording(row)) for row in rows]


def _wording(row: Row) -> dict[str, str]:
    if row.kind == "failure" and not row.alerted_at:
        then = _("It will be tried again.") if row.open else _("A later attempt succeeded.")
        return {"text": f"{row.text}\n\n{then}"}
    return {"title": titled(row.title, lateness(row.scheduled_for, row.result_started_at))}
