import pytest

from hourhand.i18n import speaking
from hourhand.schedule.describe import describe
from hourhand.schedule.preview import preview
from hourhand.schedule.spec import At, Bounds, Cron, Daily, Every, Hourly, Manual, Monthly, Weekly
from tests.schedule.helpers import NOW, at


@pytest.mark.parametrize(
    ("of", "sentence"),
    [
        (At(at="tomorrow 9am"), "Once at 2027-03-11 09:00"),
        (Every(every="2w"), "Every 2 weeks on Wednesday at 14:20"),
        (Hourly(hours=3, minute=15), "Every 3 hours at :15"),
        (Daily(times="9am,5:30pm"), "Every day at 09:00 and 17:30"),
        (Weekly(days="mon-fri", times="9am"), "Every weekday at 09:00"),
        (Monthly(days="2,last", times="9am"), "On the 2nd and last day of every month at 09:00"),
        (Cron(expr="0 9 * * 1-5"), "Every weekday at 09:00"),
        (
            Cron(expr="*/15 9-17 * * 1-5"),
            "Every 15 minutes from 09:00 to 17:45 on Monday to Friday",
        ),
        (Cron(expr="*/25 * * * *"), "Every hour at :00, :25 and :50"),
        (Cron(expr="0 9 13 * 5"), "At 09:00 on the 13th or any Friday of every month"),
        (Cron(expr="0 17 * 3,9 5L"), "At 17:00 on the last Friday of March and September"),
    ],
)
def test_sentences(of, sentence):
    assert preview(of, Bounds(), "asia/tokyo", NOW).description == f"{sentence} (Asia/Tokyo)"


def test_the_zone_is_named_only_where_it_matters():
    assert describe(Every(every="24h"), Bounds(), "UTC") == "Every 24 hours"
    assert describe(Manual(), Bounds(), "UTC") == "Only when asked"
    assert describe(Every(every="1m"), Bounds(active_hours="9-18", max_runs=3), "local") == (
        "Every minute, between 09:00 and 18:00, for 3 runs (local time)"
    )


def test_each_language_has_its_own_weekdays():
    monday = Weekly(days="mon", times="9am")
    for language, name in [("en", "Monday"), ("ja", "月曜日"), ("zh-TW", "星期一")]:
        with speaking(language):
            assert name in describe(monday, Bounds(), "UTC")


def test_max_runs_limits_the_times():
    shown = preview(Daily(times="9am"), Bounds(max_runs=2), "UTC", NOW)
    assert shown.next == [at("2027-03-10 09:00"), at("2027-03-11 09:00")]
    assert (shown.runs_per_month, shown.notes) == (2, [])


@pytest.mark.parametrize(
    ("of", "zone", "bounds", "notes"),
    [
        (Daily(times="02:30"), "America/New_York", {}, ["runs once at 03:00"]),
        (Daily(times="01:30"), "America/New_York", {}, ["stay the same", "only the first time"]),
        (Daily(times="09:00"), "Europe/Berlin", {}, []),
        (Hourly(), "Europe/Berlin", {}, []),
        (Hourly(hours=2), "Europe/Berlin", {}, ["do not run", "both passes"]),
        (Every(every="24h"), "America/New_York", {}, ["local times shift"]),
        (Cron(expr="0 9 13 * 5"), "UTC", {}, ["either"]),
        (Cron(expr="0 9 31 * *"), "UTC", {}, ["left out"]),
        (Monthly(days=31, times="9am"), "UTC", {}, ["last day"]),
        (Daily(times="9am"), "UTC", {"working_days": "JP"}, []),
        (Daily(times="9am"), "UTC", {"working_days": "CN", "start": "2090-01-01"}, ["2090"]),
        (Daily(times="9am"), "UTC", {"working_days": "US", "start": "2200-01-01"}, ["2200"]),
    ],
)
def test_notes(of, zone, bounds, notes):
    found = preview(of, Bounds(**bounds), zone, NOW).notes
    assert len(found) == len(notes), found
    assert all(part in note for part, note in zip(notes, found, strict=True)), found
