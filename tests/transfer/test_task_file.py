import jsonschema
import pytest
import yaml

from hourhand.errors import Invalid
from hourhand.importers import task_file
from tests.support.api import agent, daily, script
from tests.transfer.helpers import apply, export

CLEAN = """\
tasks:
  - name: no
    key: 1e3
    notify: off
    channels: inbox
    schedule:
      kind: daily
      times: [09:30, 17:30]
    action:
      kind: agent
      thinking: off
      max_tokens: 1e3
      prompt: |
        on
        two
"""
LAUGHS = "x-0: &a0 [a, a]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def specs(text):
    return [entry.spec for entry in task_file.read(text)]


def test_a_value_means_what_its_field_needs():
    [spec] = specs(CLEAN)
    assert (spec.name, spec.key, spec.notify, spec.channels) == ("no", "1e3", False, ("inbox",))
    assert spec.schedule.times == ("09:30", "17:30")
    action = spec.action
    assert (action.thinking, action.max_tokens, action.prompt) == ("off", 1000, "on\ntwo\n")


def test_a_list_of_names_needs_no_brackets():
    [spec] = specs(CLEAN.replace("thinking: off", "tools: Files, web"))
    assert spec.action.tools == ("files", "web")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("name: no", "name: no # a remark").replace("key: 1e3", "key: 1e3 #another"),
        CLEAN.replace("kind: daily", "Kind:\tDAILY \t").replace("tasks:", "---\n\nTasks:  "),
        "x-usual: &usual {notify: off, name: other}\n" + CLEAN.replace("notify: off", "<<: *usual"),
    ],
)
def test_files_as_people_write_them_read_the_same(saved):
    assert specs(saved) == specs(CLEAN)


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        (CLEAN.replace("notify", "notfy"), "Line 4: notfy: There is no such field"),
        (CLEAN.replace("thinking", "thinkng"), "Line 11: action.thinkng"),
        (CLEAN.replace("notify", "Name"), "Line 4: name is given twice, first on line 2"),
        (CLEAN.replace("17:30", "27:30"), "Line 8: schedule.times"),
        (CLEAN.replace("thinking: off", "chat_id: 3"), "Line 11: action.chat_id"),
        (CLEAN.replace("key: 1e3", "key: 'open"), "Line 3: This is not valid YAML"),
        (CLEAN.replace("inbox", "in\0box"), "Line 5: This is not valid YAML"),
        (CLEAN.replace("inbox", "!!python/name:os.system"), "Line 5: Tags"),
        (CLEAN + CLEAN.removeprefix("tasks:\n"), "Line 17: key: The task on line 2"),
        (f"{CLEAN}---\n{CLEAN}", "Line 16: A second document"),
        ("tasks:\n- schedule: {kind: cron, expr: 0 9 * * 1,3}", "Line 2: 3 has no value"),
        ("\ufeff# お茶 🍵\r\ntasks:\r\n- name: 茶 #12\r\n", "Line 3: The # would start"),
        ("tasks:\n- schedule:\n    expr: */5 * * * *", "Line 3: .* put quotes around"),
        ("tasks:\n", "Line 1: tasks"),
        ("[" * 1_000_000, "nest"),
        ("[" * 20 + "]" * 20, "12 levels"),
        (LAUGHS, "aliases"),
        ("tasks:\n" + "- a\n" * 10_001, "10,000"),
    ],
    ids=range(18),
)
def test_a_fault_names_its_line(text, refusal):
    with pytest.raises(Invalid, match=refusal):
        task_file.read(text)


def test_what_the_install_refuses_names_its_line_too(world):
    problem = apply(world, CLEAN.replace("inbox", "phone"), expect=422)
    assert problem["detail"].startswith("Line 5: channels: There is no channel named phone")


def test_an_export_fits_the_schema_as_other_readers_load_it(world):
    source = world.add(script("true"), daily("17:30"), name="1e3")
    world.add(agent(upstream=[source["id"]], thinking="off"), paused=True)
    schema, document = world.get("/export/schema"), yaml.safe_load(export(world))
    jsonschema.validate(document, schema)
    document["tasks"][1]["action"]["chat_id"] = "1"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, schema)
