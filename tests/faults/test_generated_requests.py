"""Generated requests get no 5xx from either database.

Nothing generated is ever run or sent: scheduling is off, the operations that start work or open a
connection are left out, and the test has no network but its own loopback.
"""

import json
import re
from contextlib import ExitStack

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from hourhand.api.app import DOCUMENT
from hourhand.domain.account import Preferences, UserSettings
from hourhand.domain.chat import ChatSpec
from hourhand.domain.heartbeat import NewAgent
from hourhand.domain.policy import Policy
from hourhand.domain.resource import Endpoint
from hourhand.domain.task import TaskSpec
from tests.support.api import agent, daily, every, reminder
from tests.support.cli_agents import with_loopback_only
from tests.support.postgres import Cluster
from tests.support.world import World

EXAMPLES = 4
LEFT_OUT = re.compile(
    r"/(test|run-now|answer|checks|scheduling|events|triggers/.*|tokens/.*)$|^POST .*/messages$"
)
EDITABLE = {
    name
    for model in (TaskSpec, ChatSpec, NewAgent, Preferences, Endpoint, UserSettings, Policy)
    for name in model.model_fields
} | {"revision"}
AWKWARD = (
    *(None, 0, 2**63, 1e308, [[]], {"kind": []}),
    *("\0", "\ud800", "9" * 30 + "d", "9999-12-31T23:59:59-12:00"),
)


def furnished(world):
    """A member, with things for requests to find."""
    world.call("PUT", "/scheduling", {"enabled": False})
    member = world.user("member")
    world.post("/workspaces", {"name": "spare"})
    world.user("spare")
    member.add(reminder(repeat={"every": "1h"}), every("1h"), budget={"daily_tokens": 5})
    member.add(agent(), daily("09:00"), bounds={"max_runs": 3})
    member.post("/chats", {})
    member.post("/secrets", {"name": "main", "value": "x"})
    member.post("/models", {"name": "main", "provider": "openai"})
    return member


def started(stack, folder):
    """For each database, the admin's client and a member's."""
    urls = {"sqlite": None, "postgres": stack.enter_context(Cluster()).new_database()}
    worlds = [stack.enter_context(World(folder / n, database_url=url)) for n, url in urls.items()]
    return [(world, furnished(world)) for world in worlds]


@with_loopback_only
def test_no_generated_request_is_a_server_error(tmp_path):
    with ExitStack() as stack:
        installs = started(stack, tmp_path)
        world = installs[0][0]
        schema = schemathesis.openapi.from_dict(world.http.get(world.url + DOCUMENT).json())
        schema.config.generation.update(with_security_parameters=False)
        operations = [found.ok() for found in schema.get_all_operations()]
        faults = {}
        for admin, member in installs:
            faults |= try_awkward_edits(admin, member)
        for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
            if not LEFT_OUT.search(operation.label):
                faults |= try_generated(operation, installs)
    assert not faults, "\n".join(f"{key}: {value}" for key, value in faults.items())


def try_generated(operation, installs):
    faults = {}
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    @given(st.one_of(modes), st.booleans())
    def send(case, existing):
        if existing and case.path_parameters:
            name = "spare" if "/users/" in case.path else "main"
            case.path_parameters = {
                key: {"id": 1, "origin": "crontab"}.get(key, name) for key in case.path_parameters
            }
        for admin, member in installs:
            caller = admin if "accounts" in operation.tags else member
            answer = case.call(
                base_url=caller.url, headers={"Authorization": f"Bearer {caller.token}"}
            )
            assert answer.status_code != 401, "a request before this one ended the credential"
            if answer.status_code >= 500:
                where = f"{admin.folder.root.name} {operation.label}"
                faults[where] = ascii((case.path_parameters, case.query, case.body))[:500]

    send()
    return faults


def try_awkward_edits(admin, member):
    """The document gives an edit no fields, so these are taken from what is there to edit."""
    faults = {}
    for caller, path, saved in (
        *((member, path, member.get(path)) for path in ("/tasks/1", "/tasks/2", "/chats/1")),
        (member, "/agents/main", member.get("/agents/main")),
        (member, "/me/preferences", member.get("/me")["preferences"]),
        (member, "/models/main", dict.fromkeys(["name", "base_url", "api_key", "input_price"])),
        (admin, "/users/spare", dict.fromkeys(["role", "workspace", "password", "budget"])),
        (admin, "/policy?workspace=spare", admin.get("/policy")),
    ):
        for change in awkward_changes({k: v for k, v in saved.items() if k in EDITABLE}):
            headers = {"content-type": "application/json"}
            answer = caller.http.patch(path, content=json.dumps(change), headers=headers)
            if answer.is_server_error:
                faults[f"{admin.folder.root.name} {path} {change!a:.100}"] = answer.status_code
    return faults


def awkward_changes(saved):
    for name, value in saved.items():
        yield from ({name: awkward} for awkward in AWKWARD)
        if isinstance(value, dict):
            yield from ({name: change} for change in awkward_changes(value))
