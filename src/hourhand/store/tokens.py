"""Credentials. Only their digests are stored."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from hourhand.domain.account import Scope, Token, TokenKind, User
from hourhand.domain.values import Page, Paging
from hourhand.store import paging
from hourhand.store.tables import tokens
from hourhand.store.transaction import Row, Tx
from hourhand.store.vault import digest, new_secret

_FIND = sa.select(tokens).where(
    tokens.c.digest == sa.bindparam("digest"),
    tokens.c.kind == sa.bindparam("kind"),
    sa.or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > sa.bindparam("now")),
)


def issue(
    tx: Tx, user: User, kind: TokenKind, name: str, scopes: Sequence[Scope], life: timedelta | None
) -> Token:
    secret = new_secret("hh")
    tx.insert(
        tokens,
        owner_id=user.id,
        workspace_id=user.workspace_id,
        name=name,
        kind=kind,
        digest=digest(secret),
        scopes=" ".join(scopes),
        expires_at=tx.now + life if life else None,
    )
    row = tx.first(_FIND, digest=digest(secret), kind=kind, now=tx.now)
    assert row
    return _tokens([row])[0].model_copy(update={"token": secret})


def find(tx: Tx, kind: TokenKind, secret: str) -> tuple[int, Token] | None:
    """Its owner's id, and the token."""
    row = tx.first(_FIND, digest=digest(secret), kind=kind, now=tx.now)
    return (row.owner_id, _tokens([row])[0]) if row else None


def listed(tx: Tx, owner_id: int, wanted: Paging) -> Page[Token]:
    query = sa.select(tokens).where(tokens.c.owner_id == owner_id, tokens.c.kind == "api")
    return paging.page(tx, query, [tokens.c.id], wanted, _tokens)


def revoke(tx: Tx, token_id: int, owner_id: int | None = None) -> str | None:
    """The token's name, if there was one."""
    found = tokens.delete().where(*paging.matching(tokens, id=token_id, owner_id=owner_id))
    if not (revoked := tx.first(found.returning(tokens.c.name, tokens.c.owner_id))):
        return None
    tx.announce("settings", revoked.owner_id)
    return str(revoked.name)


def end_sessions(tx: Tx, owner_id: int) -> None:
    tx.execute(tokens.delete().where(tokens.c.owner_id == owner_id, tokens.c.kind != "api"))
    tx.announce("settings", owner_id)


def _tokens(rows: Sequence[Row]) -> list[Token]:
    return [Token.model_validate(row._asdict() | {"scopes": row.scopes.split()}) for row in rows]
