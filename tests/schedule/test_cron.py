import pytest

from hourhand.errors import Invalid
from hourhand.schedule.cron import parse_cron
from hourhand.schedule.describe import describe
from hourhand.schedule.spec import Bounds, Cron
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.zones import load_zone
from tests.schedule.helpers import NOW, at, cases, timetable


def test_published_vectors():
    for case in cases("cron-vectors.jsonl"):
        if not case["next"]:
            with pytest.raises(Invalid, match="never fires"):
                parse_cron(case["cron"])
            continue
        cron, expected = Cron(expr=case["cron"]), [at(time) for time in case["next"]]
        table = Timetable(cron, Bounds(), load_zone(case["tz"]))
        assert table.upcoming(at(case["after"]), len(expected)) == expected, case
        assert describe(cron, Bounds(), case["tz"]).endswith(f"({case['tz']})")


def test_invalid_expressions():
    for case in cases("cron-invalid.jsonl"):
        with pytest.raises(Invalid):
            parse_cron(case["cron"])


@pytest.mark.parametrize(
    ("expr", "advice"),
    [
        ("0 22-2 * * *", "22-23,0-2"),
        ("0 9 * * FRI-MON", "5-7,0-1"),
        ("*/90 * * * *", "every 90m"),
        ("0 9 15W * *", "nearest weekday"),
        ("0 9 LW * *", "nearest weekday"),
        ("0 9 L-2 * *", "L-n"),
        ("0 9 * * * /bin/backup", "no year or command"),
        ("0 9 * * * 2027", "no year or command"),
        ("0 24 * * *", "hour field takes 0 to 23"),
    ],
)
def test_refusals_say_what_to_write(expr, advice):
    with pytest.raises(Invalid, match=advice):
        parse_cron(expr)


@pytest.mark.parametrize(
    ("expr", "same"),
    [
        ("0 9 * * SAT-SUN", "0 9 * * 0,6"),
        ("0 9 * * 7-2", "0 9 * * 0,1,2"),
        ("0 9 * * 0-7", "0 9 * * *"),
        ("0 9-9/2 * * *", "0 9 * * *"),
        ("0 9 ? march friday", "0 9 * 3 5"),
        ("0 9 1-31 * 1", "0 9 * * *"),
        ("\ufeff０　９\t* * FriL\r\n", "0 9 * * 5L"),
        ("0 9, 17 * * *", "0 9,17 * * *"),
        ("@DAILY", "0 0 * * *"),
    ],
)
def test_equivalent_spellings(expr, same):
    times = [timetable(Cron(expr=text)).upcoming(NOW, 20) for text in (expr, same)]
    assert times[0] == times[1]
