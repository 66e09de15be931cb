"""What agents have put to their owners."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.chat import Ask, AskFilter, AskKind, AskState
from hourhand.domain.values import Page
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.store import paging
from hourhand.store.tables import asks
from hourhand.store.transaction import Row, Tx

PROPOSAL_LIFE = timedelta(days=1)


def add(tx: Tx, owner: User, kind: AskKind, text: str, **more: Any) -> Ask:
    owned = {"owner_id": owner.id, "workspace_id": owner.workspace_id}
    ask_id = tx.insert(asks, kind=kind, state="waiting", text=text, **owned, **more)
    tx.announce("chats", owner.id, more.get("chat_id"))
    return get(tx, owner.id, ask_id)


def find(tx: Tx, owner_id: int, ask_id: int) -> Ask | None:
    found = _asks(tx.all(_owned(tx, owner_id).where(asks.c.id == ask_id)))
    return found[0] if found else None


def get(tx: Tx, owner_id: int, ask_id: int) -> Ask:
    if ask := find(tx, owner_id, ask_id):
        return ask
    raise NotFound(_("There is no such ask."))


def listed(tx: Tx, owner_id: int, wanted: AskFilter) -> Page[Ask]:
    filters = wanted.model_dump(include={"agent", "chat_id", "kind"})
    query = _owned(tx, owner_id).where(*paging.matching(asks, **filters))
    if wanted.state:
        query = query.where(_in_state(tx, wanted.state))
    return paging.page(tx, query, [asks.c.id], wanted, _asks, lambda row: len(row.text))


def waiting_proposals(tx: Tx, owner_id: int, chat_id: int | None) -> list[Ask]:
    """Newest first. Those with no chat came from outside MCP clients."""
    wanted = (asks.c.kind == "proposal", asks.c.chat_id == chat_id, _in_state(tx, "waiting"))
    return _asks(tx.all(_owned(tx, owner_id).where(*wanted).order_by(asks.c.id.desc())))


def settle(tx: Tx, owner_id: int, ask: Ask, state: AskState, answer: str | None = None) -> Ask:
    tx.update(asks, ask.id, state=state, answer=answer, answered_at=tx.now)
    tx.announce("chats", owner_id, ask.chat_id)
    return get(tx, owner_id, ask.id)


def _owned(tx: Tx, owner_id: int) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(asks, _stale(tx).label("stale")).where(asks.c.owner_id == owner_id)


def _stale(tx: Tx) -> sa.ColumnElement[bool]:
    """A proposal that has waited too long counts as closed."""
    old = asks.c.created_at <= tx.now - PROPOSAL_LIFE
    return (asks.c.kind == "proposal") & (asks.c.state == "waiting") & old


def _in_state(tx: Tx, state: AskState) -> sa.ColumnElement[bool]:
    stored = asks.c.state == state
    return stored | _stale(tx) if state == "closed" else stored & ~_stale(tx)


def _asks(rows: Sequence[Row]) -> list[Ask]:
    return [
        Ask.model_validate(row._asdict() | ({"state": "closed"} if row.stale else {}))
        for row in rows
    ]
