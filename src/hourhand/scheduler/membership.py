"""This node's place among the others: its lease, and recovering from those that lost theirs."""

import logging
from datetime import timedelta

from hourhand.domain.events import Event
from hourhand.scheduler.chore import Chore
from hourhand.store import nodes, recovery
from hourhand.store.install import Install

log = logging.getLogger(__name__)

# For this node alone: compare its work with the database, in case an event was lost.
RECHECK = (Event("stop"), Event("deliveries"))


class Membership(Chore):
    def __init__(self, install: Install) -> None:
        super().__init__()
        self._db = install.db
        self.labels = [label.lower() for label in install.settings.node_labels]
        self._lease = timedelta(seconds=install.settings.lease_seconds)
        with self._db.write() as tx:
            if self._db.shared:
                nodes.require_same_key(tx, install.vault)
            self._renewed_at = self._steady_since = tx.lease_now
            self.node_id = nodes.join(tx, self.labels, self._lease if self._db.shared else None)
            recovery.recover_from_lost_nodes(tx)

    def run_once(self) -> float:
        node_id = self.node_id
        with self._db.write() as tx:
            if not nodes.renew(tx, node_id, self._lease):
                log.warning("This node was given up for dead. Its work stops, and it joins anew.")
                node_id = nodes.join(tx, self.labels, self._lease)
            # What held up this renewal may have held up the others', so they get time to renew.
            if tx.lease_now - self._renewed_at > self._lease / 2:
                self._steady_since = tx.lease_now
            if tx.lease_now - self._steady_since >= self._lease:
                nodes.drop_expired(tx)
            recovery.recover_from_lost_nodes(tx)
        self.node_id, self._renewed_at = node_id, tx.lease_now
        self._db.bus.publish(RECHECK)
        return self._lease.total_seconds() / 4

    def leave(self) -> None:
        with self._db.write() as tx:
            nodes.leave(tx, self.node_id)
            recovery.recover_from_lost_nodes(tx)
