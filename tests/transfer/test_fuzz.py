import copy
import json
import os
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hourhand.errors import Invalid
from hourhand.importers import task_file, yaml_reader, yaml_writer
from hourhand.importers.credentials import Keyring, Quoting, masked
from tests.transfer.helpers import claw, hermes
from tests.transfer.test_task_file import CLEAN

AWKWARD = st.sampled_from([*"\n\t\r #:-|>'\"\\%&*!~\x85\u2028\ufeff\ue000🍵", "...", "---", "null"])
TEXT = st.lists(AWKWARD | st.text(max_size=3), max_size=8).map("".join)
ODD = [
    None,
    True,
    0,
    -1,
    1e308,
    10**30,
    "",
    " ",
    "x",
    "\0",
    "\ud800",
    "9" * 5000,
    [],
    [{}],
    {"a": 1},
]
ODD += ["0001-01-01T00:00:00+09:00", "9999-12-31T23:59:59Z", ["\ud800\0"], 1e-9, float("nan")]
COMMAND = {"kind": "command", "argv": ["a"], "env": {"KEY": "b"}, "cwd": "/", "timeoutSeconds": 1}
TURN = {"message": "a", "model": "a/b", "fallbacks": ["c"], "thinking": "low", "toolsAllow": ["x"]}
SEEDS = {
    "openclaw": [
        claw(schedule={"expr": "0 9 1 * +1", "staggerMs": 9}, payload=COMMAND, agentId="main"),
        claw(schedule={"everyMs": 9e6, "anchorMs": 1}, payload=TURN, failureAlert={"to": "a:b"}),
        claw(schedule={"at": "2031-01-01"}, payload={"text": "a"}, enabled=False),
        claw(schedule={"expr": "0 9 * * *", "tz": "UTC"}, delivery={"channel": "a", "to": "b"}),
        claw(state={"nextRunAtMs": 1}),
    ],
    "hermes": [
        hermes(script="s", workdir="/", skills=["a"], context_from=["1"], deliver="origin"),
        hermes(repeat={"times": 3, "completed": 1}, next_run_at="2027-03-02T09:00:00"),
        hermes(schedule={"kind": "interval", "minutes": 9}, next_run_at="2027-03-02", model="a"),
        hermes(schedule={"kind": "once", "run_at": "2031-01-01"}, monitor_url="http://a.test"),
    ],
}


@settings(max_examples=500)
@given(TEXT, TEXT)
def test_any_text_survives_a_file(first, second):
    entries = [{"action": {"text": text}, "keys": [text], "last": text} for text in (first, second)]
    written = "tasks:\n" + "".join(yaml_writer.dump([entry]) for entry in entries)
    assert yaml_reader.load(written) == {"tasks": entries}


@pytest.mark.parametrize(
    "shape",
    [
        "curl -H 'Authorization: Bearer {}' x",
        "curl -s -u me:{} x",
        "psql postgres://me:{}@db/x",
        "mysqldump -u me -p{} shop",
        "PGPASSWORD={} pg_dump",
        "curl https://hc-ping.com/{}",
        "curl https://discord.com/api/webhooks/1/{}",
        "curl 'https://x.test/?a=1&api_key={}&b'",
        'TOKEN = "{}"',
    ],
)
def test_a_credential_is_hidden_and_the_shell_gets_it_back(shape):
    text, keyring = shape.format("Zq81xw-77pLm"), Keyring(lambda name: None)
    word = Quoting(keyring).word(text)
    assert "Zq81xw" not in word + masked(text)
    shell = ["bash", "-c", f"printf %s {word}"]
    assert subprocess.check_output(shell, env=os.environ | keyring.new, text=True) == text


def garbled(text, rng):
    for __ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        piece = rng.choice([*"\n\t :-[]{}&*%\\'\"#@=,0\0é", "", "&a ", "*a", "<<: ", "~"])
        text = text[:at] + piece + text[at + rng.randint(0, 3) :]
    return text


def spoiled(job, rng):
    holder = job = copy.deepcopy(job)
    while isinstance(holder[name := rng.choice(list(holder))], dict) and rng.random() < 0.9:
        holder = holder[name]
    holder[name] = rng.choice(ODD)
    return job


def test_a_garbled_task_file_is_read_or_refused_by_line():
    rng, refusals = random.Random(1), []
    for __ in range(3000):
        try:
            task_file.read(garbled(CLEAN, rng))
        except Invalid as error:
            refusals.append(error.message)
    assert len(refusals) > 1000
    assert all(message.startswith("Line ") for message in refusals)


@pytest.mark.parametrize("origin", ["openclaw", "hermes", "crontab"])
def test_every_spoiled_job_is_saved_or_reported(world, origin):
    rng = random.Random(2)
    if origin == "crontab":
        lines = ["*/5 1-3 * * mon root a 'b' \\% c%d", "@daily a --token 1234abcd", "# name"]
        text = "\n".join(garbled(rng.choice(lines), rng) for __ in range(2000))
    else:
        seeds = (rng.choice(SEEDS[origin]) | {"id": str(n)} for n in range(2000))
        text = json.dumps([spoiled(job, rng) for job in seeds])
    report = world.post(f"/import/{origin}", {"text": text, "scripts": {"s": "print()"}})
    saved = {item["task_id"] for item in report["items"] if item["verdict"] != "left_out"}
    assert min(len(saved), report["counts"]["left_out"]) > 100
    assert saved == {task["id"] for task in world.items("/tasks")}
    exported = world.http.get("/export").text
    assert world.post("/apply", {"text": exported})["counts"]["unchanged"] == len(saved)
