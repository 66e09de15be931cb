"""The servers that are up. A run or a send belongs to its node for as long as the lease lasts.

An id is never reused, so it also serves as the claim token. On SQLite there is one node, which
the folder's lock vouches for, and its lease never ends.
"""

import socket
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from hourhand.errors import Unavailable
from hourhand.store import resources, switches
from hourhand.store.tables import nodes
from hourhand.store.transaction import Row, Tx
from hourhand.store.vault import Vault


def require_same_key(tx: Tx, vault: Vault) -> None:
    """Any key will do while nothing is encrypted and no other node is up."""
    others = tx.count(nodes, nodes.c.lease >= tx.lease_now)
    if sample := switches.get(tx, "key_sample") if others else resources.any_sealed(tx):
        try:
            vault.open(sample)
        except Unavailable:
            raise Unavailable(
                "This node's secret key is not the one that the database uses. Set "
                "HOURHAND_SECRET_KEY to the same value on every node. If the first node had none, "
                "the value is in the file secret.key in its data folder."
            ) from None
    switches.put(tx, "key_sample", vault.seal(""))


def join(tx: Tx, labels: Sequence[str], lease: timedelta | None) -> int:
    if lease is None:
        tx.execute(nodes.delete())
    until = tx.lease_now + lease if lease else None
    tx.announce("tasks")
    return tx.insert(nodes, host=socket.gethostname(), labels=" ".join(labels), lease=until)


def renew(tx: Tx, node_id: int, lease: timedelta) -> bool:
    """False if the node has been given up for dead."""
    renewal = nodes.update().where(nodes.c.id == node_id).values(lease=tx.lease_now + lease)
    return tx.execute(renewal).rowcount == 1


def is_member(tx: Tx, node_id: int) -> bool:
    return any(node.id == node_id for node in live(tx))


def leave(tx: Tx, node_id: int) -> None:
    tx.execute(nodes.delete().where(nodes.c.id == node_id))


def drop_expired(tx: Tx) -> None:
    if tx.execute(nodes.delete().where(nodes.c.lease < tx.lease_now)).rowcount:
        tx.announce("tasks")


_ALL = sa.select(nodes)


def live(tx: Tx) -> Sequence[Row]:
    rows: Sequence[Row] = tx.remember("nodes", lambda: tx.all(_ALL))
    return rows


def live_labels(tx: Tx) -> set[str]:
    return {label for node in live(tx) for label in node.labels.split()}


def is_gone(node_id: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    return node_id.not_in(sa.select(nodes.c.id))
