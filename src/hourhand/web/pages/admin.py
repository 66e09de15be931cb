"""Users, workspaces, policy and the audit log."""

from typing import get_args
from urllib.parse import quote

from starlette.responses import Response

from hourhand.domain.account import NewUser
from hourhand.domain.backend import Grant
from hourhand.domain.values import Id, Input, Paging, Slug, parse
from hourhand.i18n import _
from hourhand.service.choices import EVERY
from hourhand.web.forms import changed, filled
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()


class NewWorkspace(Input):
    name: Slug


class TaskToPause(Input):
    task_id: Id


def _workspace_names(visit: Visit) -> list[str]:
    return sorted(one.name for one in visit.service.accounts.workspaces(visit.me, EVERY).items)


@pages.get("/admin/users")
def users(visit: Visit) -> Response:
    page = visit.service.accounts.users(visit.me, visit.wanted(Paging))
    return visit.page("users.html", page=page, workspaces=_workspace_names(visit))


@pages.post("/admin/users", again=users)
def add_user(visit: Visit) -> Response:
    visit.me.require("admin")
    user = visit.service.accounts.create_user(visit.me, parse(NewUser, filled(visit.values)))
    return visit.go("/admin/users", _("Created {name}.", name=user.name))


@pages.get("/admin/users/{name}")
def user_page(visit: Visit, name: str) -> Response:
    accounts = visit.service.accounts
    return visit.page(
        "user.html",
        user=accounts.user(visit.me, name),
        counts=accounts.task_counts(visit.me, name),
        workspaces=_workspace_names(visit),
    )


@pages.post("/admin/users/{name}", again=user_page)
def save_user(visit: Visit, name: str) -> Response:
    visit.service.accounts.update_user(visit.me, name, visit.values)
    return visit.go("/admin/users", _("Saved."))


@pages.post("/admin/pause", again=users)
def pause_task(visit: Visit) -> Response:
    visit.me.require("admin")
    visit.service.tasks.pause_anyones(visit.me, parse(TaskToPause, filled(visit.values)).task_id)
    return visit.go("/admin/users", _("The task is paused."))


@pages.get("/admin/workspaces")
@pages.get("/admin/workspaces/{name}")
def workspaces(visit: Visit, name: str | None = None) -> Response:
    names, name = _workspace_names(visit), name or visit.me.user.workspace
    policy = visit.service.accounts.policy(visit.me, name)
    form = visit.form(f"/admin/workspaces/{quote(name)}", policy)
    return visit.page("workspaces.html", names=names, name=name, form=form, tools=get_args(Grant))


@pages.post("/admin/workspaces", again=workspaces)
def add_workspace(visit: Visit) -> Response:
    name = parse(NewWorkspace, filled(visit.values)).name
    visit.service.accounts.create_workspace(visit.me, name)
    return visit.go(f"/admin/workspaces/{quote(name)}", _("Created {name}.", name=name))


@pages.post("/admin/workspaces/{name}", again=workspaces)
def save_policy(visit: Visit, name: str) -> Response:
    accounts = visit.service.accounts
    changes = changed(accounts.policy(visit.me, name).model_dump(mode="json"), visit.values)
    accounts.set_policy(visit.me, changes, name)
    return visit.go(f"/admin/workspaces/{quote(name)}", _("Saved."))


@pages.get("/admin/audit")
def audit_log(visit: Visit) -> Response:
    page = visit.service.accounts.audit_log(visit.me, visit.wanted(Paging))
    return visit.page("audit.html", page=page)
