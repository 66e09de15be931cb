"""A member reaches neither the data folder nor a private address. Every target is on loopback."""

import pytest
from pydantic_ai import _ssrf

from hourhand import network
from tests.support.api import agent, reminder, script
from tests.support.model import ScriptedModel, call
from tests.support.receivers import NtfyReceiver, WebhookReceiver
from tests.teams.clients import holder

SPELLINGS = ("127.0.0.1", "localhost", "LocalHost.", "2130706433", "127.1", "[::ffff:127.0.0.1]")


@pytest.fixture
def inside():
    """A private service."""
    with WebhookReceiver() as receiver:
        yield receiver


@pytest.fixture
def outside(monkeypatch, inside):
    """A loopback server that counts as public, and redirects to the private one."""
    host = "127.0.0.2"
    is_public, is_private = network.is_public, _ssrf.is_private_ip
    monkeypatch.setattr(network, "is_public", lambda ip: ip == host or is_public(ip))
    monkeypatch.setattr(_ssrf, "is_private_ip", lambda ip: ip != host and is_private(ip))
    with WebhookReceiver((307, {"location": inside.url}), host) as receiver:
        yield receiver


def probe(world, inside):
    """Prints the name of each thing that it can reach."""
    return f"""
    test -r {world.folder.token} && echo token
    test -r {world.folder.database} && echo database
    test -r {world.folder.key} && echo key
    test -e {world.folder.task(1)} && echo neighbour
    (: </dev/tcp/127.0.0.1/{inside.port}) 2>/dev/null && echo network
    echo "end$OPENAI_API_KEY"
    """


@pytest.fixture
def source(world, inside, sandbox):
    """The probe, which an admin's task has shown to work."""
    run = world.run(world.add(script(probe(world, inside))))
    assert run["output"].split() == ["token", "database", "key", "neighbour", "network", "end"]
    return probe(world, inside)


def test_a_members_script_sees_nothing_whatever_it_asks_for(ann, source, model):
    task = ann.add(script(source, sandbox=False))
    assert ann.patch(f"/tasks/{task['id']}", {"action": {"sandbox": False}})["action"]["sandbox"]
    assert ann.run(task)["output"] == "end\n"
    draft = {"name": "Draft", "schedule": {"kind": "manual"}, "action": script(source)}
    assert ann.until(ann.post("/tasks/test", draft)["id"])["output"] == "end\n"


def test_a_members_gate_and_shell_tool_see_nothing(ann, source, model):
    model.script(call("shell", command=source), "Done.")
    task = ann.add(agent(tools=["shell"], gate={"source": source}))
    assert ann.run(task)["status"] == "succeeded"
    for seen in (model.requests[0].prompt, model.requests[1].tool_results[0]):
        assert "end" in seen.split()
        assert not {"token", "database", "key", "neighbour", "network"} & set(seen.split())


def test_a_demoted_admins_script_is_sandboxed_from_then_on(world, source):
    bob = world.user("bob", role="admin")
    task = bob.add(script(source))
    assert "token" in bob.run(task)["output"]
    world.patch("/users/bob", {"role": "member"})
    assert bob.run(task)["output"] == "end\n"


def test_an_admins_token_without_the_admin_scope_cannot_read_the_token_file(world, source):
    limited = holder(world, scopes=["read", "write"])
    assert limited.run(limited.add(script(source)))["output"] == "end\n"
    assert limited.add(agent(tools=["host"]), expect=403)["field"].startswith("action")


def test_file_tools_follow_no_path_or_link_into_the_data_folder(world, ann, model, sandbox):
    model.script(
        call("shell", command=f"ln -s {world.folder.token} link"),
        *(
            call("read_file", path=path)
            for path in ("link", "../../token", str(world.folder.token))
        ),
    )
    ann.run(ann.add(agent(tools=["files", "shell"])))
    assert len(model.requests[-1].tool_results) >= 2
    assert all(world.token not in request.text for request in model.requests)


def test_a_member_defines_nothing_that_runs_on_the_host(ann, tmp_path):
    ann.add(agent(tools=["host"]), expect=403)
    ann.post("/chats", {"tools": ["host"]}, expect=403)
    ann.post("/projects", {"name": "all", "path": str(tmp_path)}, expect=403)
    ann.post("/cli-agents", {"name": "mine", "command": ["true"]}, expect=403)
    ann.post("/mcp-servers", {"name": "mine", "command": ["true"]}, expect=403)
    ann.add(reminder(), channels=["desktop"], expect=403)
    (tmp_path / "SKILL.md").write_text("---\nname: x\ndescription: y\n---\n")
    ann.add(agent(skills=[str(tmp_path)]), expect=422)


def test_a_member_cannot_save_a_private_address_however_it_is_spelled(ann, inside):
    for host in SPELLINGS:
        place = f"{host}:{inside.port}"
        for path, fields in (
            ("/channels", {"url": f"http://{place}/hook"}),
            ("/channels", {"url": f"json://{place}/hook"}),
            ("/models", {"provider": "openai-chat", "base_url": f"http://{place}/v1"}),
            ("/mcp-servers", {"url": f"http://{place}/mcp"}),
        ):
            refusal = ann.http.post(path, json={"name": "mine", **fields})
            assert refusal.status_code in (403, 422), (path, fields)
            assert refusal.json()["field"] in fields
    assert not inside.connections


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_what_was_allowed_on_saving_is_checked_again_on_connecting(world, model, host):
    bob = world.user("bob", role="admin")
    with WebhookReceiver() as hook, NtfyReceiver() as ntfy, ScriptedModel() as local:
        hook_url, ntfy_url, local_url = (
            server.url.replace("127.0.0.1", host) for server in (hook, ntfy, local)
        )
        bob.post("/channels", {"name": "hook", "url": hook_url})
        bob.post("/channels", {"name": "ntfy", "url": ntfy_url})
        bob.post("/models", {"name": "local", "provider": "openai-chat", "base_url": local_url})
        bob.post("/mcp-servers", {"name": "tools", "url": hook_url})
        world.patch("/users/bob", {"role": "member"})
        sent = bob.run(bob.add(reminder(), channels=["hook", "ntfy"]))
        runs = [
            bob.run(bob.add(agent(model="local:m"))),
            bob.run(bob.add(agent(mcp_servers=["tools"]))),
        ]
        world.settle()
        errors = [one["error"] for one in (*runs, *bob.get(f"/runs/{sent['id']}")["deliveries"])]
        assert ["private network" in error for error in errors] == [True] * 4, errors
        assert hook.connections == ntfy.connections == local.requests == []


def test_the_web_tool_reaches_a_private_address_only_if_policy_allows(world, ann, model, inside):
    task = ann.add(agent(tools=["web"]))
    model.respond = lambda request: "Done." if request.tool_results else call("web_fetch", url=url)
    for host in SPELLINGS:
        url = f"http://{host}:{inside.port}/"
        ann.run(task)
    assert not inside.connections
    url = inside.url
    world.patch("/policy", {"web_private_addresses": True})
    ann.run(task)
    assert inside.received


def test_no_redirect_leads_a_member_to_a_private_address(ann, model, outside, inside):
    ann.post("/channels", {"name": "hook", "url": outside.url})
    ann.post("/channels", {"name": "json", "url": outside.url.replace("http", "json")})
    ann.post("/models", {"name": "far", "provider": "openai-chat", "base_url": outside.url})
    ann.post("/mcp-servers", {"name": "far", "url": outside.url})
    model.script(call("web_fetch", url=outside.url))
    for attempt in (
        lambda: ann.run(ann.add(agent(tools=["web"]))),
        lambda: ann.post("/channels/hook/test"),
        lambda: ann.post("/channels/json/test"),
        lambda: ann.post("/models/test", {"model": "far:m"}),
        lambda: ann.run(ann.add(agent(mcp_servers=["far"]))),
    ):
        redirected = len(outside.received)
        attempt()
        assert len(outside.received) > redirected
        assert not inside.connections


def test_the_servers_model_key_never_goes_to_a_members_endpoint(ann, model, outside):
    ann.post("/models", {"name": "far", "provider": "openai-chat", "base_url": outside.url})
    ann.post("/models/test", {"model": "far:m"})
    assert model.env()["OPENAI_API_KEY"] not in str(outside.wait_for(1))
