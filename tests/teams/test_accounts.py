"""Tokens, passwords, disabling and demoting, and the audit log."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from hourhand.errors import HourhandError, Throttled, Unauthorized
from hourhand.service import events
from tests.support.api import Api, agent, every, reminder
from tests.support.model import Hold
from tests.support.receivers import WebhookReceiver
from tests.teams.clients import holder

PASSWORD = "correct horse"


def test_a_token_cannot_mint_more_than_it_has(world, ann):
    writer = holder(world, scopes=["read", "write"])
    assert (
        writer.post("/tokens", {"name": "x", "scopes": ["admin"]}, expect=403)["field"] == "scopes"
    )
    writer.post("/tokens", {"name": "x", "user": "ann"}, expect=403)
    writer.post("/me/password", {"password": PASSWORD}, expect=403)
    holder(writer).get("/users", expect=403)
    ann.post("/tokens", {"name": "x", "user": "admin"}, expect=403)
    holder(ann, scopes=["read", "write", "admin"]).get("/users", expect=403)


def test_a_token_that_expires_makes_nothing_that_outlives_it(world, ann):
    brief = holder(ann, expires_in="1h")
    brief.post("/tokens", {"name": "longer"}, expect=403)
    brief.post("/me/sign-in-link", expect=403)
    brief.post("/me/password", {"password": PASSWORD}, expect=403)
    brief_admin = holder(world, expires_in="1h")
    brief_admin.post("/users", {"name": "eve", "role": "admin", "password": PASSWORD}, expect=403)
    brief_admin.patch("/users/ann", {"password": PASSWORD}, expect=403)
    world.jump("1h")
    brief.get("/me", expect=401)
    ann.get("/me")


@pytest.mark.parametrize("first_use", ["/secrets", "/chats"])
def test_an_admin_sets_up_an_account_but_cannot_enter_one_in_use(world, first_use):
    admins = [world.user("bob", role="admin"), holder(world, name="token file")]
    ann = admins[0].user("ann", password=PASSWORD)
    ann.post(first_use, {"name": "PIN", "value": "2468"} if first_use == "/secrets" else {})
    (token,) = ann.items("/tokens")
    admins[0].delete(f"/tokens/{token['id']}")
    for admin in admins:
        assert "in use" in admin.post("/tokens", {"name": "x", "user": "ann"}, expect=403)["detail"]
        admin.patch("/users/ann", {"password": "another one", "disabled": True}, expect=403)
    admins[0].patch("/users/bob", {"password": "another one"}, expect=403)
    assert world.service.passwords.sign_in("ann", PASSWORD, "home")


@pytest.mark.parametrize("chosen", ["failure_channels", "channels"])
def test_the_token_file_recovers_an_account_and_its_owner_is_told(world, chosen):
    bob = world.user("bob", role="admin")
    assert not bob.inbox()
    with WebhookReceiver() as receiver:
        bob.post("/channels", {"name": "hook", "url": receiver.url})
        bob.patch("/me/preferences", {chosen: ["hook"]})
        world.restart()
        world.patch("/users/bob", {"password": PASSWORD})
        bob = holder(world, user="bob")
        told = [request.json["text"] for request in receiver.wait_for(2)]
    assert told == [item["text"] for item in bob.inbox()]
    assert "operator" in told[0]
    assert world.service.passwords.sign_in("bob", PASSWORD, "home")


def test_revoking_a_token_ends_its_event_stream(world, ann, monkeypatch):
    monkeypatch.setattr(events, "KEEP_ALIVE", 3600)
    (token,) = ann.items("/tokens")
    with ann.http.stream("GET", "/events") as stream:
        lines = stream.iter_lines()
        assert "event: ready" in lines
        world.delete(f"/tokens/{token['id']}")
        ann.get("/me", expect=401)
        assert "event: ready" not in lines  # This reads to the end, or times out.


def test_a_busy_event_stream_ends_when_its_token_expires(world, ann, monkeypatch):
    monkeypatch.setattr(events, "KEEP_ALIVE", 0.5)
    with holder(ann, expires_in="1h").http.stream("GET", "/events") as stream:
        world.now = world.now.replace(year=2030)
        for number, line in enumerate(stream.iter_lines()):
            assert number < 300, "the stream goes on"
            if line.startswith("event:"):
                ann.add(reminder(), paused=True)


def test_no_credential_is_stored_as_it_was_given(world, ann):
    ann.post("/me/password", {"password": PASSWORD})
    ann.post("/secrets", {"name": "WORD", "value": "abracadabra"})
    world.close()
    stored = b"".join(file.read_bytes() for file in world.folder.root.glob("hourhand.db*"))
    assert b"WORD" in stored
    for credential in (ann.token, world.token, PASSWORD, "abracadabra"):
        assert credential.encode() not in stored


def test_guessing_at_once_gets_ten_tries_and_the_lock_wears_off(world):
    world.post("/users", {"name": "ann", "password": PASSWORD})
    sign_in = world.service.passwords.sign_in

    def guess(number):
        with pytest.raises(HourhandError) as refusal:
            sign_in("ann", f"guess {number}", f"address {number}")
        return refusal.type

    with ThreadPoolExecutor(15) as pool:
        refusals = list(pool.map(guess, range(15)))
    assert (refusals.count(Unauthorized), refusals.count(Throttled)) == (10, 5)
    with pytest.raises(Throttled):
        sign_in("ann", PASSWORD, "home")
    world.jump("15m")
    session = sign_in(" Ann ", PASSWORD, "home")
    assert world.service.access.authenticate(session, "web", "session").user.name == "ann"


def test_one_address_cannot_try_name_after_name(world):
    for number in range(30):
        with suppress(Unauthorized):
            world.service.passwords.sign_in(f"user{number}", "guess", "far away")
    with pytest.raises(Throttled):
        world.service.passwords.sign_in("another", "guess", "far away")


def test_a_new_password_needs_the_old_one_and_ends_sessions(world):
    ann = world.user("ann", password=PASSWORD)
    session = world.service.passwords.sign_in("ann", PASSWORD, "home")
    Api(world.url, session).get("/me", expect=401)
    assert ann.post("/me/password", {"password": "a new one"}, expect=422)["field"] == "current"
    ann.post("/me/password", {"current": PASSWORD, "password": "a new one"})
    with pytest.raises(Unauthorized):
        world.service.access.authenticate(session, "web", "session")


def test_disabling_a_user_stops_all_of_theirs(world, model):
    ann = world.user("ann", password=PASSWORD)
    model.script(hold := Hold())
    ticking, run = ann.add(reminder(), every("1m")), ann.start(ann.add(agent()))
    trigger = ann.post(f"/tasks/{ticking['id']}/trigger")["url"]
    assert hold.arrived.wait(60)
    world.patch("/users/ann", {"disabled": True})
    ann.get("/me", expect=401)
    world.post(trigger, expect=409)
    with pytest.raises(Unauthorized):
        world.service.passwords.sign_in("ann", PASSWORD, "home")
    world.advance("5m")
    world.patch("/users/ann", {"disabled": False})
    assert ann.until(run["id"])["status"] == "cancelled"
    assert (ann.task(ticking)["state"], ann.runs(ticking)) == ("paused", [])


def test_a_demoted_admin_loses_host_projects_and_what_they_shared(world, ann, model, tmp_path):
    bob = world.user("bob", role="admin")
    endpoint = {"name": "team", "provider": "openai-chat", "base_url": model.url, "shared": True}
    bob.post("/models", endpoint)
    bob.post("/projects", {"name": "site", "path": str(tmp_path)})
    borrowed = ann.add(agent(model="team:m"))
    assert ann.run(borrowed)["status"] == "succeeded"
    ann.delete("/models/team", expect=403)
    own = [bob.add(agent(tools=["host"])), bob.add(agent(project="site"))]
    world.patch("/users/bob", {"role": "member"})
    bob.get("/users", expect=403)
    assert [run["reason"] for run in (ann.run(borrowed), *map(bob.run, own))] == ["setup"] * 3
    assert [one["shared"] for one in bob.items("/models")] == [False]


def test_sharing_ends_at_the_workspace(world, ann, model):
    world.post("/workspaces", {"name": "lab"})
    world.post("/models", {"name": "team", "provider": "openai", "api_key": "sk-x", "shared": True})
    assert [one["name"] for one in ann.items("/models")] == ["team"]
    world.patch("/users/ann", {"workspace": "lab"})
    assert ann.items("/models") == []


def test_the_first_admin_cannot_be_locked_out(world):
    for change in ({"role": "member"}, {"disabled": True}, {"role": None}):
        world.patch("/users/admin", change, expect=409)


def test_an_admin_counts_and_pauses_tasks_without_reading_them(world, ann):
    task = ann.add(reminder(), every("1h"))
    assert world.post(f"/admin/tasks/{task['id']}/pause") is None
    assert world.get("/users/ann/task-counts") == {"paused": 1}
    assert ann.task(task)["state_reason"] == "An admin paused it."


def test_the_audit_log_says_who_did_what_and_how(world, ann):
    ann.http.headers["user-agent"] = "hourhand-cli/1"
    path = f"/tasks/{ann.add(reminder(), name='Private')['id']}"
    ann.patch(path, {"notify": False})
    for verb in ("run-now", "pause", "resume"):
        ann.post(f"{path}/{verb}")
    world.settle()
    world.post(ann.post(f"{path}/trigger")["url"])
    ann.delete(path)
    ann.post("/secrets", {"name": "PRIVATE", "value": "x"})
    ann.delete("/secrets/PRIVATE")
    ann.add(reminder(), every("1s"), expect=422)
    world.patch("/policy", {"max_timeout": "1h"})
    world.post("/channels", {"name": "hook", "url": f"{world.url}/hook"})
    world.patch("/users/ann", {"role": "admin"})
    log = [
        (one["user"], one["interface"], one["action"], one["subject"])
        for one in world.items("/audit")
    ]
    assert log[1:] == [
        ("admin", "api", "user.create", "ann"),
        ("admin", "api", "token.create", "ann: test"),
        *(
            ("ann", "cli", f"task.{verb}", "")
            for verb in ("create", "update", "run", "pause", "resume", "trigger")
        ),
        ("ann", "trigger", "task.run", ""),
        ("ann", "cli", "task.delete", ""),
        ("ann", "cli", "secret.create", ""),
        ("ann", "cli", "secret.delete", ""),
        ("admin", "api", "policy.update", "default: max_timeout"),
        ("admin", "api", "channel.create", "hook"),
        ("admin", "api", "user.update", "ann"),
    ]
