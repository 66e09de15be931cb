"""What a scheduled run can and cannot do with its tools."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import needs
from tests.support.api import MANUAL, agent, daily, reminder
from tests.support.conversation import PULL_REQUESTS
from tests.support.model import call, calls
from tests.support.process import COMMAND

POST_A_TASK = """
import json, pathlib, sys, urllib.request
url, token, task = sys.argv[1], pathlib.Path(sys.argv[2]), sys.argv[3].encode()
headers = {"Content-Type": "application/json"}
if token.exists():
    headers["Authorization"] = "Bearer " + token.read_text().strip()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
direct.open(urllib.request.Request(url + "/api/v1/tasks", task, headers))
"""


def test_a_run_has_no_tools_by_default_and_none_for_scheduling(world, model):
    model.script(call("schedule_create", **PULL_REQUESTS), "I could not.")
    chat = world.post("/chats", {"pinned": True, "tools": ["files"]})
    run = world.run(world.add(agent(chat_id=chat["id"])))
    assert model.requests[0].tools == []
    assert (run["status"], run["reason"]) == ("failed", "tool_refused")
    assert "schedule_create" in run["warnings"][0]
    assert len(world.items("/tasks")) == 1
    assert world.items("/asks") == []


@pytest.mark.parametrize(("tool", "over_rest"), [("shell", "refused"), ("host", "401")])
def test_a_runs_commands_cannot_create_a_task(world, model, tmp_path, tool, over_rest):
    needs.program("bwrap")
    # With the CLI's source in the project, the sandbox can load it.
    project = tmp_path / "project"
    changing = shutil.ignore_patterns("__pycache__")
    shutil.copytree(needs.ROOT / "src/hourhand", project / "hourhand", ignore=changing)
    world.post("/projects", {"name": "cli", "path": str(project)})
    task = json.dumps({"name": "By REST", "schedule": MANUAL, "action": reminder()})
    rest = shlex.join([sys.executable, "-c", POST_A_TASK, world.url, str(world.folder.token), task])
    variables = [f"HOURHAND_HOME={world.folder.root}", f"HOURHAND_URL={world.url}"]
    add = ["add", "By CLI", "--at", "1h", "--remind", "Hello"]
    cli = shlex.join(["env", *variables, *COMMAND, *add])

    model.script(calls((tool, {"command": rest}), (tool, {"command": cli})), "Neither worked.")
    world.run(world.add(agent(tools=[tool], project="cli")))
    by_rest, by_cli = model.requests[-1].tool_results
    assert over_rest in by_rest
    assert "There is no token" in by_cli
    assert len(world.items("/tasks")) == 1

    for command in (rest, cli):
        subprocess.run(command, shell=True, check=True, capture_output=True)
    assert [one["name"] for one in world.items("/tasks")] == ["Task", "By REST", "By CLI"]


def test_a_nightly_job_edits_a_project_tests_it_and_pushes(world, model, tmp_path):
    def git(*arguments):
        command = [needs.program("git"), *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    remote, project = tmp_path / "remote.git", tmp_path / "project"
    git("init", "--bare", remote)
    git("clone", remote, project)
    git("-C", project, "config", "user.name", "Test")
    git("-C", project, "config", "user.email", "test@example.com")
    (project / "sums.py").write_text("def add(a, b):\n    return a - b\n")
    (project / "check.py").write_text("import sums\nassert sums.add(1, 2) == 3\n")
    world.post("/projects", {"name": "sums", "path": str(project)})
    ship = f"{sys.executable} -B check.py && git add . && git commit -m Fix && git push origin HEAD"
    fixed = "def add(a, b):\n    return a + b\n"
    model.script(
        call("host", command=ship),
        call("write_file", path="sums.py", text=fixed),
        call("host", command=ship),
        "Fixed and pushed.",
    )
    action = agent("Make the tests pass", project="sums", tools=["files", "host"])
    task = world.add(action, daily("02:00"))
    world.advance("1d")
    assert [run["status"] for run in world.runs(task)] == ["succeeded"]
    assert "AssertionError" in model.requests[-1].tool_results[0]
    assert git("-C", remote, "show", "HEAD:sums.py") == fixed


def test_files_stay_within_the_project(world, model, tmp_path):
    project, outside = tmp_path / "project", tmp_path / "outside.txt"
    project.mkdir()
    outside.write_text("private words")
    (project / "link").symlink_to(outside)
    world.post("/projects", {"name": "site", "path": str(project)})
    paths = ["../outside.txt", str(outside), "link"]
    model.script(calls(*(("read_file", {"path": path}) for path in paths)), "I could not.")
    run = world.run(world.add(agent(project="site", tools=["files"])))
    assert len(model.requests[-1].tool_results) == 3
    assert "private words" not in model.requests[-1].text
    assert run["reason"] == "tool_refused"


def test_a_secret_reaches_commands_and_is_masked_everywhere(world, model):
    needs.program("bwrap")
    value = "s3cret-value-0123"
    world.post("/secrets", {"name": "API_KEY", "value": value})
    world.post("/secrets", {"name": "OTHER", "value": "not-for-this-task"})
    model.script(call("shell", command='echo "$API_KEY ${#API_KEY} [$OTHER]"'), f"It is {value}.")
    run = world.run(world.add(agent(tools=["shell"], secrets=["API_KEY"]), channels=["inbox"]))
    messages = world.items(f"/chats/{run['chat_id']}/messages")
    assert f" {len(value)} []" in messages[1]["text"]
    assert run["output"].startswith("It is ")
    assert value not in json.dumps([run, messages, world.inbox()])
    assert value not in str(world.sql("SELECT context FROM chats"))
    assert value not in model.requests[-1].text


def test_policy_limits_tools_when_saving_and_when_running(world, model):
    ann = world.user("ann")
    ann.add(agent(tools=["host"]), expect=403)
    task = ann.add(agent(tools=["web"]))
    world.patch("/policy", {"tools": ["files"]})
    ann.add(agent(tools=["web"]), expect=403)
    run = ann.run(task)
    assert (run["status"], run["reason"]) == ("failed", "setup")
    assert "web" in run["error"]
    assert model.requests == []


def test_web_reaches_a_private_address_only_if_policy_allows(world, model):
    task = world.add(agent(tools=["web"]))
    for allowed in (False, True):
        world.patch("/policy", {"web_private_addresses": allowed})
        model.script(call("web_fetch", url=f"{world.url}/healthz"), "Done.")
        run = world.run(task)
        step = world.items(f"/chats/{run['chat_id']}/messages")[1]
        assert (step["tool"], step["failed"]) == ("web_fetch", not allowed), step


def test_a_skill_is_named_first_and_loaded_on_demand(world, model):
    folder = world.folder.skills / "haiku"
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: haiku\ndescription: Write haiku.\n---\nUse 5-7-5.")
    world.add(agent(skills=["sonnet"]), expect=422)
    model.script(call("load_skill", name="haiku"), "Done.")
    assert world.run(world.add(agent(skills=["haiku"])))["status"] == "succeeded"
    first = json.dumps(model.requests[0].body)
    assert "Write haiku." in first
    assert "5-7-5" not in first
    assert "Use 5-7-5." in model.requests[1].tool_results[0]
