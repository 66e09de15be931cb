"""The meter. A request reserves its likely size first, so runs cannot spend the same remainder.

Days are those of the owner's zone. Rows outlive their tasks, so deleting one refunds nothing.
"""

from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.budget import Amount, Period, Purse, used_up
from hourhand.domain.outcome import Reason, Usage
from hourhand.domain.task import Task
from hourhand.i18n import _, sentences
from hourhand.schedule.zones import load_zone
from hourhand.store import accounts, bulk, tasks
from hourhand.store.mail import Mail, Notice
from hourhand.store.tables import reservations, runs, spending
from hourhand.store.transaction import Tx

CHATS = 0
_HOLDERS = {"task": "payer_id", "user": "owner_id", "workspace": "workspace_id"}
SUMMED = (
    *("requests", "unpriced", "avoided"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cost"),
)
_NAMING = ("owner_id", "day", "payer_id", "model", "workspace_id", "name")
_ADD = sa.text(
    f"INSERT INTO spending ({', '.join(_NAMING + SUMMED)})"
    f" VALUES ({', '.join(f':{name}' for name in _NAMING + SUMMED)})"
    " ON CONFLICT (owner_id, day, model, payer_id) DO UPDATE SET name = excluded.name, "
    + ", ".join(f"{name} = spending.{name} + excluded.{name}" for name in SUMMED)
)
_RELEASE = reservations.delete().where(bulk.among(reservations.c.run_id))
_RESERVE = sa.text(
    "INSERT INTO reservations (run_id, owner_id, workspace_id, payer_id, tokens, cost)"
    " VALUES (:run_id, :owner_id, :workspace_id, :payer_id, :tokens, :cost)"
    " ON CONFLICT (run_id) DO UPDATE SET tokens = excluded.tokens, cost = excluded.cost"
)


class Payer(NamedTuple):
    """The task that a run's spending is put down to, or CHATS."""

    id: int
    name: str
    purses: list[Purse]


def payer(tx: Tx, owner: User, task: Task | None) -> Payer:
    purses = [
        Purse("user", owner.id, owner.name, owner.budget),
        Purse("workspace", owner.workspace_id, owner.workspace, owner.policy.budget),
    ]
    if task and task.payer_id:
        task = tasks.load(tx, [task.payer_id]).get(task.payer_id, task)
    if task and task.budget:
        purses.insert(0, Purse("task", task.id, task.name, task.budget))
    return Payer(task.id, task.name, purses) if task else Payer(CHATS, "", purses)


def today(tx: Tx, owner: User) -> date:
    return tx.now.astimezone(load_zone(owner.timezone)).date()


def start_of(tx: Tx, owner: User, period: Period) -> str:
    day = today(tx, owner)
    return (day if period == "day" else day.replace(day=1)).isoformat()


@cache
def _totals(holder: str) -> sa.Executable:
    def total(table: sa.Table, amount: Any, *more: Any) -> Any:
        mine = table.c[_HOLDERS[holder]] == sa.bindparam("id")
        return (
            sa.select(sa.func.coalesce(sa.func.sum(amount), 0)).where(mine, *more).scalar_subquery()
        )

    since = spending.c.day >= sa.bindparam("since")
    return sa.select(
        total(spending, spending.c.input_tokens + spending.c.output_tokens, since),
        total(spending, spending.c.cost, since),
        total(reservations, reservations.c.tokens),
        total(reservations, reservations.c.cost),
    )


def standing(tx: Tx, owner: User, purse: Purse, period: Period) -> tuple[Amount, Amount]:
    """What is spent in the period, and what requests in flight have reserved."""
    since = start_of(tx, owner, period)
    tokens, cost, held_tokens, held_cost = tx.all(_totals(purse.holder), id=purse.id, since=since)[
        0
    ]
    return Amount(int(tokens), cost), Amount(int(held_tokens), held_cost)


def reserve(tx: Tx, owner: User, paying: Payer, run_id: int, amount: Amount) -> bool | str:
    """True if reserved; False if others hold the remainder for now; or why it is over budget."""
    available = True
    for purse in paying.purses:
        for limit in purse.budget.limits():
            spent, held = standing(tx, owner, purse, limit.period)
            if reached := limit.reached_by(spent):
                return _tell(tx, owner, purse, limit.period, reached)
            available &= not limit.reached_by(spent + held)
    if available:
        owned = {"owner_id": owner.id, "workspace_id": owner.workspace_id, "payer_id": paying.id}
        tx.execute(_RESERVE, run_id=run_id, tokens=amount.tokens, cost=amount.cost, **owned)
    return available


def _tell(tx: Tx, owner: User, purse: Purse, period: Period, limit: str) -> str:
    cause = f"budget:{purse.holder}:{purse.id}:{period}:{start_of(tx, owner, period)}:{limit}"
    why = used_up(purse, period, limit)
    advice = _("Agent runs are skipped until it starts again, or until you raise it.")
    mail, title, text = Mail(tx), _("A budget is used up"), sentences(why, advice)
    if purse.holder == "task" and (task := tasks.load(tx, [purse.id]).get(purse.id)):
        notice = mail.about(task, None, "notice", title, text)
    else:
        notice = Notice.to(owner, title, text)
    mail.incident(cause, notice, once=True)
    mail.post()
    return why


def release(tx: Tx, run_ids: Sequence[int]) -> None:
    if run_ids:
        tx.execute(_RELEASE, ids=run_ids)


def spend(
    tx: Tx, owner: User, paying: Payer, run_id: int, model: str, usage: Usage, run_total: Usage
) -> None:
    release(tx, [run_id])
    tokens = ("input_tokens", "output_tokens", "cache_read_tokens")
    counts = {name: getattr(usage, name) for name in tokens}
    priced = {"unpriced": int(usage.cost is None and usage.tokens > 0), "cost": usage.cost or 0.0}
    _add(tx, owner, paying, model, requests=int(usage.tokens > 0), **counts, **priced)
    totals = {name: getattr(run_total, name) for name in (*tokens, "cost")}
    tx.update(runs, run_id, model=model, **totals)


def count_avoided(tx: Tx, task: Task) -> None:
    owner = accounts.user(tx, task.owner_id)
    _add(tx, owner, payer(tx, owner, task), "", avoided=1)


def _add(tx: Tx, owner: User, paying: Payer, model: str, **amounts: float) -> None:
    naming = (
        owner.id,
        today(tx, owner).isoformat(),
        paying.id,
        model,
        owner.workspace_id,
        paying.name,
    )
    tx.execute(
        _ADD, **dict(zip(_NAMING, naming, strict=True)), **dict.fromkeys(SUMMED, 0) | amounts
    )


def usual_cost(tx: Tx, task_id: int) -> float | None:
    """Of one due time, over the task's recent history, counting what a gate saves."""
    recent = (
        sa.select(runs.c.cost, runs.c.input_tokens)
        .where(
            runs.c.task_id == task_id,
            runs.c.started_at.is_not(None),
            runs.c.finished_at.is_not(None),
        )
        .where(runs.c.reason.is_distinct_from(Reason.BUDGET))
        .order_by(runs.c.id.desc())
        .limit(50)
    )
    rows = tx.all(recent)
    if all(row.cost is None for row in rows) or any(
        r.cost is None and r.input_tokens for r in rows
    ):
        return None
    return float(sum(row.cost or 0 for row in rows)) / len(rows)
