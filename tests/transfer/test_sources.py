import json

import pytest

from hourhand.errors import Invalid
from tests.support import needs
from tests.transfer.helpers import bring, by_name, claw, hermes, notes, output_of


@pytest.mark.parametrize(
    ("origin", "job", "first"),
    [
        ("openclaw", claw(schedule="20 5 9 * * *"), "2027-03-01T09:05:20Z"),
        (
            "hermes",
            hermes(schedule={"kind": "cron", "expr": "5 9 * * * 20"}),
            "2027-03-01T09:05:20Z",
        ),
        ("openclaw", claw(schedule="0 9 2 * +SUN"), "2027-05-02T09:00:00Z"),
        ("openclaw", claw(schedule="0 7 */10 * 3"), "2027-03-03T07:00:00Z"),
        ("crontab", "0 7 */10 * 3 true", "2027-03-31T07:00:00Z"),
        ("openclaw", claw(schedule={"at": "1900000000000"}), "2030-03-17T17:46:40Z"),
    ],
)
def test_each_source_has_its_own_dialect(world, origin, job, first):
    report = bring(world, origin, job if origin == "crontab" else [job])
    assert report["items"][0]["next_run_at"] == first


def test_a_time_without_an_offset_is_utc_in_openclaw_and_local_in_hermes(world):
    time, zone = "2028-01-01T09:00:00", "Asia/Tokyo"
    ours = bring(world, "openclaw", [claw(schedule={"kind": "at", "at": time})], timezone=zone)
    theirs = bring(
        world, "hermes", [hermes(schedule={"kind": "once", "run_at": time})], timezone=zone
    )
    assert ours["items"][0]["next_run_at"] == "2028-01-01T09:00:00Z"
    assert theirs["items"][0]["next_run_at"] == "2028-01-01T00:00:00Z"


def test_an_assumed_zone_that_the_file_contradicts_is_not_used(world):
    jobs = [hermes(next_run_at="2027-03-02T09:00:00+09:00")]
    report = bring(world, "hermes", jobs)
    assert "UTC" in notes(report)
    assert report["items"][0]["verdict"] == "left_out"
    item = bring(world, "hermes", jobs, timezone="Asia/Tokyo")["items"][0]
    assert item["next_run_at"] == "2027-03-02T00:00:00Z"


def test_what_the_install_has_is_used(world, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    world.post("/projects", {"name": "shop", "path": str(folder)})
    world.post("/channels", {"name": "slack", "url": "http://127.0.0.1:9/"})
    job = hermes(provider="anthropic", model="m", workdir=str(folder), deliver="slack:C1, local")
    bring(world, "hermes", [job | {"enabled_toolsets": [], "repeat": {"times": 5, "completed": 2}}])
    task = by_name(world)["a"]
    assert (task["channels"], task["bounds"]["max_runs"]) == (["slack"], 3)
    assert (
        task["action"].items() >= {"model": "anthropic:m", "project": "shop", "tools": []}.items()
    )


@pytest.mark.parametrize(
    ("printed", "calls"),
    [("", 0), ('news\n{"wakeAgent": false}\n\n', 0), ('{"wakeAgent": true}', 1), ("news", 1)],
)
def test_a_hermes_gate_sleeps_when_it_did_there(world, model, printed, calls):
    jobs = [hermes(script="gate.py")]
    assert bring(world, "hermes", jobs)["items"][0]["verdict"] == "left_out"
    bring(world, "hermes", jobs, scripts={"gate.py": f"print({printed!r})"})
    run = world.run(by_name(world)["a"])
    assert (run["reason"] == "gate", len(model.requests)) == (not calls, calls)


def test_a_hermes_script_keeps_its_folder_and_hides_its_key(world, tmp_path):
    source = "API_KEY='k3y-value'\r\necho \"$PWD ${#API_KEY}\"\r\n"
    job = hermes(script="s.sh", no_agent=True, workdir=str(tmp_path))
    item = bring(world, "hermes", [job], scripts={"s.sh": source})["items"][0]
    assert output_of(world, item) == f"{tmp_path} 9\n"
    assert "k3y-value" not in json.dumps(by_name(world))


def test_a_command_keeps_its_arguments_folder_variables_and_input(world, tmp_path):
    (folder := tmp_path / "it's here").mkdir()
    argv = ["sh", "-c", 'printf "%s|" "$PWD" "$A" "$@"; cat', "sh", "$(id) *", "", "a\nb"]
    payload = {"kind": "command", "argv": argv, "cwd": str(folder), "env": {"A": "`x`"}}
    item = bring(world, "openclaw", [claw(payload=payload | {"input": "-n %s"})])["items"][0]
    assert output_of(world, item) == f"{folder}|`x`|$(id) *||a\nb|-n %s"


def test_crontab_lines_run_as_cron_runs_them(world, tmp_path):
    table = rf"""
        HOME={tmp_path}
        GREETING = " two  words $HOME "
        # Say it
        0 9 * * * printf '\%s|' "$GREETING" "$PWD"
        CRON_TZ=Asia/Tokyo
        MAILTO=""
        # 0 0 * * * an old line
        @DAILY	cat%one%50\% off
        @reboot start-things
        nonsense
    """
    said, fed, reboot, nonsense = bring(world, "crontab", table)["items"]
    assert (said["name"], said["verdict"]) == ("Say it", "carried")
    assert output_of(world, said) == f" two  words $HOME |{tmp_path}|"
    assert (output_of(world, fed), fed["next_run_at"]) == ("one\n50% off\n", "2027-03-01T15:00:00Z")
    assert [task["channels"] for task in by_name(world).values()] == [["inbox"], []]
    assert (reboot["verdict"], nonsense["verdict"]) == ("left_out", "left_out")
    assert notes(nonsense).startswith("Line 11:")


def test_a_crontab_job_is_named_by_the_start_of_its_comment(world):
    table = """
        # (Cron version -- $Id: crontab.c,v 2.13 $)
        @daily one
        # ┌─── minute
        # │ │ │ │ │
        @daily two
        # * * * * * user_report.sh
        ########
        # Back up the shop.
        # The warehouse reads it at four.
        ########
        @daily make three
    """
    assert [item["name"] for item in bring(world, "crontab", table)["items"]] == [
        *("one", "two", "Back up the shop.")
    ]


def test_a_sixth_time_field_is_not_run_as_a_command(world):
    table = "0 0 9 * * 1-5 report\n0 0 9 * * * report\n0 9 * * * 7z a backup"
    verdicts = [item["verdict"] for item in bring(world, "crontab", table)["items"]]
    assert verdicts == ["left_out", "left_out", "carried"]


def test_a_switch_is_not_a_credential_whatever_its_name(world):
    (item,) = bring(world, "crontab", "USE_AUTH=true\n@daily echo $USE_AUTH")["items"]
    assert output_of(world, item) == "true\n"


def test_a_system_event_is_heard_even_with_no_delivery(world):
    bring(world, "openclaw", [claw(payload={"kind": "systemEvent", "text": "Tea"})])
    assert by_name(world)["a"]["channels"] == ["inbox"]


@pytest.mark.parametrize(("user", "options"), [("root", {}), ("mira", {"system": True})])
def test_a_user_column_is_not_part_of_the_command(world, user, options):
    item = bring(world, "crontab", f"0 9 * * * {user} echo hi", **options)["items"][0]
    assert (output_of(world, item), f"ran as {user}" in notes(item)) == ("hi\n", True)


@pytest.mark.parametrize(
    ("origin", "text"),
    [
        ("crontab", "# Tidy\nA=b\n0 9 * * mon echo hi\n"),
        ("hermes", json.dumps([hermes()], indent=1)),
        ("openclaw", "// JSON5\n{jobs: [\n {id: 1, schedule: '0 9 * * *', text: 'Hi'},\n]}"),
    ],
)
def test_files_as_people_save_them_read_the_same(world, origin, text):
    clean = bring(world, origin, text, dry_run=True)
    assert clean["items"][0]["next_run_at"]
    saved = "\ufeff" + text.replace("\n", " \t\r\n").replace("schedule", "Schedule")
    assert bring(world, origin, saved, dry_run=True) == clean


@pytest.mark.parametrize(
    ("origin", "text", "status", "cause"),
    [
        ("hermes", '{"jobs": [\n{"id": 1},\n{"id" 2}]}', 422, "Line 3"),
        ("openclaw", "{jobs: [\n{id: 1},\n{id 2}]}", 422, "Line 3"),
        ("openclaw", '{"name": "a package"}', 422, "no list of jobs"),
        ("crontab", '{"jobs": []}', 422, "Line 1"),
        ("openclaw", "[" * 100_000, 422, "nested"),
        ("hermes", json.dumps([{}] * 10_001), 413, "10,000"),
        ("crontab", f"A={'x' * 200_000}\n" + "* * * * * a\n" * 200, 413, "32 MiB"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_refused_whole(world, origin, text, status, cause):
    assert cause in bring(world, origin, text, expect=status)["detail"]
    assert not by_name(world)


def test_an_upload_must_be_text(world):
    actor, transfer = (
        world.service.access.authenticate(world.token, "web"),
        world.service.transfer,
    )
    for content, cause in ((b"SQLite format 3\0", "database"), (b"#\n\xe9", "Line 2")):
        with pytest.raises(Invalid, match=cause):
            transfer.import_upload(actor, "openclaw", content, None, dry_run=False)
    report = transfer.import_upload(actor, "crontab", b"\xef\xbb\xbf@daily true", "", dry_run=False)
    assert report.counts["carried"] == 1


def test_a_members_commands_are_sandboxed_and_theirs_alone(world):
    needs.program("bwrap")
    member, table = world.user("kim"), "API_TOKEN=abcdef\n0 9 * * * echo ${#API_TOKEN}"
    bring(world, "crontab", table)
    item = bring(member, "crontab", table)["items"][0]
    assert member.task({"id": item["task_id"]})["action"]["sandbox"]
    assert output_of(member, item) == "6\n"
    gated = bring(member, "hermes", [hermes(script="s.sh")], scripts={"s.sh": "date"})["items"][0]
    assert all("no network" in notes(one) for one in (item, gated))


def test_the_other_programs_file_is_recognised(world):
    assert "as hermes" in notes(bring(world, "openclaw", [hermes(state="paused")])["items"][0])
    assert "as openclaw" in notes(bring(world, "hermes", [claw()])["items"][0])
