"""Settling the work that nobody is going to finish."""

import sqlalchemy as sa

from hourhand.domain.job import Ending
from hourhand.domain.outcome import Outcome, Reason, Status
from hourhand.store import finish, nodes, outbox
from hourhand.store.tables import RUNNING, runs
from hourhand.store.transaction import Tx

CRASHED = Outcome(Status.INTERRUPTED, Reason.CRASH)


def recover_from_lost_nodes(tx: Tx) -> None:
    orphans = tx.scalars(sa.select(runs.c.id).where(RUNNING, nodes.is_gone(runs.c.node_id)))
    finish.finish(tx, [Ending(run_id, CRASHED) for run_id in orphans])
    outbox.reclaim(tx)
    if orphans:
        tx.announce("queued")
