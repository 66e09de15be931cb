"""Credentials, Host and Origin checks, size limits, and what is kept private."""

import stat

import httpx
import pytest

from tests.support.api import MANUAL, agent, reminder
from tests.support.model import KEY
from tests.support.receivers import WebhookReceiver


def test_only_health_and_the_document_need_no_token(world):
    with httpx.Client(base_url=world.url) as stranger:
        assert stranger.get("/healthz").json()["status"] == "ok"
        assert "/api/v1/tasks" in stranger.get("/openapi.json").json()["paths"]
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": world.token}):
            assert stranger.get("/api/v1/tasks", headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 400),
        ({"Host": "localhost:1"}, 200),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(world, headers, status):
    assert world.http.get("/tasks", headers=headers).status_code == status


def test_a_request_past_its_limit_is_refused_by_name(world):
    body = b" " * (1024 * 1024 + 1)
    for content in (body, iter([body])):
        response = world.http.post(
            "/tasks", content=content, headers={"Content-Type": "application/json"}
        )
        assert (response.status_code, "1 MiB" in response.text) == (413, True)
    task = {"name": "Task", "schedule": MANUAL, "action": reminder("x" * 20_000)}
    world.post("/tasks/batch", {"tasks": [task] * 60}, expect=201)


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b'{"name": "\\ud800"}', b"[" * 100_000])
def test_a_broken_body_is_a_problem_document(world, body):
    response = world.http.post("/tasks", content=body, headers={"Content-Type": "application/json"})
    assert response.json()["status"] == response.status_code in (400, 422)


def test_a_schedule_given_as_text_is_shown_the_right_form(world):
    refusal = world.add(reminder(), "0 9 * * *", expect=422)
    assert (refusal["field"], '{"kind": "cron"' in refusal["detail"]) == ("schedule", True)


def test_filters_are_read_in_any_case(world):
    run = world.run(world.add(reminder()))
    assert len(world.items("/tasks", state="Active", kind="REMINDER")) == 1
    assert world.items("/runs", status="Succeeded") == [run]


def test_the_inbox_is_not_a_channel_to_test_or_delete(world):
    assert "built in" in world.post("/channels/inbox/test", expect=422)["detail"]
    world.delete("/channels/Inbox", expect=422)


def test_the_data_folder_is_private_and_holds_no_credential_in_the_clear(world, model):
    endpoint = {
        "name": "own",
        "provider": "openai-chat",
        "base_url": model.url,
        "model": "scripted",
    }
    world.post("/models", {**endpoint, "api_key": KEY})
    world.post("/channels", {"name": "hook", "url": "http://127.0.0.1:9/path-secret"})
    assert world.post("/models/test", {"model": "own"})["ok"]
    assert world.run(world.add(agent(model="own:scripted")))["status"] == "succeeded"
    shown = str([world.items(path) for path in ("/models", "/channels", "/audit")])
    stored = b"".join(path.read_bytes() for path in world.folder.root.glob("hourhand.db*"))
    for secret in (KEY, "path-secret", world.token):
        assert secret not in shown
        assert secret.encode() not in stored
    folder = world.folder
    for path in (folder.root, folder.database, folder.token, folder.key):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_stored_key_does_not_follow_its_endpoint_to_a_new_address(world, model):
    endpoint = {
        "name": "own",
        "provider": "openai-chat",
        "base_url": model.url,
        "model": "scripted",
    }
    world.post("/models", {**endpoint, "api_key": "sk-only-for-the-first"})
    with WebhookReceiver(default=400) as other:
        world.patch("/models/own", {"base_url": other.url})
        assert not world.post("/models/test", {"model": "own"})["ok"]
        assert "sk-" not in str(other.wait_for(1)[0].headers)


def test_a_members_own_mcp_server_is_not_handed_to_a_cli_agent(world):
    world.post("/cli-agents", {"name": "coder", "command": ["true"], "shared": True})
    bob = world.user("bob", role="admin")
    bob.post("/mcp-servers", {"name": "own", "url": "http://127.0.0.1:9/mcp"})
    bob.patch("/agents/main", {"backend": "coder"})
    task = bob.add(agent(mcp_servers=["own"]))
    world.patch("/users/bob", {"role": "member"})
    assert "an admin has shared" in bob.run(task)["error"]
    assert bob.add(agent(mcp_servers=["own"]), expect=403)["field"] == "action.mcp_servers"


def test_a_malformed_channel_url_is_refused_without_being_echoed(world):
    for url in ("slack://hunter2", "hunter2", "nosuch://user:hunter2@host", "http://a:hunter2@"):
        refusal = world.post("/channels", {"name": "bad", "url": url}, expect=422)
        assert refusal["field"] == "url"
        assert "hunter2" not in str(refusal)


def test_events_say_what_changed(world):
    with world.http.stream("GET", "/events") as stream:
        lines = stream.iter_lines()
        assert "event: ready" in (next(lines), next(lines))
        run = world.run(world.add(reminder("Tea")))
        alert = next(line for line in lines if '"title"' in line)
    assert f'"id": "{run["id"]}"' in alert
