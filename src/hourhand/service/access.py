"""Credentials: who is asking."""

from collections.abc import Sequence
from datetime import timedelta

from hourhand.config import write_private
from hourhand.domain.account import (
    ALL_SCOPES,
    FIRST_ADMIN_ID,
    RUN_TOKEN_PREFIX,
    Actor,
    Interface,
    NewToken,
    Scope,
    Token,
    TokenKind,
    User,
)
from hourhand.domain.values import Page, Paging
from hourhand.errors import Forbidden, Invalid, NotFound, Unauthorized
from hourhand.i18n import _
from hourhand.service.handover import Operator, hand_over
from hourhand.service.part import Part
from hourhand.store import accounts, audit, tokens
from hourhand.store.transaction import Tx

LINK_LIFE = timedelta(hours=24)
SESSION_LIFE = timedelta(days=30)


class Access(Part):
    _file_token_id: int | None = None

    def ensure_token_file(self) -> None:
        """The first admin's token, which lets the CLI on this machine work with no set-up."""
        path = self.install.folder.token
        with self.install.db.write() as tx:
            if path.exists() and (found := tokens.find(tx, "api", path.read_text().strip())):
                self._file_token_id = found[1].id
                return
            admin = accounts.user(tx, FIRST_ADMIN_ID)
            token = tokens.issue(tx, admin, "api", "token file", ALL_SCOPES, None)
        self._file_token_id = token.id
        write_private(path, f"{token.token}\n")

    def first_admin(self) -> Actor:
        with self.install.db.read() as tx:
            return Actor(accounts.user(tx, FIRST_ADMIN_ID), "system")

    def authenticate(
        self, secret: str | None, interface: Interface, kind: TokenKind = "api"
    ) -> Actor:
        if secret and secret.startswith(f"{RUN_TOKEN_PREFIX}_"):
            raise Forbidden(_("A run's credential reaches only the tools of that run."))
        with self.install.db.read() as tx:
            user, token = _holder(tx, kind, secret)
        expires_at = token.expires_at if kind == "api" else None
        standing = Operator if token.id == self._file_token_id else Actor
        return standing(user, interface, token.scopes, expires_at=expires_at)

    def sign_in_link(self, actor: Actor) -> str:
        """A code that opens one browser session, with the actor's own scopes."""
        actor.require_lasting()
        with self._writing(actor) as tx:
            return tokens.issue(tx, actor.user, "link", "link", actor.scopes, LINK_LIFE).token or ""

    def redeem_link(self, code: str) -> str:
        """Gives the new session's secret."""
        with self.install.db.write() as tx:
            user, link = _holder(tx, "link", code)
            tokens.revoke(tx, link.id)
            return open_session(tx, user, link.scopes)

    def sign_out(self, session: str) -> None:
        with self.install.db.write() as tx:
            if found := tokens.find(tx, "session", session):
                tokens.revoke(tx, found[1].id)

    def tokens(self, actor: Actor, wanted: Paging) -> Page[Token]:
        with self._reading(actor) as tx:
            return tokens.listed(tx, actor.id, wanted)

    def create_token(self, actor: Actor, new: NewToken) -> Token:
        actor.require_lasting()
        scopes = actor.scopes if new.scopes is None else new.scopes
        for scope in set(scopes) - set(actor.scopes):
            raise Forbidden(_("This token lacks the '{scope}' scope.", scope=scope), field="scopes")
        own = new.user in (None, actor.user.name)
        with self._writing(actor, "write" if own else "admin") as tx:
            if not (user := actor.user if own else accounts.user_named(tx, new.user or "")):
                raise Invalid(_("There is no user named {name}.", name=new.user), field="user")
            if not own:
                hand_over(tx, actor, user, "user")
            token = tokens.issue(tx, user, "api", new.name, scopes, new.expires_in)
            audit.record(tx, actor, "token.create", token.id, f"{user.name}: {new.name}")
            return token

    def revoke_token(self, actor: Actor, token_id: int) -> None:
        """An admin may revoke anyone's."""
        with self._writing(actor) as tx:
            if (
                name := tokens.revoke(tx, token_id, None if actor.administers else actor.id)
            ) is None:
                raise NotFound(_("There is no such token."))
            audit.record(tx, actor, "token.revoke", token_id, name)


def sign_in_url(base: str, code: str) -> str:
    return f"{base.rstrip('/')}/sign-in?code={code}"


def bearer_token(authorization: str | None) -> str | None:
    scheme, __, token = (authorization or "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def open_session(tx: Tx, user: User, scopes: Sequence[Scope]) -> str:
    audit.record(tx, Actor(user, "web"), "user.sign_in", user.id, user.name)
    return tokens.issue(tx, user, "session", "browser", scopes, SESSION_LIFE).token or ""


def _holder(tx: Tx, kind: TokenKind, secret: str | None) -> tuple[User, Token]:
    found = tokens.find(tx, kind, secret) if secret else None
    if not found or (user := accounts.user(tx, found[0])).disabled:
        raise Unauthorized(
            _("The credential is missing, wrong, expired or revoked. See `hourhand token --help`.")
        )
    return user, found[1]
