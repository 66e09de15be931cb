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
        ("daily", {"times": [570]}, "times"),
        ("daily", {"times": ["24:00"]}, "times"),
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


def test_bounds():
    bounds = Bounds(active_hours="10pm to 6am", working_days="uk", jitter="90s")
    assert bounds.model_dump(mode="json", exclude_none=True) == {
        "active_hours": "22:00-06:00",
        "working_days": "GB",
        "jitter": "1m30s",
    }
    for hours in ["9-5", "9-5pm", "09:00-09:00", "09:00"]:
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


def test_local_follows_the_machine(monkeypatch):
    for minute, name in enumerate(["Asia/Tokyo", "Europe/Berlin"]):
        monkeypatch.setenv("TZ", name)
        monkeypatch.setattr(zones, "time", SimpleNamespace(time=lambda m=minute: 60 * m))
        assert zones.load_zone("local").key == zones.machine_zone_name() == name


def test_calendars_are_not_imported_until_needed():
    code = "import sys, hourhand.schedule.preview; print({'holidays', 'babel'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
