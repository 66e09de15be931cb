"""The state of things: status, spending, and the switch that turns scheduling off."""

from datetime import datetime
from importlib.metadata import version

from hourhand.domain.account import Actor, User
from hourhand.domain.usage import Allowance, UsageFilter, UsageReport
from hourhand.domain.values import Record
from hourhand.service.part import Part
from hourhand.store import (
    accounts,
    audit,
    counts,
    inbox,
    nodes,
    outbox,
    spending,
    switches,
    tasks,
    usage,
)
from hourhand.store.transaction import Tx

MOST_BUDGETS = 50
VERSION = version("hourhand")


class Glimpse(Record):
    """What is cheap enough to show on every page."""

    scheduling: bool
    any_active: bool
    unread: int
    """Counted up to 100."""
    default_model: str | None
    team: bool
    """Whether there is more than one user."""


class Overview(Glimpse):
    version: str
    now: datetime
    user: User
    problem: str | None
    """Why tasks are not firing, if they are not."""
    database: str
    nodes: int
    tasks: dict[str, int]
    """By state."""
    runs: dict[str, int]
    """Queued and running."""
    undelivered: int


class Overviews(Part):
    def glimpse(self, actor: Actor) -> Glimpse:
        with self._reading(actor) as tx:
            return self._glimpse(tx, actor)

    def _glimpse(self, tx: Tx, actor: Actor) -> Glimpse:
        return Glimpse(
            scheduling=switches.scheduling_on(tx),
            any_active=tasks.any_active(tx, actor.id),
            unread=inbox.count_unread(tx, actor.id),
            default_model=self._catalogue(tx, actor).default_model(),
            team=len(accounts.user_ids(tx)) > 1,
        )

    def status(self, actor: Actor, problem: str | None) -> Overview:
        with self._reading(actor) as tx:
            return Overview(
                **dict(self._glimpse(tx, actor)),
                version=VERSION,
                now=tx.now,
                user=actor.user,
                problem=problem,
                database=self.install.db.engine.dialect.name,
                nodes=len(nodes.live(tx)),
                tasks=counts.tasks_by_state(tx, actor.id),
                runs=counts.unfinished_runs(tx, actor.id),
                undelivered=outbox.count_unsent(tx, actor.id),
            )

    def set_scheduling(self, actor: Actor, on: bool) -> None:
        with self._writing(actor, "admin") as tx:
            switches.put(tx, "scheduling", "on" if on else "off")
            audit.record(tx, actor, "scheduling.on" if on else "scheduling.off", None, "")

    def usage(self, actor: Actor, wanted: UsageFilter) -> UsageReport:
        with self._reading(actor, "admin" if wanted.everyone else "read") as tx:
            report = usage.report(tx, actor.user, wanted)
            paid_for = [int(spend.key) for spend in report.by_task]
            return report.model_copy(update={"budgets": _allowances(tx, actor.user, paid_for)})


def _allowances(tx: Tx, user: User, task_ids: list[int]) -> list[Allowance]:
    purses = spending.payer(tx, user, None).purses
    budgeted = [task for task in tasks.load(tx, task_ids).values() if task.budget][:MOST_BUDGETS]
    purses += [spending.payer(tx, user, task).purses[0] for task in budgeted]
    return [
        Allowance(
            holder=purse.holder,
            name=purse.name,
            period=limit.period,
            token_limit=limit.tokens,
            cost_limit=limit.cost,
            **vars(spending.standing(tx, user, purse, limit.period)[0]),
        )
        for purse in purses
        for limit in purse.budget.limits()
    ]
