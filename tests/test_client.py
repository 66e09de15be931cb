import re
import socket
import subprocess
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from hourhand import errors
from hourhand.client import Client, shapes
from tests.support.api import MANUAL, reminder, script
from tests.support.process import environment
from tests.support.receivers import WebhookReceiver

GUIDE = Path(__file__).parents[1] / "docs" / "python.md"
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


@pytest.fixture
def client(world, monkeypatch):
    monkeypatch.setenv("HOURHAND_HOME", str(world.folder.root))
    with Client() as connected:
        yield connected


def typed(annotation):
    """An annotation as the set of what it allows, comparable with `documented`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return frozenset().union(*map(typed, arguments))
    if origin is Literal:
        return frozenset(arguments)
    if origin is list:
        return frozenset([("array", typed(arguments[0]))])
    return frozenset(
        ["object" if origin is dict or is_typeddict(annotation) else JSON_TYPES[annotation]]
    )


def documented(schema, schemas):
    if "$ref" in schema:
        return documented(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return frozenset().union(*(documented(choice, schemas) for choice in choices))
    if schema["type"] == "array":
        return frozenset([("array", documented(schema["items"], schemas))])
    return frozenset(schema.get("enum", [schema["type"]]))


def allows(ours, theirs):
    """A plain string may stand for a choice of strings."""
    arrays = [
        next((one[1] for one in side if isinstance(one, tuple)), None) for side in (ours, theirs)
    ]
    if all(arrays):
        return ("null" in ours) == ("null" in theirs) and allows(*arrays)
    choices = theirs - {"object", *JSON_TYPES.values()}
    return ours == theirs or bool(choices and ours == (theirs - choices) | {"string"})


def test_the_shapes_are_those_of_the_openapi_document(world):
    schemas = world.get("/openapi.json")["components"]["schemas"]
    checked = [one for one in vars(shapes).values() if is_typeddict(one) and one is not shapes.Page]
    assert shapes.Task in checked
    for shape in checked:
        name = shape.__name__
        fields = (schemas.get(f"{name}-Output") or schemas[name])["properties"]
        hints = get_type_hints(shape)
        assert hints.keys() == fields.keys(), name
        for field, annotation in hints.items():
            assert allows(typed(annotation), documented(fields[field], schemas)), (name, field)


def test_the_guides_examples_run(world):
    program = "\n".join(re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    program += "import sys; assert 'pydantic' not in sys.modules"
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=environment(world.folder.root), text=True
    )
    assert re.match(r"succeeded .*\n.* [0-9]+% +/\n", printed)
    assert "['CITY']\nschedule.expr " in printed


def test_lists_are_paged(client):
    drafts = [{"name": f"T{n}", "schedule": MANUAL, "action": reminder()} for n in range(1005)]
    ids = [task["id"] for task in client.create_tasks(drafts)][::-1]
    assert [task["id"] for task in client.tasks()] == ids
    assert [task["id"] for task in client.tasks(1002)] == ids[:1002]
    first = client.page("/tasks", 3)
    assert [task["id"] for task in client.tasks(2, cursor=first["next_cursor"])] == ids[3:5]


def test_problems_are_raised_with_their_field(client, world):
    with pytest.raises(errors.Invalid) as refused:
        client.create_task({"name": "T", "schedule": MANUAL, "action": script("")})
    assert refused.value.field == "action.source"
    assert "action.source" not in refused.value.message
    task = client.update_task(world.add(reminder())["id"], {"name": "Renamed"})
    with pytest.raises(errors.Conflict):
        client.update_task(task["id"], {"name": "Stale", "revision": 1})
    for stray in (f"{task['id']}/resume?", f"{task['id']}?", "..", ""):
        with pytest.raises(errors.NotFound):
            client.delete_task(stray)
    with Client(token="hh_wrong") as stranger, pytest.raises(errors.Unauthorized):
        stranger.me()


@pytest.mark.parametrize("host", ["hourhand.invalid", "localhost.invalid", "127.0.0.1.invalid"])
def test_the_folders_token_is_not_for_other_hosts(client, host):
    with pytest.raises(errors.Unauthorized, match="HOURHAND_TOKEN"):
        Client(f"https://{host}")


def test_loopback_gets_the_folders_token_and_takes_no_proxy(client, world, monkeypatch):
    with WebhookReceiver() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("HOURHAND_URL", world.url.replace("127.0.0.1", "localhost") + "/")
        with Client() as direct:
            assert direct.me()["role"] == "admin"


def test_no_server_is_unavailable():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with (
            Client(f"http://127.0.0.1:{unused.getsockname()[1]}", "token") as client,
            pytest.raises(errors.Unavailable, match="hourhand serve"),
        ):
            client.me()


@pytest.mark.parametrize(("status", "body"), [(502, b""), (200, b"{}"), (200, b"<p>Sign in")])
def test_another_program_is_unavailable_whatever_it_answers(status, body):
    with WebhookReceiver(default=status) as other, Client(other.url, "token") as client:
        other.body = body
        with pytest.raises(errors.Unavailable, match=f"{status}.*not as Hourhand does"):
            client.run_now(1)
