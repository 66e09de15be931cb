"""Who did what, and through which interface."""

from collections.abc import Sequence

import sqlalchemy as sa

from hourhand.domain.account import Actor, AuditEntry
from hourhand.domain.values import Page, Paging
from hourhand.store import paging
from hourhand.store.tables import audit, users
from hourhand.store.transaction import Tx

ADMINISTERED = ("user", "workspace", "policy", "token")


def record(tx: Tx, actor: Actor, action: str, subject_id: int | None, subject: str) -> None:
    record_all(tx, actor, action, [(subject_id, subject)])


def record_all(
    tx: Tx, actor: Actor, action: str, subjects: Sequence[tuple[int | None, str]]
) -> None:
    tx.insert_all(
        audit,
        ("subject_id", "subject"),
        subjects,
        owner_id=actor.id,
        workspace_id=actor.user.workspace_id,
        interface=actor.interface,
        action=action,
    )


def listed(tx: Tx, viewer_id: int, wanted: Paging) -> Page[AuditEntry]:
    """What other people own is shown by id alone, since a name can say much."""
    public = sa.or_(*(audit.c.action.startswith(f"{kind}.") for kind in ADMINISTERED))
    subject = sa.case((public | (audit.c.owner_id == viewer_id), audit.c.subject), else_="")
    user = sa.select(users.c.name).where(users.c.id == audit.c.owner_id).scalar_subquery()
    query = sa.select(
        *(audit.c[name] for name in ("id", "interface", "action", "subject_id")),
        *(audit.c.created_at.label("at"), user.label("user"), subject.label("subject")),
    )
    return paging.page(
        tx, query, [audit.c.id], wanted, lambda rows: [AuditEntry(**row._asdict()) for row in rows]
    )
