"""Nothing of one account reaches another, or is changed by it, through any route, page or tool.

The requests are built from the server's own tables, so a new route is tried without being listed.
"""

import hmac
import json
from typing import NamedTuple

import httpx
import pytest

from hourhand.service.access import open_session
from hourhand.store import accounts
from hourhand.tools.schedule import TOOLS
from tests.support.api import MANUAL, Api, agent, reminder, script
from tests.support.receivers import WebhookReceiver
from tests.teams.belongings import CONTENT, NAME, furnish, snapshot
from tests.teams.clients import holder
from tests.teams.surface import ways_in

OPEN_TO_ALL = {
    "GET /healthz",
    "GET /api/v1/openapi.json",
    "POST /api/v1/triggers/{secret}",
    "GET /sign-in",
    "POST /sign-in",
}
STREAMS = {"GET /api/v1/events", "GET /events"}
ADMIN_POWERS = {
    "PATCH /api/v1/users/{name}",
    "GET /api/v1/users/{name}/task-counts",
    "POST /api/v1/admin/tasks/{id}/pause",
    "DELETE /api/v1/tokens/{id}",
    "POST /settings/account/tokens/{id}/revoke",
    *(
        f"{verb} /admin/{kind}/{{name}}"
        for verb in ("GET", "POST")
        for kind in ("users", "workspaces")
    ),
}
# A route that refuses a body before it looks for the thing needs a good one here.
BODIES = {name: {"text": "Hello"} for name in ("messages", "answer", "checklist")}
BODIES["apply"] = {"text": "tasks: []", "prune": True}
FORM = {"text": "Hello", "until": "1h", "name": "Mine", "title": "Mine", "force": "on"}
FILTERS = {"task_id": "tasks", "chat_id": "chats", "agent": "agents", "ref": "tasks"}


class Caller:
    """One user's token and browser."""

    def __init__(self, world, api, scopes=("read", "write", "admin")):
        self.world, self.api, self.scopes = world, holder(api, scopes=scopes), scopes
        self.me = api.get("/me")
        # The server closes a connection after a 500, which would hide which request caused it.
        fresh = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(
            base_url=world.url, trust_env=False, verify=False, limits=fresh, timeout=120
        )

    def prepare(self, way, path, query=None):
        if way.is_rest:
            body = None if way.method == "GET" else BODIES.get(path.rpartition("/")[2], {})
            headers = {"authorization": f"Bearer {self.api.token}"}
            return httpx.Request(
                way.method, self.world.url + path, params=query, json=body, headers=headers
            )
        with self.world.db.write() as tx:
            session = open_session(tx, accounts.user(tx, int(self.me["id"])), self.scopes)
        form = FORM | {"csrf": hmac.new(session.encode(), b"csrf", "sha256").hexdigest()}
        return httpx.Request(
            way.method,
            self.world.url + path,
            params=query,
            data=form if way.method == "POST" else None,
            cookies={f"hourhand_session_{self.http.base_url.port}": session},
        )

    def send(self, way, path, query=None):
        return self.http.send(self.prepare(way, path, query))

    def use(self, tool, **arguments):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        call["params"] = {"name": tool, "arguments": arguments}
        headers = {"accept": "application/json, text/event-stream"}
        return self.api.http.post(f"{self.world.url}/mcp", json=call, headers=headers).json()[
            "result"
        ]


class Scene(NamedTuple):
    owner: Api
    other: Caller
    things: dict


@pytest.fixture
def receiver():
    with WebhookReceiver() as listening:
        yield listening


@pytest.fixture(params=["member", "admin"])
def scene(request, world, model, receiver, tmp_path):
    """A member facing an admin's things, or an admin facing a member's. They must not change."""
    owner = world.user("owner", role="admin")
    other = Caller(world, world.user("other", role=request.param))
    things = furnish(world, owner, model, receiver, tmp_path)
    if request.param == "admin":
        world.patch("/users/owner", {"role": "member"})
    owner_id = int(owner.get("/me")["id"])
    before = snapshot(world, owner_id)
    yield Scene(owner, other, things)
    assert snapshot(world, owner_id) == before


def private_ways(world):
    return [way for way in ways_in(world.server) if str(way) not in OPEN_TO_ALL | STREAMS]


def leaks(text, asked=""):
    return CONTENT in text.lower() or (NAME in text.lower() and NAME not in asked.lower())


def test_no_route_or_page_shows_or_changes_what_is_anothers(world, scene):
    other, faults = scene.other, []
    filters = [{name: scene.things[kind][0]} for name, kind in FILTERS.items()]
    filters += [{"q": CONTENT[:3]}, {"everyone": "true"}]
    for way in private_ways(world):
        allowed = other.me["role"] == "admin" and str(way) in ADMIN_POWERS
        if allowed and way.method != "GET":
            continue
        # A page tries a model by name, and an unknown name is invalid input.
        refusals = (403, 404, 422) if way.path.endswith("{name}/test") else (403, 404)
        listing = way.method == "GET" and not way.names_a_thing
        for path in way.paths(scene.things):
            for query in (None, *filters) if listing else (None,):
                answer = other.send(way, path, query)
                found = way.names_a_thing and not allowed and answer.status_code not in refusals
                if found or answer.is_server_error or leaks(answer.text, str(answer.url)):
                    faults.append(f"{way.method} {answer.url}: {answer.status_code}")
    assert not faults, "\n".join(faults)


def test_no_tool_shows_or_changes_what_is_anothers(scene):
    things = scene.things
    references = {"task": things["tasks"], "item": things["inbox"], "preview_id": things["asks"]}
    for tool in TOOLS:
        example = json.loads(tool.example)
        assert not leaks(str(scene.other.use(tool.name, **example)))
        assert not leaks(str(scene.other.use(tool.name)))
        for argument in references.keys() & tool.arguments.model_fields.keys():
            confirm = {"confirm": True} if argument == "preview_id" else example
            for reference in references[argument]:
                result = scene.other.use(tool.name, **confirm | {argument: reference})
                assert result["isError"], (tool.name, argument, result)
                assert not leaks(str(result))


def test_no_task_can_refer_to_what_is_anothers(scene):
    other, things = scene.other.api, scene.things
    for action, fields in (
        (agent(upstream=things["tasks"][:1]), {}),
        (agent(chat_id=things["chats"][0]), {}),
        (agent(model=f"{NAME}:m"), {}),
        (agent(project=NAME), {}),
        (agent(mcp_servers=[NAME]), {}),
        (script("env", secrets=[NAME]), {}),
        (reminder(), {"channels": [NAME]}),
        (reminder(), {"failure_channels": [NAME]}),
        (reminder(), {"agent": NAME}),
    ):
        draft = {"name": "Mine", "schedule": MANUAL, "action": action, **fields}
        for path in ("/tasks", "/tasks/test"):
            assert not leaks(str(other.post(path, draft, expect=422)), str(draft))
    other.post("/agents", {"name": "mine", "backend": NAME}, expect=422)
    assert other.add(reminder(), key=NAME, expect=201)["id"] not in things["tasks"]
    other.post("/secrets", {"name": NAME, "value": "mine"}, expect=201, replace=True)


@pytest.mark.parametrize("stream", sorted(STREAMS))
def test_no_event_stream_tells_of_another_account(world, model, receiver, tmp_path, stream):
    (way,) = (way for way in ways_in(world.server) if str(way) == stream)
    owner, admin = world.user("owner", role="admin"), Caller(world, world)
    response = admin.http.send(admin.prepare(way, way.path), stream=True)
    lines = response.iter_lines()
    assert "event: ready" in lines
    furnish(world, owner, model, receiver, tmp_path)
    world.patch("/me/preferences", {})
    heard = list(iter(lambda: next(lines), "event: settings"))
    response.close()
    assert {line for line in heard if line and not line.startswith(":")} == {"data: {}"}


def test_the_owner_sees_it_all_and_a_read_token_changes_none_of_it(
    world, model, receiver, tmp_path
):
    things = furnish(world, world, model, receiver, tmp_path)
    reader, showing = Caller(world, world, ["read"]), set()
    before = snapshot(world, 1)
    for way in private_ways(world):
        for path in way.paths(things):
            answer = reader.send(way, path)
            assert not answer.is_server_error, way
            if way.names_a_thing and way.is_rest:
                assert answer.status_code in ((200, 403) if way.method == "GET" else (403,)), way
            if CONTENT in answer.text:
                showing.add(way.path)
    assert snapshot(world, 1) == before
    assert {"/", "/api/v1/runs/{id}/output", "/api/v1/asks", "/chats/{id}"} <= showing
    assert CONTENT in str(reader.use("schedule_show", task=things["tasks"][0]))


def test_a_write_token_reads_nothing(world, model, receiver, tmp_path):
    things = furnish(world, world, model, receiver, tmp_path)
    writer = Caller(world, world, ["write"])
    for way in private_ways(world):
        for path in way.paths(things) if way.method == "GET" else ():
            assert not leaks(writer.send(way, path).text, path), way


def test_all_but_a_short_list_refuses_a_stranger(world, model, receiver, tmp_path):
    things = furnish(world, world, model, receiver, tmp_path)
    ways = ways_in(world.server)
    assert set(map(str, ways)) >= OPEN_TO_ALL | STREAMS | ADMIN_POWERS
    with httpx.Client(base_url=world.url, trust_env=False, timeout=120) as stranger:
        for way in (way for way in ways if str(way) not in OPEN_TO_ALL):
            answer = stranger.request(way.method, way.paths(things)[0])
            if way.is_rest:
                assert answer.status_code == 401, way
            else:
                assert answer.headers.get("location", "").startswith("/sign-in"), way
        for path in ("/mcp", "/metrics"):
            assert stranger.post(path).status_code == 401
