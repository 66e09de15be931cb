"""Single values that hold for the whole install."""

from typing import Literal

import sqlalchemy as sa

from hourhand.store.tables import settings
from hourhand.store.transaction import Tx

Name = Literal["install_id", "scheduling", "local_zone", "key_sample", "recovered_at"]

_GET = sa.select(settings.c.value).where(settings.c.name == sa.bindparam("name"))


def get(tx: Tx, name: Name) -> str | None:
    value: str | None = tx.scalar(_GET, name=name)
    return value


def put(tx: Tx, name: Name, value: str) -> None:
    tx.execute(settings.delete().where(settings.c.name == name))
    tx.execute(settings.insert(), name=name, value=value)
    tx.announce("settings")


def scheduling_on(tx: Tx) -> bool:
    return get(tx, "scheduling") != "off"
