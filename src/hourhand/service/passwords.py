"""Signing in with a password."""

import threading
from collections import deque
from datetime import datetime, timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from hourhand.domain.account import ALL_SCOPES, Actor, Password, User
from hourhand.domain.values import Input
from hourhand.errors import Invalid, Throttled, Unauthorized
from hourhand.i18n import _
from hourhand.service.access import open_session
from hourhand.service.part import Part
from hourhand.store import accounts, audit, tokens
from hourhand.store.install import Install
from hourhand.store.transaction import Tx

WINDOW = timedelta(minutes=15)
TRIES_PER_NAME = 10
TRIES_PER_ADDRESS = 30
MOST_REMEMBERED = 10_000

_hasher = PasswordHasher()
# Each hash takes 64 MiB, so a flood of sign-ins must not run them all at once.
_hashing = threading.Semaphore(2)


class PasswordChange(Input):
    current: str | None = None
    """Needed if there is one."""
    password: Password


def hash_password(password: str) -> str:
    with _hashing:
        return _hasher.hash(password)


def set_password(tx: Tx, actor: Actor, user: User, hashed: str) -> None:
    accounts.change_user(tx, user.id, password_hash=hashed)
    tokens.end_sessions(tx, user.id)
    audit.record(tx, actor, "user.password", user.id, user.name)


@cache
def _decoy() -> str:
    """Checked for an unknown name, so that timing does not tell which names exist."""
    return hash_password("decoy")


def _matches(hashed: str | None, password: str) -> bool:
    against = hashed or _decoy()
    try:
        with _hashing:
            return _hasher.verify(against, password.encode(errors="replace")) and hashed is not None
    except VerificationError:
        return False


class Passwords(Part):
    def __init__(self, install: Install) -> None:
        super().__init__(install)
        self._tries: deque[tuple[datetime, str, str]] = deque(maxlen=MOST_REMEMBERED)
        self._lock = threading.Lock()

    def sign_in(self, name: str, password: str, address: str) -> str:
        """Gives the new session's secret."""
        name = name.strip().lower()[:100]
        with self.install.db.read() as tx:
            user = accounts.user_named(tx, name) if name.isprintable() else None
            hashed = accounts.password_hash(tx, user.id) if user and not user.disabled else None
        if not (self._try(name, address, hashed, password) and user):
            raise Unauthorized(_("The name or the password is wrong."))
        with self.install.db.write() as tx:
            return open_session(tx, user, ALL_SCOPES)

    def change(self, actor: Actor, change: PasswordChange) -> None:
        """Ends the user's browser sessions. A password grants every scope, so it takes them all."""
        actor.require_lasting()
        for scope in set(ALL_SCOPES) - set(actor.scopes):
            actor.require(scope if actor.user.admin else "write")
        with self._reading(actor) as tx:
            hashed = accounts.password_hash(tx, actor.id)
        if hashed and not self._try(actor.user.name, actor.user.name, hashed, change.current or ""):
            raise Invalid(_("That is not your current password."), field="current")
        new = hash_password(change.password)
        with self._writing(actor) as tx:
            set_password(tx, actor, actor.user, new)

    def _try(self, name: str, address: str, hashed: str | None, password: str) -> bool:
        """A try counts from the start, so that many at once cannot slip past the limit."""
        this = (now := self.install.db.clock(), name, address)
        with self._lock:
            recent = [one for one in self._tries if now - one[0] < WINDOW]
            if (
                sum(one[1] == name for one in recent) >= TRIES_PER_NAME
                or sum(one[2] == address for one in recent) >= TRIES_PER_ADDRESS
            ):
                raise Throttled(_("Too many wrong passwords. Try again in 15 minutes."))
            self._tries.append(this)
        if matched := _matches(hashed, password):
            with self._lock:
                self._tries = deque(
                    (one for one in self._tries if one is not this), MOST_REMEMBERED
                )
        return matched
