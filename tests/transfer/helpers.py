import json
import subprocess
from textwrap import dedent

from tests.support.process import COMMAND, environment


def bring(client, origin, content, expect=None, **options):
    text = dedent(content) if isinstance(content, str) else json.dumps({"jobs": content})
    return client.post(f"/import/{origin}", {"text": text, **options}, expect=expect)


def apply(client, text, expect=None, **options):
    return client.post("/apply", {"text": dedent(text).lstrip("\n"), **options}, expect=expect)


def export(client):
    return client.http.get("/export").raise_for_status().text


def by_name(client):
    return {task["name"]: task for task in client.items("/tasks")}


def notes(item):
    return " ".join(item["notes"])


def output_of(world, item):
    run = world.run({"id": item["task_id"]})
    assert run["status"] == "succeeded", run["error"]
    return run["output"]


def claw(id="a", schedule="0 9 * * *", payload=None, **more):
    payload = payload or {"kind": "agentTurn", "message": "Check the tides", "toolsAllow": []}
    job = {"id": id, "name": id, "schedule": schedule, "payload": payload}
    return job | {"delivery": {"mode": "none"}} | more


def hermes(id="a", **more):
    schedule = {"kind": "cron", "expr": "0 9 * * *"}
    return {"id": id, "name": id, "prompt": "Check the tides", "schedule": schedule} | more


def hourhand(world, *arguments, input="", **env):
    connection = {"HOURHAND_URL": world.url, "HOURHAND_TOKEN": world.token}
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(world.folder.token.parent, **connection, **env),
        input=input,
        capture_output=True,
        encoding="utf-8",
    )
