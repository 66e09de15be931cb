"""A real MCP client, over HTTP and over `hourhand mcp`."""

import subprocess
from contextlib import asynccontextmanager

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from hourhand.tools.schedule import TOOLS
from tests.support.conversation import PULL_REQUESTS, preview_id
from tests.support.process import COMMAND, environment

pytestmark = pytest.mark.anyio

DIRECT = {"trust_env": False, "timeout": 120}


@asynccontextmanager
async def over_http(api, token=None, **options):
    headers = {"Authorization": f"Bearer {token or api.token}"}
    async with (
        httpx2.AsyncClient(headers=headers, **DIRECT) as http,
        Client(streamable_http_client(f"{api.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


def over_stdio(world, **options):
    program, *arguments = [*COMMAND, "mcp"]
    server = StdioServerParameters(
        command=program, args=arguments, env=environment(world.folder.root)
    )
    return Client(stdio_client(server), **options)


async def use(client, tool, /, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("connect", [over_http, over_stdio])
async def test_a_task_is_previewed_then_confirmed(world, connect, mode):
    async with connect(world, mode=mode) as client:
        assert "later or regularly" in client.instructions
        assert await names(client) == [tool.name for tool in TOOLS]
        await use(client, "schedule_create", **PULL_REQUESTS, confirm=True, fails=True)
        preview = await use(client, "schedule_create", **PULL_REQUESTS)
        assert "2027-03-01 09:00" in preview
        assert world.items("/tasks") == []
        cited = {"confirm": True, "preview_id": preview_id(preview)}
        await use(client, "schedule_create", **cited)
        await use(client, "schedule_create", **cited, fails=True)
        assert "Pull requests" in await use(client, "schedule_list")
        assert "A correct call" in await use(client, "schedule_pause", id=1, fails=True)
    assert [task["name"] for task in world.items("/tasks")] == ["Pull requests"]
    assert world.items("/audit")[-1]["interface"] == "mcp"


async def test_a_token_keeps_its_scopes_and_its_account(world):
    world.add({"kind": "reminder", "text": "Mine"}, name="Private")
    reading = world.post("/tokens", {"name": "look", "scopes": ["read"]})["token"]
    async with over_http(world, reading) as client:
        assert await names(client) == [tool.name for tool in TOOLS if tool.read_only]
        await use(client, "schedule_pause", task="Private", fails=True)
    async with over_http(world.user("ann")) as client:
        assert await use(client, "schedule_list") == "No current tasks."
        await use(client, "schedule_show", task="1", fails=True)


async def test_an_admins_client_cannot_grant_host(world):
    async with over_http(world) as client:
        arguments = PULL_REQUESTS | {"tools": ["host"]}
        assert "in person" in await use(client, "schedule_create", **arguments, fails=True)


async def test_a_runs_token_has_its_turns_tools_until_the_turn_ends(world):
    with world.server.scheduler.live_tools.lend([]) as lent:
        token = lent.headers["Authorization"].removeprefix("Bearer ")
        async with over_http(world, token) as client:
            assert await names(client) == []
            await use(client, "schedule_create", **PULL_REQUESTS, fails=True)
        rest = httpx.post(f"{world.url}/api/v1/tasks", headers=lent.headers, **DIRECT)
        assert rest.status_code == 403
    assert httpx.post(lent.url, headers=lent.headers, **DIRECT).status_code == 403


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_a_credential_is_needed(world, headers):
    response = httpx.post(f"{world.url}/mcp", headers=headers, json={}, **DIRECT)
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


async def test_the_relay_outlasts_a_restart_of_the_server(world):
    async with over_stdio(world) as client:
        await names(client)
        world.close()
        assert "hourhand serve" in await use(client, "schedule_list", fails=True)
        world.open()
        assert await use(client, "schedule_list") == "No current tasks."


def test_the_relay_says_why_it_cannot_start(world):
    def complaint(**variables):
        env = environment(world.folder.root, **variables)
        ran = subprocess.run([*COMMAND, "mcp"], env=env, input="", capture_output=True, text=True)
        assert (ran.returncode, ran.stdout) == (1, "")
        assert "Traceback" not in ran.stderr
        return " ".join(ran.stderr.split())

    assert "hourhand token" in complaint(HOURHAND_TOKEN="wrong")
    world.close()
    assert "hourhand serve" in complaint(HOURHAND_URL=world.url)
    assert "hourhand serve" in complaint()
