import subprocess
import sys
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter, ValidationError

from hourhand.errors import Invalid
from hourhand.schedule import zones
from hourhand.schedule.spec import Bounds
from tests.schedule.helpers import SCHEDULE, schedule


@pytest.mark.parametrize(
    ("kind", "given", "kept"),
    [
        ("at", {"at": "2027-10-30T10:00:00.5+09:00"}, {"at": "2027-10-30T01:00:00.500000Z"}),
        ("at", {"at": "300"}, {"at": "300"}),
        ("every", {"every": "24 hours"}, {"every": "24h", "anchor": None}),
        ("every", {"every": "1 day"}, {"every": "1d", "anchor": None}),
        ("every", {"every": "90m"}, {"every": "90m", "anchor": None}),
        ("hourly", {}, {"hours": 1, "minute": 0}),
        ("daily", {"times": ["5:30 PM", "9am", "9:00"]}, {"times": ["09:00", "17:30"]}),
        (
            "weekly",
            {"days": ["Sat - Monday", "mon"], "times": "9:05"},
            {"days": ["mon", "sat", "sun"], "times": ["09:05"]},
        ),
        (
            "monthly",
            {"days": ["Last", "15th", 1], "times": ["noon"]},
            {"days": [1, 15, "last"], "times": ["12:00"]},
        ),
        ("cron", {"expr": " 0  9 * * MON "}, {"expr": "0 9 * * MON"}),
    ],
)
def test_canonical_json(kind, given, kept):
    value = schedule(kind, **given)
    assert value.model_dump(mode="json") == {"kind": kind, **kept}
    assert {SCHEDULE.validate_json(value.model_dump_json())} == {value}


@pytest.mark.parametrize(
    ("kind", "fields", "field"),
    [
        ("at", {"at": "2027-02-30T10:00:00Z"}, "at"),
        ("at", {"at": "0001-01-01T00:00:00+09:00"}, "at"),
        ("at", {"at": None}, "at"),
        ("every", {"every": 60}, "every"),
        ("every", {"every": "500ms"}, "every"),
        ("hourly", {"hours": 5}, "hours"),
        ("daily", {"times": []}, "times"),
        ("daily", {"times": [1020]}, "times"),
        ("daily", {"times": ["24:00"]}, "times"),
        ("daily", {"times": "5"}, "times"),
        ("daily", {"times": "17 15"}, "times"),
        ("weekly", {"days": "t", "times": "9am"}, "days"),
        ("monthly", {"days": "last friday", "times": "9am"}, "days"),
        ("monthly", {"days": "last 3 days", "times": "9am"}, "days"),
        ("monthly", {"days": "2nd last day", "times": "9am"}, "days"),
        ("monthly", {"days": "twenty first", "times": "9am"}, "days"),
        ("daily", {"times": ["09:00"] * 101}, "times"),
        ("weekly", {"days": [1], "times": "9am"}, "days"),
        ("monthly", {"days": [32], "times": "9am"}, "days"),
        ("manual", {"times": "9am"}, "times"),
    ],
)
def test_refusals_name_one_field(kind, fields, field):
    with pytest.raises(ValidationError) as refusal:
        schedule(kind, **fields)
    assert [error["loc"] for error in refusal.value.errors()] == [(kind, field)]


@pytest.mark.parametrize(
    ("kind", "field", "kept", "spellings"),
    [
        ("daily", "times", ("09:00", "17:30"), ["9am and 5:30pm", "9:00 17:30", "0900;17.30"]),
        ("daily", "times", ("09:00", "17:30"), ["9h, 17h30", "九点、下午五点半"]),
        ("weekly", "days", ("mon", "wed", "fri"), ["Mo,We,Fr", "on mondays, weds & F", "月水金"]),
        ("weekly", "days", ("mon", "wed", "fri"), ["mon/wed/fri", "每周一三五", "月・水・金"]),
        ("weekly", "days", ("sat", "sun"), ["sat thru sun", "all weekends", "周六到日", "土日"]),
        ("monthly", "days", (1, "last"), ["the first and last day", "1日と月末", "一号和最后一天"]),
        ("every", "every", "1h", ["hour", "hourly", "every hour", "an hour", "每小时", "PT1H"]),
        ("every", "every", "30m", ["half an hour", "thirty minutes", "30分ごと", "每半小时"]),
    ],
)
def test_other_spellings(kind, field, kept, spellings):
    others = {"times": "9am"} if field == "days" else {}
    for text in spellings:
        assert getattr(schedule(kind, **{field: text}, **others), field) == kept, text


@pytest.mark.parametrize(
    ("kept", "spellings"),
    [
        ("09:00-17:00", ["9-5pm", "from 9am until 5pm", "0900-1700", "9時から17時まで"]),
        ("13:00-17:00", ["1-5pm", "13-17:00"]),
        ("22:00-06:00", ["22-6", "10-6am", "22:00-6:00"]),
        ("09:00-05:00", ["09:00-05:00", "9am-5am"]),
    ],
)
def test_active_hours(kept, spellings):
    assert [Bounds(active_hours=text).active_hours for text in spellings] == [kept] * len(spellings)


def test_bounds():
    bounds = Bounds(active_hours="10pm to 6am", working_days="uk", jitter="90s")
    assert bounds.model_dump(mode="json", exclude_none=True) == {
        "active_hours": "22:00-06:00",
        "working_days": "GB",
        "jitter": "1m30s",
    }
    for hours in ["9-5", "9:00-5:00", "9am-5:30", "1pm-5", "09:00-09:00", "09:00"]:
        with pytest.raises(ValidationError):
            Bounds(active_hours=hours)


def test_zone_names():
    names = TypeAdapter(zones.ZoneName)
    assert names.validate_python("america/new york") == "America/New_York"
    assert names.validate_python("Local") == "local"
    with pytest.raises(Invalid, match="Did you mean Asia/Tokyo") as refusal:
        zones.load_zone("Tokio")
    assert refusal.value.field == "timezone"
    with pytest.raises(Invalid):
        zones.load_zone("../../etc/passwd")
    for name, advice in {"EST": "America/New_York", "UTC+9": "Use a name such as"}.items():
        with pytest.raises(Invalid, match=advice):
            zones.load_zone(name)


def test_local_follows_the_machine(monkeypatch):
    for minute, name in enumerate(["Asia/Tokyo", "Europe/Berlin"]):
        monkeypatch.setenv("TZ", name)
        monkeypatch.setattr(zones, "time", SimpleNamespace(time=lambda m=minute: 60 * m))
        assert zones.load_zone("local").key == zones.machine_zone_name() == name


def test_calendars_are_not_imported_until_needed():
    code = "import sys, hourhand.schedule.preview; print({'holidays', 'babel'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
