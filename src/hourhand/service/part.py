"""What every part of the service starts from."""

from contextlib import AbstractContextManager

from hourhand.domain.account import Actor, Scope
from hourhand.store.catalogue import Catalogue
from hourhand.store.install import Install
from hourhand.store.transaction import Tx


class Part:
    """Methods block, take the actor first, and touch only what is the actor's."""

    def __init__(self, install: Install) -> None:
        self.install = install

    def _reading(self, actor: Actor, scope: Scope = "read") -> AbstractContextManager[Tx]:
        actor.require(scope)
        return self.install.db.read()

    def _writing(self, actor: Actor, scope: Scope = "write") -> AbstractContextManager[Tx]:
        actor.require("write")
        actor.require(scope)
        return self.install.db.write()

    def _catalogue(self, tx: Tx, actor: Actor) -> Catalogue:
        return Catalogue(self.install, tx, actor.user)
