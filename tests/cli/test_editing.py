import shlex
from typing import get_args

import pytest
from pydantic import BaseModel

from hourhand.cli.task_flags import TASK
from hourhand.domain.task import TaskSpec
from tests.support.api import agent, daily, reminder, script


def leaves(annotation, path=()):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield from list(leaves(field.annotation, (*path, name))) or [".".join((*path, name))]
    for member in get_args(annotation):
        yield from leaves(member, path)


def test_every_field_of_a_task_has_a_flag():
    reachable = {path for flag in TASK for path in (flag.path, *flag.implies) if path}
    assert reachable | {"name"} == set(leaves(TaskSpec))


def test_add_says_what_was_saved(cli, world):
    done = cli.run(
        *shlex.split("add Brief --weekly mon-fri --time 09:00 --tz asia/tokyo --prompt Summarise")
    )
    for expected in ("Every weekday at 09:00", "Tue 2027-03-02 09:00 JST", "about 22 runs"):
        assert expected in done.stdout
    assert "none: it cannot browse" in done.stdout
    assert "a new chat for each run" in done.stdout
    assert "hourhand model add anthropic --model MODEL" in done.stderr
    assert world.items("/tasks")[0]["timezone"] == "Asia/Tokyo"


def test_an_agent_task_with_everything(cli, world, model):
    source = world.add(script("echo 1"), name="Collect")
    chat = world.post("/chats", {"title": "Journal", "pinned": True})
    line = (
        "add Digest --hourly --hours 3 --minute 15 --prompt Digest --tools web,files --tools memory"
        " --upstream collect --upstream-max-age 2h --after-upstream --chat journal --no-popup"
        " --gate-python print(1) --gate-when changed --active-hours 9-18 --daily-tokens 5,000"
        " --notify none --retries 2 --key digest"
    )
    done = cli.run(*line.split())
    assert "web, files, memory" in done.stdout
    assert "Collect (at most 2h old, starts when one succeeds)" in done.stdout
    assert not done.stderr
    task = cli.json("show", "digest")
    assert task["schedule"] == {"kind": "hourly", "hours": 3, "minute": 15}
    assert (task["action"]["upstream"], task["action"]["chat_id"]) == ([source["id"]], chat["id"])
    assert task["action"]["gate"]["language"] == "python"
    assert (task["notify"], task["channels"], task["budget"]["daily_tokens"]) == (False, [], 5000)
    assert "print(1)" in cli("show", "digest")
    assert "key is in use" in cli(*line.split())

    task = cli.json(
        "edit", "digest", "--clear", "gate-python,active-hours,retries", "--clear", "chat"
    )
    assert (task["action"]["gate"], task["action"]["chat_id"]) == (None, None)
    assert (task["bounds"]["active_hours"], task["retries"]) == (None, 0)
    assert task["action"]["tools"] == ["web", "files", "memory"]


def test_the_zone_is_the_preference_or_else_this_machines(cli, world):
    add = ("add", "Tea", "--time", "9am", "--remind", "Tea")
    assert cli.json(*add, TZ="Asia/Tokyo")["timezone"] == "UTC"
    world.patch("/me/preferences", {"timezone": None})
    assert cli.json(*add, TZ="Asia/Tokyo")["timezone"] == "Asia/Tokyo"


def test_files_read_the_same_however_they_were_saved(cli, tmp_path):
    file = tmp_path / "note.txt"
    file.write_bytes("\ufeff家賃\r\nis due\r\n".encode())
    add = ("add", "Note", "--manual", "--remind")
    assert cli.json(*add, f"@{file}")["action"]["text"] == "家賃\nis due\n"
    assert cli.json(*add, "@-", input=b"piped")["action"]["text"] == "piped"
    assert cli.json(*add, "@@all hands")["action"]["text"] == "@all hands"
    file.write_bytes("家賃".encode("shift_jis"))
    assert "not UTF-8" in cli.refusal(*add, f"@{file}")
    assert "1 MiB" in cli.refusal(*add, "@-", input=b"x" * 2**21)


def test_edit_keeps_what_it_omits(cli, world):
    before = world.add(reminder(), daily("09:00", "17:00"), name="Tea", timeout="1m")
    assert cli.json("edit", "Tea", "--name", "Chai")["next_run_at"] == before["next_run_at"]
    task = cli.json("edit", "Chai", "--weekly", "sat")
    assert task["schedule"] == {"kind": "weekly", "days": ["sat"], "times": ["09:00", "17:00"]}
    task = cli.json("edit", "Chai", "--time", "10:00")
    assert (task["schedule"]["days"], task["timeout"]) == (["sat"], "1m")
    cli("edit", "Chai", "--hours", "6", "--minute", "5")
    schedule = cli.json("edit", "Chai", "--hourly")["schedule"]
    assert schedule == {"kind": "hourly", "hours": 1, "minute": 5}


def test_a_script_file_without_its_at_sign_is_refused(cli, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "check.sh").write_text("true")
    assert "write @check.sh" in cli.refusal("add", "X", "--manual", "--bash", "check.sh")
    cli("add", "X", "--manual", "--bash", str(tmp_path / "check.sh"))


def test_refusals_name_the_flag_and_change_nothing(cli, world):
    saved = world.add(agent(), name="Brief")
    cases = {
        "add X --remind x": "Say when",
        "add X --at 5m": "Say what to do",
        "add X --at 5m --every 5m --remind x": "--at and --every cannot be used together",
        "add X --at 5m --remind x --tools web": "--remind and --tools cannot be used together",
        "add X --at 5m --prompt x --daily-cost nan": "--daily-cost: ",
        "add X --hours two --remind x": "--hours: This must be a number",
        "add X --every 5 --remind x": "--every: 5 has no unit",
        "add X --monthly 32 --time 9:00 --remind x": "--monthly: ",
        "add X --at 5m --prompt x --tools web,wbe": "--tools: Choose one of",
        "add X --at 5m --remind x --notify phone": "--notify: There is no channel named phone",
        "add X --at 5m --bash @missing.sh": "--bash: Cannot read missing.sh",
        "add X --every 1m --prompt x": "--every: Policy allows",
        "add X --at 5m --prompt x --upstream Nope": "--upstream: There is no task named Nope",
        "add '' --at 5m --remind x": "NAME: This cannot be empty",
        "edit Brief --bash true": "--bash: A task's kind cannot change",
        "edit Brief --timeout 1m --clear timeout": "cannot be used together",
        "edit Brief --notify ''": "write none",
        "edit Brief": "Nothing to change",
        "edit Brif --manual": "hourhand list",
    }
    for line, expected in cases.items():
        assert expected in cli.refusal(*shlex.split(line)), line
    assert world.items("/tasks") == [saved]


def test_a_draft_is_saved_only_if_its_test_works(cli, world):
    add = ("add", "Check", "--every", "1h", "--test", "--bash")
    assert "no disk" in cli.refusal(*add, "echo no disk >&2; exit 3")
    assert world.items("/tasks") == []
    assert cli(*add, "echo fine").startswith("fine\nAdded Check")
    assert cli("test", "Check", "--bash", "echo other") == "other\n"
    assert cli("test", "--python", "print(6 * 7)") == "42\n"
    assert world.items("/tasks")[0]["action"]["source"] == "echo fine"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--cron '0 9 13 * 5' --tz Europe/Berlin", "Both day fields are set"),
        ("--daily --time 09:00", "Every day at 09:00 (Asia/Tokyo)"),
    ],
)
def test_preview_needs_no_server(offline, flags, expected):
    assert expected in offline("preview", *shlex.split(flags), TZ="Asia/Tokyo")


def test_preview_has_the_rest_shape(cli, world):
    local = cli.json("preview", "--at", "2090-01-01 10:00")
    schedule = {"kind": "at", "at": "2090-01-01 10:00"}
    assert local == world.post("/schedules/preview", {"schedule": schedule})
