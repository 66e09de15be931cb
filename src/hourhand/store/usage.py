"""Reading the meter."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from hourhand.domain.account import User
from hourhand.domain.usage import Spend, UsageFilter, UsageReport
from hourhand.i18n import _
from hourhand.store.spending import CHATS, SUMMED, today
from hourhand.store.tables import spending, users
from hourhand.store.transaction import Row, Tx

MOST_PAYERS = 100


def report(tx: Tx, viewer: User, wanted: UsageFilter) -> UsageReport:
    """Days are in order, and anything else largest first. Budgets are left to the caller."""
    since = (today(tx, viewer) - timedelta(days=wanted.days - 1)).isoformat()
    query = sa.select(*(sa.func.sum(spending.c[name]).label(name) for name in SUMMED))
    query = query.where(spending.c.day >= since)
    size = sa.func.sum(spending.c.input_tokens + spending.c.output_tokens).desc()
    if wanted.everyone:
        key, name = spending.c.owner_id, sa.func.max(users.c.name)
        payers = query.join_from(spending, users, users.c.id == key)
    else:
        key, name = spending.c.payer_id, sa.func.max(spending.c.name)
        query = query.where(spending.c.owner_id == viewer.id)
        # Ranking on one sum first takes a third as long as sorting every column of every row.
        largest = query.with_only_columns(key).group_by(key).order_by(size).limit(MOST_PAYERS)
        payers = query.where(key.in_(largest.correlate(None)))
    payers = payers.add_columns(key.label("key"), name.label("name")).group_by(key)
    by_payer = [
        _spend(str(row.key), _("Chats") if row.key == CHATS else row.name, [row])
        for row in tx.all(payers.order_by(size).limit(MOST_PAYERS))
    ]
    cell = (spending.c.day, spending.c.model)
    cells = tx.all(query.add_columns(*cell).group_by(*cell).order_by(spending.c.day))
    by_model = _grouped([row for row in cells if row.model], "model")
    return UsageReport(
        total=_spend("", "", cells),
        by_task=[] if wanted.everyone else by_payer,
        by_user=by_payer if wanted.everyone else [],
        by_model=sorted(by_model, key=lambda one: -one.input_tokens - one.output_tokens),
        by_day=_grouped(cells, "day"),
        budgets=[],
    )


def _grouped(rows: Sequence[Row], column: str) -> list[Spend]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return [_spend(key, key, group) for key, group in groups.items()]


def _spend(key: str, name: str, rows: Sequence[Row]) -> Spend:
    sums = {column: sum(getattr(row, column) for row in rows) for column in SUMMED}
    unknown = sums["requests"] and sums["requests"] == sums["unpriced"]
    named = {"key": key, "name": name, "unpriced_requests": sums["unpriced"]}
    return Spend.model_validate(sums | named | ({"cost": None} if unknown else {}))
