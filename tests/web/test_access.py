import pytest

from tests.support.api import reminder
from tests.web.visitor import Visitor, link_for

PASSWORD = "correct horse battery"


def test_a_link_works_once_and_sets_a_private_cookie(world):
    link, first, second = link_for(world), Visitor(world, None), Visitor(world, None)
    assert first.get("/").url.path == "/sign-in"
    first.head(link)
    cookie = first.get(link, follow_redirects=False).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert first.get(link).url.path == "/"
    refused = second.get(link)
    assert (refused.status_code, "used already" in refused.text) == (401, True)


def test_a_password_is_offered_once_somebody_has_one(world, visitor):
    stranger, elsewhere = Visitor(world, None), Visitor(world)
    assert 'type="password"' not in stranger.get("/").text
    changed = visitor.submit(
        "/settings/account", {"password": PASSWORD}, "/settings/account/password"
    )
    assert changed.url.path == "/settings/account"
    assert elsewhere.get("/").url.path == "/sign-in"

    door = str(stranger.get("/inbox").url.raw_path, "ascii")
    wrong = stranger.submit(door, {"name": "admin", "password": "not the password"})
    assert (wrong.status_code, "not the password" in wrong.text) == (401, False)
    assert stranger.submit(door, {"name": "Admin", "password": PASSWORD}).url.path == "/inbox"


@pytest.mark.parametrize(
    "place", ["//example.com", "/\\example.com", "https://example.com", "/\t/x"]
)
def test_signing_in_leads_nowhere_but_here(visitor, place):
    answer = visitor.get("/sign-in", params={"next": place}, follow_redirects=False)
    assert answer.headers["location"] == "/"


def test_signing_out_ends_the_session_on_the_server(world, visitor):
    copy = Visitor(world, None)
    copy.cookies.update(visitor.cookies)
    visitor.submit("/settings", action="/sign-out")
    assert copy.get("/").url.path == "/sign-in"


def test_a_form_from_elsewhere_is_refused(world, visitor):
    task = world.add(reminder())
    action = f"/tasks/{task['id']}/pause"
    ours, theirs = visitor.fields("/", action), Visitor(world).fields("/", action)
    for data in ({}, {"csrf": "é"}, theirs):
        assert visitor.post(action, data=data).status_code == 403
    assert (
        visitor.post(action, data=ours, headers={"Origin": "http://example.com"}).status_code == 403
    )
    assert world.task(task)["state"] == "active"
    visitor.post(action, data=ours)
    assert world.task(task)["state"] == "paused"


def test_pages_allow_no_inline_or_remote_content(visitor):
    policy = visitor.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 404) for path in ("/nowhere", "/tasks/7", f"/runs/{10**30}", "/settings/other")),
        *((path, 422) for path in ("/?kind=other", "/runs?cursor=x", "/usage?days=0")),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(visitor, path, status):
    answer = visitor.get(path)
    assert (answer.status_code, 'role="alert"' in answer.text) == (status, True)


def test_one_person_sees_nothing_of_teams_until_they_add_a_user(world, visitor):
    assert "Audit log" not in visitor.get("/settings").text
    visitor.submit("/admin/users", {"name": "ops", "password": PASSWORD})
    assert "Audit log" in visitor.get("/settings").text

    task, member = world.add(reminder(), name="Private errand"), Visitor(world, "ops")
    assert "Private errand" not in member.get("/").text
    assert member.get(f"/tasks/{task['id']}").status_code == 404
    for path in ("/admin/users", "/admin/workspaces", "/admin/audit", "/usage?everyone=true"):
        assert (member.get(path).status_code, visitor.get(path).status_code) == (403, 200)


def test_an_admin_sets_policy_pauses_a_task_and_disables_a_user(world, visitor):
    ops = world.user("ops")
    task, member = ops.add(reminder()), Visitor(world, "ops")
    before = world.get("/policy")
    changes = {"max_active_tasks": "3", "tools[]": ["", "web"], "budget.daily_cost": "5"}
    visitor.submit("/admin/workspaces/default", changes)
    budget = before["budget"] | {"daily_cost": 5}
    assert world.get("/policy") == before | {
        "max_active_tasks": 3,
        "tools": ["web"],
        "budget": budget,
    }

    visitor.submit("/admin/users", {"task_id": task["id"]}, "/admin/pause")
    assert "An admin paused it." in member.get("/").text
    visitor.submit("/admin/users/ops", {"disabled": "true"})
    assert member.get("/").url.path == "/sign-in"


def test_pages_follow_the_browser_until_a_language_is_saved(world, visitor):
    assert '<html lang="zh-TW">' in visitor.get("/", headers={"Accept-Language": "zh-HK"}).text
    Visitor(world, **{"Accept-Language": "ja"})
    assert '<html lang="en">' in visitor.get("/").text
    assert world.service.access.first_admin().user.language == "ja"
    assert '<html lang="zh-CN">' in visitor.submit("/settings", {"language": "zh-CN"}).text
