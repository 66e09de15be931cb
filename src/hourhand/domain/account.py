"""Users, their credentials, and who is acting."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from hourhand.domain.action import Equipment
from hourhand.domain.budget import Budget
from hourhand.domain.policy import Policy
from hourhand.domain.values import Id, Input, Line, Record, Several, Slug
from hourhand.errors import Forbidden
from hourhand.i18n import Language, _
from hourhand.schedule.duration import Duration
from hourhand.schedule.zones import ZoneName

FIRST_ADMIN_ID = 1
RUN_TOKEN_PREFIX = "hhrun"
DEFAULT_WORKSPACE = "default"

UserRole = Literal["admin", "member"]
Scope = Literal["read", "write", "admin"]
ALL_SCOPES: tuple[Scope, ...] = ("read", "write", "admin")
Interface = Literal["api", "cli", "web", "mcp", "agent", "trigger", "system"]
TokenKind = Literal["api", "session", "link"]
Password = Annotated[str, StringConstraints(min_length=8, max_length=200)]


class Preferences(Input):
    timezone: ZoneName | None = None
    """By default the server's."""
    language: Language | None = None
    browser_language: Language | None = None
    """As of the last sign-in. Notifications use it until a language is chosen."""
    model: Line | None = None
    channels: Several[Slug] = ()
    """What a new task's results go to."""
    failure_channels: Several[Slug] = ()


class Workspace(Record):
    id: Id
    name: str
    policy: Policy


class User(Record):
    id: Id
    name: str
    role: UserRole
    workspace: str
    disabled: bool
    has_password: bool
    preferences: Preferences
    budget: Budget
    timezone: str
    """The zone that new tasks and budget days take."""
    created_at: datetime

    workspace_id: int = Field(exclude=True)
    policy: Policy = Field(exclude=True)

    @property
    def language(self) -> Language | None:
        """For what is worded with no browser at hand."""
        return self.preferences.language or self.preferences.browser_language

    @property
    def admin(self) -> bool:
        return self.role == "admin"


class UserSettings(Input):
    """What an admin decides about a user."""

    role: UserRole = "member"
    workspace: Slug = DEFAULT_WORKSPACE
    disabled: bool = False
    budget: Budget | None = None
    password: Password | None = Field(None, repr=False)


class NewUser(UserSettings):
    name: Slug


class NewToken(Input):
    name: Line
    user: Slug | None = None
    """An admin may name another user."""
    scopes: Several[Scope] | None = None
    """By default all that the asking credential has."""
    expires_in: Duration | None = None


class Token(Record):
    id: Id
    name: str
    scopes: tuple[Scope, ...]
    created_at: datetime
    expires_at: datetime | None
    token: str | None = None
    """Shown once, on creation."""


class AuditEntry(Record):
    id: Id
    at: datetime
    user: str
    interface: str
    action: str
    subject: str
    subject_id: Id | None


@dataclass(frozen=True)
class Actor:
    user: User
    interface: Interface
    scopes: tuple[Scope, ...] = ALL_SCOPES
    ceiling: Equipment | None = None
    """For an agent: the most that it may hand on to a task."""
    expires_at: datetime | None = None
    """Of its API token."""

    @property
    def id(self) -> int:
        return self.user.id

    @property
    def in_person(self) -> bool:
        return self.interface not in ("mcp", "agent")

    @property
    def administers(self) -> bool:
        return self.user.admin and "admin" in self.scopes

    def require_lasting(self) -> None:
        """Before making a credential that would outlive this one."""
        if self.expires_at:
            raise Forbidden(_("A token that expires cannot make other credentials."))

    def require(self, scope: Scope) -> None:
        if scope == "admin" and not self.user.admin:
            raise Forbidden(_("Only an admin can do this."))
        if scope not in self.scopes:
            raise Forbidden(_("This token lacks the '{scope}' scope.", scope=scope))
