"""What is open for an agent in the database, and its declaration."""

from datetime import datetime

import sqlalchemy as sa

from hourhand.domain.chat import StoredAgent
from hourhand.domain.check import MOST_LISTED
from hourhand.domain.heartbeat import OpenAsk, OpenTask
from hourhand.domain.outcome import Status
from hourhand.domain.run import Run, Trigger
from hourhand.domain.settling import Declaration, Ledger, ask_mark, task_mark
from hourhand.domain.task import CURRENT, Role, State, Task
from hourhand.store import runs as history
from hourhand.store import tasks as stored
from hourhand.store.tables import SPECIAL, UNSEEN, agents, asks, messages, runs, tasks
from hourhand.store.transaction import Tx

_OWNER = sa.bindparam("owner", type_=sa.BigInteger)
_AGENT = sa.bindparam("agent", type_=sa.Text)
_CHAT = sa.bindparam("chat", type_=sa.BigInteger)
_ITS = (tasks.c.owner_id == _OWNER, tasks.c.agent == _AGENT)
_OPEN = (*_ITS, tasks.c.state.in_(CURRENT), tasks.c.role != Role.HEARTBEAT)
_STANDING = (tasks.c.id, tasks.c.revision, tasks.c.state, tasks.c.troubled)
_MARKS = sa.select(*_STANDING).where(*_OPEN, SPECIAL)
# A beat cannot make or change these, and they can be very many, so they share one mark.
_ordinary = (
    sa.select(*_STANDING).where(*_OPEN, tasks.c.role == Role.ORDINARY).order_by(tasks.c.id)
).subquery()
_id, _revision, _state, _troubled = (sa.cast(column, sa.Text) for column in _ordinary.c)
_ORDINARY_MARK = sa.select(
    sa.func.count(), sa.func.aggregate_strings(_id + _state + _revision + " " + _troubled, " ")
)
_LISTED = sa.select(
    *(tasks.c[name] for name in ("id", "name", "state", "troubled", "state_reason", "next_run_at"))
).where(*_OPEN)
_CHILDREN = _LISTED.where(SPECIAL, tasks.c.role == Role.CHILD).order_by(tasks.c.id)
_SCHEDULED = (
    _LISTED.where(tasks.c.role != Role.CHILD)
    .order_by(
        (tasks.c.troubled | (tasks.c.state == State.DISABLED)).desc(),
        tasks.c.next_run_at.nulls_last(),
        tasks.c.id,
    )
    .limit(MOST_LISTED)
)
_ASKS = (
    sa.select(asks.c.id, asks.c.text, asks.c.created_at)
    .where(asks.c.owner_id == _OWNER, asks.c.agent == _AGENT)
    .where(asks.c.state == "waiting", asks.c.kind == "question")
    .order_by(asks.c.id)
)
_LAST_WORD = (
    sa.select(runs.c.task_id, runs.c.status, runs.c.trigger)
    .select_from(messages.outerjoin(runs, runs.c.id == messages.c.run_id))
    .where(messages.c.chat_id == _CHAT)
    .order_by(messages.c.id.desc())
    .limit(1)
)
_RESULTS = sa.select(sa.func.count()).where(UNSEEN, messages.c.chat_id == _CHAT)
_QUEUED = sa.select(sa.func.count()).where(
    runs.c.chat_id == _CHAT,
    runs.c.finished_at.is_(None),
    runs.c.status == Status.QUEUED,
    runs.c.kind == "message",
)
_DECLARATION = sa.select(agents.c.declaration).where(agents.c.id == sa.bindparam("id"))


def task_of(tx: Tx, agent: StoredAgent) -> Task | None:
    """None before it is first set up, and if the owner has deleted it."""
    task_id = agent.heartbeat_task_id
    return stored.load(tx, [task_id]).get(task_id) if task_id else None


def ledger(tx: Tx, agent: StoredAgent, *, scheduled: bool = True) -> Ledger:
    """Without `scheduled` tasks, which can be very many, it is only good for showing."""
    its = {"owner": agent.owner_id, "agent": agent.name}
    saved = tx.scalar(_DECLARATION, id=agent.id)
    children = [OpenTask(**row._asdict()) for row in tx.all(_CHILDREN, **its)]
    waiting = waiting_asks(tx, agent)
    own = dict(task_mark(*row) for row in tx.all(_MARKS, **its))
    count, ordinary = tx.all(_ORDINARY_MARK, **its)[0] if scheduled or saved else (0, None)
    return Ledger(
        declaration=Declaration.model_validate_json(saved) if saved else None,
        had_last_word=_had_last_word(tx, agent),
        child_results=tx.scalar(_RESULTS, chat=agent.chat_id),
        queued_messages=tx.scalar(_QUEUED, chat=agent.chat_id),
        children=children,
        asks=waiting,
        tasks=[OpenTask(**row._asdict()) for row in tx.all(_SCHEDULED, **its)] if scheduled else [],
        task_count=count + len(own) - len(children) if scheduled else 0,
        marks={"scheduled tasks": ordinary or "", **own, **dict(ask_mark(a.id) for a in waiting)},
    )


def waiting_asks(tx: Tx, agent: StoredAgent) -> list[OpenAsk]:
    rows = tx.all(_ASKS, owner=agent.owner_id, agent=agent.name)
    return [OpenAsk(**row._asdict()) for row in rows]


def _had_last_word(tx: Tx, agent: StoredAgent) -> bool:
    """A chat takes one turn at a time, so any conversation or failed beat ends up last in it."""
    last = tx.first(_LAST_WORD, chat=agent.chat_id)
    return last is None or (
        last.status == Status.SUCCEEDED
        and last.trigger != Trigger.TEST
        and last.task_id is not None
        and last.task_id == agent.heartbeat_task_id
    )


def declare(tx: Tx, agent: StoredAgent, declaration: Declaration | None) -> None:
    tx.update(agents, agent.id, declaration=declaration and declaration.model_dump_json())


def last_beat(tx: Tx, task_id: int) -> Run | None:
    """The newest that was sent."""
    return history.latest(
        tx, task_id, runs.c.finished_at.is_not(None), runs.c.status != Status.SKIPPED
    )


def count_open(tx: Tx, agent: StoredAgent, role: Role) -> int:
    query = sa.select(sa.func.count()).where(*_OPEN, SPECIAL, tasks.c.role == role)
    return int(tx.scalar(query, owner=agent.owner_id, agent=agent.name))


def count_made(tx: Tx, agent: StoredAgent, role: Role, since: datetime) -> int:
    query = sa.select(sa.func.count()).where(
        *_ITS, SPECIAL, tasks.c.role == role, tasks.c.created_at > since
    )
    return int(tx.scalar(query, owner=agent.owner_id, agent=agent.name))
