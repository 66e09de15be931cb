"""What agents have put to their owners."""

from collections.abc import Sequence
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


def add(tx: Tx, owner: User, kind: AskKind, text: str, **more: Any) -> Ask:
    owned = {"owner_id": owner.id, "workspace_id": owner.workspace_id}
    ask_id = tx.insert(asks, kind=kind, state="waiting", text=text, **owned, **more)
    tx.announce("chats", owner.id, more.get("chat_id"))
    return get(tx, owner.id, ask_id)


def get(tx: Tx, owner_id: int, ask_id: int) -> Ask:
    for ask in _asks(
        tx.all(sa.select(asks).where(asks.c.id == ask_id, asks.c.owner_id == owner_id))
    ):
        return ask
    raise NotFound(_("There is no such ask."))


def listed(tx: Tx, owner_id: int, wanted: AskFilter) -> Page[Ask]:
    filters = wanted.model_dump(include={"agent", "chat_id", "kind", "state"})
    query = sa.select(asks).where(*paging.matching(asks, owner_id=owner_id, **filters))
    return paging.page(tx, query, [asks.c.id], wanted, _asks)


def settle(tx: Tx, owner_id: int, ask: Ask, state: AskState, answer: str | None = None) -> Ask:
    tx.update(asks, ask.id, state=state, answer=answer, answered_at=tx.now)
    tx.announce("chats", owner_id, ask.chat_id)
    return get(tx, owner_id, ask.id)


def _asks(rows: Sequence[Row]) -> list[Ask]:
    return [Ask.model_validate(row._asdict()) for row in rows]
