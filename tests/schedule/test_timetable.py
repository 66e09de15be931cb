from datetime import timedelta

import pytest

from hourhand.errors import Invalid
from hourhand.schedule.duration import parse_duration
from hourhand.schedule.resolve import resolve
from hourhand.schedule.spec import At, Bounds, Cron, Daily, Every, Hourly, Manual, Monthly, Weekly
from hourhand.schedule.zones import load_zone
from tests.schedule.helpers import NOW, at, timetable

TOKYO = load_zone("Asia/Tokyo")
NINE = Daily(times="09:00")


def days(table, after, count):
    return [f"{time:%m-%d}" for time in table.upcoming(at(after), count)]


def test_monthly_falls_on_the_last_day_once():
    table = timetable(Monthly(days=[30, 31], times="9am"))
    assert days(table, "2028-02-01", 4) == ["02-29", "03-30", "03-31", "04-30"]


def test_an_anchor_in_a_repeated_hour_is_the_first_occurrence():
    anchor = at("2027-11-07T01:30-05:00")
    table = timetable(Every(every="1d", anchor=anchor), "America/New_York")
    assert table.upcoming(NOW, 2) == [anchor, anchor + timedelta(1)]


def test_working_days():
    japan, china = (timetable(NINE, working_days=country) for country in ("JP", "CN"))
    assert days(japan, "2027-03-19", 2) == ["03-19", "03-23"]  # The 22nd is a substitute holiday.
    assert days(china, "2026-10-09", 3) == ["10-09", "10-10", "10-12"]  # A make-up Saturday.


@pytest.mark.parametrize("of", [Every(every="1s"), Cron(expr="* * * * * *")])
def test_a_year_of_seconds_is_counted(of):
    table, second = timetable(of, "Europe/Berlin"), timedelta(seconds=1)
    until = NOW + timedelta(365)
    assert table.span(NOW + second, until) == (365 * 86400, until, until - second)


def test_jitter_is_a_stable_delay_that_loses_nothing():
    bounds = {"active_hours": "09:00-09:01", "end": "2027-03-14 09:00"}
    exact = timetable(NINE, **bounds).upcoming(NOW, 9)
    delays = set()
    for seed in range(50):
        table = timetable(NINE, seed=seed, jitter="10m", **bounds)
        times = table.upcoming(NOW, 9)
        (delay,) = {late - due for late, due in zip(times, exact, strict=True)}
        assert timedelta(0) <= delay < timedelta(minutes=10)
        assert table.span(times[0], times[-1]) == (5, times[-1], times[-2])
        assert table.why_not(times[1]) is None
        assert not delay or "Jitter" in table.why_not(exact[1])
        delays.add(delay)
    assert len(delays) > 40


@pytest.mark.parametrize(
    ("of", "bounds", "gap", "catches_up"),
    [
        (At(at="5m"), {}, None, True),
        (Manual(), {}, None, False),
        (NINE, {}, "1d", True),
        (Daily(times="00:10,23:50"), {}, "20m", True),
        (Weekly(days="mon,sat", times="9am"), {}, "2d", True),
        (Monthly(days=1, times="9am"), {}, "28d", True),
        (Hourly(hours=12), {}, "12h", False),
        (Every(every="12h"), {}, "12h", False),
        (Every(every="13h"), {}, "13h", True),
        (Every(every="1h"), {"active_hours": "09:00-10:00"}, "1d", True),
        (Cron(expr="*/7 * * * *"), {}, "4m", False),
        (Cron(expr="0 9,17 * * *"), {}, "8h", False),
        (Cron(expr="0 9,17 * * *"), {"active_hours": "8-12", "active_days": "mon"}, "7d", True),
        (Cron(expr="0 9 28,29 2 *"), {}, "1d", True),
    ],
)
def test_shortest_gap_and_catch_up(of, bounds, gap, catches_up):
    table = timetable(of, "America/New_York", **bounds)
    assert table.shortest_gap(NOW) == (gap and parse_duration(gap))
    assert table.catches_up_by_default(NOW) is catches_up


def test_runs_per_month():
    assert timetable(NINE).per_month(NOW) == pytest.approx(365 / 12)
    assert timetable(NINE, end="2027-03-14").per_month(NOW) == 5
    assert timetable(Manual()).per_month(NOW) == 0


@pytest.mark.parametrize(
    ("time", "reason"),
    [
        ("2027-03-11 09:00", "before the start, 2027-03-15 00:00"),
        ("2027-04-01 09:00", "after the end"),
        ("2027-03-16 18:00", "outside the active hours"),
        ("2027-03-17 09:00", "active days"),
        ("2027-03-22 09:00", "holiday in JP: Substitute Holiday"),
        ("2027-03-27 09:00", "not a working day"),
        ("2027-03-16 09:30", "not on the schedule"),
    ],
)
def test_why_not(time, reason):
    bounds = {"start": "2027-03-15", "end": "2027-03-31", "active_hours": "9-18"}
    table = timetable(Hourly(), "Asia/Tokyo", active_days="thu-tue", working_days="JP", **bounds)
    assert reason in table.why_not(at(time, "Asia/Tokyo"))


def test_saving_again_keeps_the_anchor():
    saved = resolve(Every(every="90m"), Bounds(), TOKYO, NOW)
    assert saved[0].anchor == NOW + timedelta(minutes=90)
    later = NOW + timedelta(hours=5)
    assert resolve(Every(every="1.5h"), Bounds(), TOKYO, later, saved)[0].anchor == saved[0].anchor
    assert resolve(Every(every="1h"), Bounds(), TOKYO, later, saved)[0].anchor > later


def test_an_interval_counts_from_a_start_that_is_to_come():
    table = timetable(Every(every="2w"), start="monday 9am")
    assert table.upcoming(NOW, 2) == [at("2027-03-15 09:00"), at("2027-03-29 09:00")]


def test_an_unchanged_schedule_may_be_past():
    once = At(at="2027-03-11 09:00")
    saved = resolve(once, Bounds(), TOKYO, NOW)
    assert resolve(once, Bounds(), TOKYO, NOW + timedelta(9), saved) == saved


def test_a_date_alone_is_the_whole_day():
    table = timetable(Hourly(), "Asia/Tokyo", start="friday", end="2027-03-12")
    times = table.upcoming(NOW, 99)
    assert (len(times), times[0]) == (24, at("2027-03-12 00:00", "Asia/Tokyo"))


@pytest.mark.parametrize(
    ("of", "bounds", "field"),
    [
        (At(at="2026-01-01T00:00:00Z"), {}, "schedule.at"),
        (At(at="soon"), {}, "schedule.at"),
        (At(at="5m"), {"start": "tomorrow"}, "bounds.start"),
        (Every(every="1h", anchor="soon"), {}, "schedule.anchor"),
        (NINE, {"end": "yesterday"}, "bounds.end"),
        (NINE, {"end": "1h"}, "bounds.end"),
        (NINE, {"start": "2027-05-02", "end": "2027-05-01"}, "bounds.end"),
        (NINE, {"active_hours": "10-18"}, "bounds.active_hours"),
        (Every(every="24h"), {"active_hours": "1-2"}, "bounds.active_hours"),
        (Weekly(days="sun", times="9am"), {"active_days": "weekdays"}, "bounds.active_days"),
        (Cron(expr="@yearly"), {"working_days": "JP"}, "bounds.working_days"),
        (Every(every="1s"), {"active_days": "sun", "working_days": "JP"}, "bounds.working_days"),
        (NINE, {"working_days": "ZZ"}, "bounds.working_days"),
        (Hourly(), {"jitter": "1h"}, "bounds.jitter"),
    ],
)
def test_refusals_name_the_field(of, bounds, field):
    with pytest.raises(Invalid) as refusal:
        resolve(of, Bounds(**bounds), TOKYO, NOW)
    assert refusal.value.field == field


def test_a_cron_that_lives_in_the_skipped_hour_never_fires():
    with pytest.raises(Invalid, match="never fires"):
        timetable(Cron(expr="*/5 2 * 3 0#2"), "America/New_York")


def test_a_rare_combination_is_found():
    table = timetable(Cron(expr="0 9 29 2 *"), active_days="mon")
    assert table.next_after(NOW) == at("2044-02-29 09:00")


def test_the_ends_of_time():
    table = timetable(NINE, "Pacific/Kiritimati", active_days="mon", jitter="1h")
    assert table.next_after(at("9999-12-31 23:59")) is None
    assert table.next_after(at("0001-01-01")).year == 2
    assert "too far" in table.why_not(at("0001-01-01"))
