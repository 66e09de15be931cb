"""Routes for users, tokens, workspaces, policy and the audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from hourhand.api.context import Changes, Core, Me, Paged, PathId
from hourhand.domain.account import AuditEntry, NewToken, NewUser, Token, User, Workspace
from hourhand.domain.policy import Policy
from hourhand.domain.values import Input, Page, Record, Slug
from hourhand.service.access import sign_in_url
from hourhand.service.passwords import PasswordChange

router = APIRouter(tags=["accounts"])

InWorkspace = Annotated[Slug | None, Query(description="By default your own.")]


class NewWorkspace(Input):
    name: Slug


class SignInLink(Record):
    url: str


@router.get("/me")
def get_me(me: Me) -> User:
    return me.user


@router.patch("/me/preferences")
def set_preferences(core: Core, me: Me, changes: Changes) -> User:
    return core.accounts.set_preferences(me, changes)


@router.post("/me/password", status_code=204)
def change_password(core: Core, me: Me, change: PasswordChange) -> None:
    core.passwords.change(me, change)


@router.post("/me/sign-in-link", status_code=201)
def create_sign_in_link(core: Core, me: Me, request: Request) -> SignInLink:
    """It opens the web app once."""
    base = core.install.settings.link_base(request.base_url)
    return SignInLink(url=sign_in_url(base, core.access.sign_in_link(me)))


@router.get("/tokens")
def list_tokens(core: Core, me: Me, wanted: Paged) -> Page[Token]:
    return core.access.tokens(me, wanted)


@router.post("/tokens", status_code=201)
def create_token(core: Core, me: Me, new: NewToken) -> Token:
    return core.access.create_token(me, new)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(core: Core, me: Me, id: PathId) -> None:
    core.access.revoke_token(me, id)


@router.get("/users")
def list_users(core: Core, me: Me, wanted: Paged) -> Page[User]:
    return core.accounts.users(me, wanted)


@router.post("/users", status_code=201)
def create_user(core: Core, me: Me, new: NewUser) -> User:
    return core.accounts.create_user(me, new)


@router.patch("/users/{name}")
def update_user(core: Core, me: Me, name: str, changes: Changes) -> User:
    """`role`, `workspace`, `budget`, `password` or `disabled`, which also pauses their tasks."""
    return core.accounts.update_user(me, name, changes)


@router.get("/users/{name}/task-counts")
def count_tasks_of_user(core: Core, me: Me, name: str) -> dict[str, int]:
    return core.accounts.task_counts(me, name)


@router.post("/admin/tasks/{id}/pause", status_code=204)
def pause_anyones_task(core: Core, me: Me, id: PathId) -> None:
    """An admin can pause a task without being able to read it."""
    core.tasks.pause_anyones(me, id)


@router.get("/workspaces")
def list_workspaces(core: Core, me: Me, wanted: Paged) -> Page[Workspace]:
    return core.accounts.workspaces(me, wanted)


@router.post("/workspaces", status_code=201)
def create_workspace(core: Core, me: Me, new: NewWorkspace) -> Workspace:
    return core.accounts.create_workspace(me, new.name)


@router.get("/policy")
def get_policy(core: Core, me: Me, workspace: InWorkspace = None) -> Policy:
    return core.accounts.policy(me, workspace)


@router.patch("/policy")
def set_policy(core: Core, me: Me, changes: Changes, workspace: InWorkspace = None) -> Policy:
    return core.accounts.set_policy(me, changes, workspace)


@router.get("/audit")
def list_audit(core: Core, me: Me, wanted: Paged) -> Page[AuditEntry]:
    return core.accounts.audit_log(me, wanted)
