"""Users, workspaces, policy and the audit log."""

from collections.abc import Mapping
from typing import Any

from hourhand.domain.account import (
    FIRST_ADMIN_ID,
    Actor,
    AuditEntry,
    NewUser,
    User,
    UserSettings,
    Workspace,
)
from hourhand.domain.policy import Policy
from hourhand.domain.values import Page, Paging, edited
from hourhand.errors import Conflict, Invalid, NotFound
from hourhand.i18n import _
from hourhand.service.handover import hand_over
from hourhand.service.part import Part
from hourhand.service.passwords import hash_password, set_password
from hourhand.store import accounts, audit, counts, finish, resources, tables, tasks, transitions
from hourhand.store.transaction import Tx


class Accounts(Part):
    def set_preferences(self, actor: Actor, changes: Mapping[str, Any]) -> User:
        with self._writing(actor) as tx:
            chosen = edited(accounts.user(tx, actor.id).preferences, changes)
            catalogue = self._catalogue(tx, actor)
            catalogue.check_channels(chosen.channels, "channels")
            catalogue.check_channels(chosen.failure_channels, "failure_channels")
            if changes.get("model"):
                catalogue.model(chosen.model)
            audit.record(tx, actor, "user.update", actor.id, actor.user.name)
            return accounts.change_user(tx, actor.id, preferences=chosen.model_dump_json())

    def users(self, actor: Actor, wanted: Paging) -> Page[User]:
        with self._reading(actor, "admin") as tx:
            return accounts.list_users(tx, wanted)

    def user(self, actor: Actor, name: str) -> User:
        with self._reading(actor, "admin") as tx:
            return _named(tx, name)

    def create_user(self, actor: Actor, new: NewUser) -> User:
        actor.require("admin")
        hashed = hash_password(new.password) if new.password else None
        with self._writing(actor, "admin") as tx:
            if accounts.user_named(tx, new.name):
                raise Conflict(_("There is one named {name} already.", name=new.name), field="name")
            user = accounts.add_user(tx, new.name, new.role, _chosen_workspace(tx, new.workspace))
            if hashed:
                hand_over(tx, actor, user, "password")
            audit.record(tx, actor, "user.create", user.id, user.name)
            budget = (new.budget or user.budget).model_dump_json()
            return accounts.change_user(
                tx, user.id, password_hash=hashed, budget=budget, disabled=new.disabled
            )

    def update_user(self, actor: Actor, name: str, changes: Mapping[str, Any]) -> User:
        actor.require("admin")
        # Hashing takes too long to hold up other writes for.
        password = edited(UserSettings(), {"password": changes.get("password")}).password
        hashed = hash_password(password) if password else None
        with self._writing(actor, "admin") as tx:
            user = _named(tx, name)
            now = UserSettings(
                role=user.role, workspace=user.workspace, disabled=user.disabled, budget=user.budget
            )
            wanted = edited(now, changes)
            if user.id == FIRST_ADMIN_ID and (wanted.disabled or wanted.role != "admin"):
                raise Conflict(_("The first admin stays an admin, so that nobody is locked out."))
            _apply(tx, user, wanted)
            if hashed:
                hand_over(tx, actor, user, "password")
                set_password(tx, actor, user, hashed)
            audit.record(tx, actor, "user.update", user.id, user.name)
            budget = wanted.budget.model_dump_json() if wanted.budget else "{}"
            return accounts.change_user(
                tx, user.id, role=wanted.role, disabled=wanted.disabled, budget=budget
            )

    def task_counts(self, actor: Actor, name: str) -> dict[str, int]:
        """By state."""
        with self._reading(actor, "admin") as tx:
            return counts.tasks_by_state(tx, _named(tx, name).id)

    def workspaces(self, actor: Actor, wanted: Paging) -> Page[Workspace]:
        with self._reading(actor, "admin") as tx:
            return accounts.list_workspaces(tx, wanted)

    def create_workspace(self, actor: Actor, name: str) -> Workspace:
        with self._writing(actor, "admin") as tx:
            if accounts.has_workspace(tx, name):
                raise Conflict(_("There is one named {name} already.", name=name), field="name")
            workspace = accounts.add_workspace(tx, name)
            audit.record(tx, actor, "workspace.create", workspace.id, name)
            return workspace

    def policy(self, actor: Actor, workspace: str | None = None) -> Policy:
        own = workspace in (None, actor.user.workspace)
        with self._reading(actor, "read" if own else "admin") as tx:
            return accounts.workspace(tx, workspace or actor.user.workspace).policy

    def set_policy(
        self, actor: Actor, changes: Mapping[str, Any], workspace: str | None = None
    ) -> Policy:
        with self._writing(actor, "admin") as tx:
            found = accounts.workspace(tx, workspace or actor.user.workspace)
            policy = edited(found.policy, changes)
            if changes.get("default_model"):
                self._catalogue(tx, actor).model(policy.default_model, "default_model")
            accounts.set_policy(tx, found.id, policy)
            audit.record(
                tx, actor, "policy.update", found.id, f"{found.name}: {', '.join(changes)}"
            )
            return policy

    def audit_log(self, actor: Actor, wanted: Paging) -> Page[AuditEntry]:
        with self._reading(actor, "admin") as tx:
            return audit.listed(tx, actor.id, wanted)


def _named(tx: Tx, name: str) -> User:
    if user := accounts.user_named(tx, name.lower()):
        return user
    raise NotFound(_("There is no user named {name}.", name=name))


def _chosen_workspace(tx: Tx, name: str) -> Workspace:
    if not accounts.has_workspace(tx, name):
        raise Invalid(_("There is no workspace named {name}.", name=name), field="workspace")
    return accounts.workspace(tx, name)


def _apply(tx: Tx, user: User, wanted: UserSettings) -> None:
    """What follows from a change to a user."""
    if wanted.workspace != user.workspace:
        accounts.move_user(tx, user.id, _chosen_workspace(tx, wanted.workspace))
    if wanted.role != "admin":
        resources.stop_sharing(tx, user.id)
    if wanted.disabled and not user.disabled:
        transitions.pause(tx, tasks.where(tx, owner_id=user.id, state="active"))
        finish.stop(tx, tables.runs.c.owner_id == user.id)
