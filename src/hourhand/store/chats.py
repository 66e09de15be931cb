"""Chats and their transcripts."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.action import Equipment
from hourhand.domain.chat import Chat, ChatFilter, ChatMessage, ChatSpec, MessageRole
from hourhand.domain.job import Ending
from hourhand.domain.outcome import Outcome, Status
from hourhand.domain.run import Trigger, explain
from hourhand.domain.task import Task
from hourhand.domain.values import Page, Paging
from hourhand.errors import NotFound
from hourhand.i18n import _
from hourhand.store import agents, paging
from hourhand.store.tables import UNSEEN, asks, chats, messages, runs, tasks
from hourhand.store.transaction import Row, Tx
from hourhand.store.types import Instant

_EQUIPMENT = set(Equipment.model_fields)
_BUSY = sa.exists().where(runs.c.chat_id == chats.c.id, runs.c.finished_at.is_(None))
_CHATS = sa.select(*(column for column in chats.c if column.name != "context"), _BUSY.label("busy"))
_CHAT = _CHATS.where(chats.c.id == sa.bindparam("id"))
_QUEUED = sa.exists().where(runs.c.id == messages.c.run_id, runs.c.status == Status.QUEUED)
_MESSAGES = sa.select(messages, _QUEUED.label("queued"))
_SAID = ("run_id", "role", "text", "tool", "arguments", "failed", "quiet", "unseen")
# Through the chat's row, so that nothing is added to a chat that has just been deleted.
_ADD_MESSAGE = (
    messages.insert()
    .from_select(
        ["chat_id", "owner_id", "workspace_id", "created_at", *_SAID],
        sa.select(
            *(chats.c.id, chats.c.owner_id, chats.c.workspace_id),
            sa.bindparam("now", type_=Instant),
            *(sa.bindparam(f"its_{name}", type_=messages.c[name].type) for name in _SAID),
        ).where(chats.c.id == sa.bindparam("chat")),
    )
    .returning(messages.c.id)
)
_CLOSE_APPROVALS = (
    asks.update()
    .where(asks.c.chat_id == sa.bindparam("chat"), asks.c.run_id == sa.bindparam("run"))
    .where(asks.c.kind == "approval", asks.c.state == "waiting")
    .values(state="closed")
)


def add(tx: Tx, owner: User, spec: ChatSpec, backend: str, **more: Any) -> int:
    owned = {"owner_id": owner.id, "workspace_id": owner.workspace_id}
    chat_id = tx.insert(chats, backend=backend, updated_at=tx.now, **owned, **columns(spec), **more)
    tx.announce("chats", owner.id)
    return chat_id


def columns(spec: ChatSpec) -> dict[str, Any]:
    own = {name: getattr(spec, name) for name in ("title", "agent", "pinned", "archived", "unread")}
    return own | {"equipment": spec.model_dump_json(include=_EQUIPMENT, exclude_defaults=True)}


def find(tx: Tx, owner_id: int, chat_id: int) -> Chat | None:
    row = tx.first(_CHAT, id=chat_id)
    return _chats([row])[0] if row and row.owner_id == owner_id else None


def get(tx: Tx, owner_id: int, chat_id: int) -> Chat:
    if chat := find(tx, owner_id, chat_id):
        return chat
    raise NotFound(_("There is no such chat."))


def listed(tx: Tx, owner_id: int, wanted: ChatFilter) -> Page[Chat]:
    filters = wanted.model_dump(include={"agent", "pinned", "archived"})
    query = _CHATS.where(*paging.matching(chats, owner_id=owner_id, **filters))
    return paging.page(tx, query, [chats.c.updated_at, chats.c.id], wanted, _chats)


def change(tx: Tx, owner_id: int, chat_id: int, **values: Any) -> None:
    tx.update(chats, chat_id, **values)
    tx.announce("chats", owner_id, chat_id)


def context(tx: Tx, chat_id: int) -> str | None:
    saved: str | None = tx.scalar(sa.select(chats.c.context).where(chats.c.id == chat_id))
    return saved


def hide_runs(tx: Tx, chat: Chat, hidden: bool) -> None:
    """Take the chat's runs out of history and of their tasks' counts, or put them back."""
    changing = (runs.c.chat_id == chat.id, runs.c.hidden != hidden, runs.c.finished_at.is_not(None))
    counted = tx.all(
        sa.select(runs.c.task_id, runs.c.status, sa.func.count())
        .where(*changing, runs.c.task_id.is_not(None), runs.c.trigger != Trigger.TEST)
        .group_by(runs.c.task_id, runs.c.status)
    )
    counters = {
        "succeeded": tasks.c.succeeded,
        "failed": tasks.c.failed,
        "interrupted": tasks.c.failed,
    }
    for task_id, status, count in counted:
        if (counter := counters.get(status)) is not None:
            corrected = {counter: counter + (-count if hidden else count)}
            tx.execute(tasks.update().where(tasks.c.id == task_id).values(corrected))
    tx.execute(runs.update().where(*changing).values(hidden=hidden))
    tx.announce("runs", chat.owner_id)


def delete(tx: Tx, ids: Sequence[int]) -> None:
    """Their tasks' runs stay in history."""
    tx.execute(runs.update().where(runs.c.chat_id.in_(ids)).values(chat_id=None))
    for table in (messages, asks):
        tx.execute(table.delete().where(table.c.chat_id.in_(ids)))
    tx.execute(chats.delete().where(chats.c.id.in_(ids)))


def say(
    tx: Tx,
    owner_id: int,
    chat_id: int,
    run_id: int | None,
    role: MessageRole,
    text: str,
    **more: Any,
) -> int | None:
    """Add to the transcript. An `unseen` notice is also put before the agent on its next turn."""
    said = dict.fromkeys(_SAID) | {"failed": False, "quiet": False, "unseen": False}
    said |= {"run_id": run_id, "role": role, "text": text, **more}
    tx.announce("chats", owner_id, chat_id)
    values = {f"its_{name}": value for name, value in said.items()}
    added: int | None = tx.scalar(_ADD_MESSAGE, chat=chat_id, now=tx.now, **values)
    return added


def bring_forward(tx: Tx, owner_id: int, chat_id: int, run_id: int) -> None:
    """A message that was queued takes its place after the turn that it waited for."""
    tx.announce("chats", owner_id, chat_id)
    typed = tx.first(sa.select(messages.c.id, messages.c.text).where(messages.c.run_id == run_id))
    if typed and tx.count(messages, messages.c.chat_id == chat_id, messages.c.id > typed.id):
        tx.execute(messages.delete().where(messages.c.id == typed.id))
        say(tx, owner_id, chat_id, run_id, "user", typed.text)


def end_turn(tx: Tx, owner_id: int, chat_id: int, ending: Ending, *, news: bool) -> None:
    outcome, run_id = ending.outcome, ending.run_id
    tx.announce("queued")
    tx.announce("chats", owner_id, chat_id)
    if not tx.first(_SPOKE, run=run_id):
        tx.update(runs, run_id, chat_id=None)
        return
    tx.execute(_CLOSE_APPROVALS, chat=chat_id, run=run_id)
    if outcome.quiet:
        tx.execute(messages.update().where(messages.c.run_id == run_id).values(quiet=True))
    if outcome.output:
        say(tx, owner_id, chat_id, run_id, "assistant", outcome.output, quiet=outcome.quiet)
    stopped = outcome.status is Status.CANCELLED
    if outcome.reason:
        cause = outcome.error or explain(outcome.reason)
        say(tx, owner_id, chat_id, run_id, "notice", cause, failed=not stopped)
    changes: dict[str, Any] = {"context": ending.context} if ending.context else {}
    if news and not outcome.quiet and not stopped:
        changes |= {"unread": True, "updated_at": tx.now}
    if changes:
        tx.update(chats, chat_id, **changes)


_SPOKE = sa.select(messages.c.id).where(messages.c.run_id == sa.bindparam("run")).limit(1)


def report_child(tx: Tx, child: Task, outcome: Outcome) -> None:
    """A child task's result goes back to its agent's standing chat."""
    agent = agents.find(tx, child.owner_id, child.agent)
    if agent and agent.chat_id:
        result = outcome.error or (explain(outcome.reason) if outcome.reason else outcome.output)
        text = f"Child task {child.id} ({child.name}) {outcome.status}:\n{result}"
        say(tx, child.owner_id, agent.chat_id, None, "notice", text, unseen=True)


def unseen(tx: Tx, chat_id: int) -> Sequence[Row]:
    """Notices that the agent has not yet been shown."""
    query = sa.select(messages.c.id, messages.c.text).where(UNSEEN, messages.c.chat_id == chat_id)
    return tx.all(query.order_by(messages.c.id))


def mark_seen(tx: Tx, message_ids: Sequence[int]) -> None:
    tx.update_all(messages, ("unseen",), [(message_id, False) for message_id in message_ids])


def message(tx: Tx, message_id: int | None) -> ChatMessage:
    return _messages(tx.all(_MESSAGES.where(messages.c.id == message_id)))[0]


def transcript(tx: Tx, chat_id: int, wanted: Paging) -> Page[ChatMessage]:
    query = _MESSAGES.where(messages.c.chat_id == chat_id)
    return paging.page(tx, query, [messages.c.id], wanted, _messages, lambda row: len(row.text))


def _chats(rows: Sequence[Row]) -> list[Chat]:
    return [Chat.model_validate(json.loads(row.equipment) | row._asdict()) for row in rows]


def _messages(rows: Sequence[Row]) -> list[ChatMessage]:
    return [ChatMessage.model_validate(row._asdict()) for row in rows]
