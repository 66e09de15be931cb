import random
from datetime import timedelta
from itertools import pairwise, takewhile

import pytest
from cronsim import CronSim

from hourhand.schedule.spec import Bounds
from hourhand.schedule.timetable import Timetable
from hourhand.schedule.zones import load_zone
from tests.schedule.helpers import NOW, schedule, timetable
from tests.schedule.reference import TICK, WEEKDAYS, clock_changes, occurrences

ZONES = [
    ("America/New_York", 2027),
    ("Europe/Berlin", 2027),
    ("Europe/Dublin", 2027),  # Its winter time is the negative of a summer time.
    ("Australia/Lord_Howe", 2027),  # Half an hour.
    ("Pacific/Chatham", 2027),  # At 02:45.
    ("Antarctica/Troll", 2027),  # Two hours.
    ("America/Santiago", 2027),  # No midnight.
    ("America/Havana", 2027),  # Two midnights.
    ("America/Nuuk", 2027),  # No last hour of the day.
    ("Africa/Cairo", 2027),
    ("Africa/Casablanca", 2024),
    ("America/Sao_Paulo", 2018),
    ("Pacific/Apia", 2011),  # No 30 December.
    ("Pacific/Kwajalein", 1969),  # 23 hours twice.
    ("Asia/Pyongyang", 2018),
]
HOURS = [0, 0, 1, 1, 2, 2, 3, 4, 9, 22, 23, 23]
MINUTES = [0, 0, 15, 30, 45, 55]


def some_time(rng):
    return f"{rng.choice(HOURS):02}:{rng.choice(MINUTES):02}"


def some_cron_days(rng):
    dates = rng.choice(["*", "*", "*", "*/2", "1-15", "L", "1,8,14,25-28"])
    return f"{dates} * {rng.choice(['*', '*', '0', '5-7', '0L', '0#1,0#2', '*/2'])}"


def some_schedules(rng, some_instant):
    times = [some_time(rng) for _ in range(rng.randint(1, 4))]
    minute = rng.choice(["0", "30", "*/15", "*/5", "0,30", "5-55/10", "0-55/5"])
    hour = rng.choice(["*", "*/2", "0", "1", "2", "23", "0-23", "0-3", "2,3"])
    anchor = some_instant() - timedelta(days=rng.choice([0, 3, 200]))
    return [
        schedule("manual"),
        schedule("at", at=some_instant()),
        schedule("every", every=rng.choice(["5m", "35m", "90m", "7h", "24h"]), anchor=anchor),
        schedule("every", every=rng.choice(["1d", "1d", "2d", "1w"]), anchor=anchor),
        schedule("hourly", hours=rng.choice([1, 2, 3, 4, 6, 8, 12]), minute=rng.choice(MINUTES)),
        schedule("daily", times=times),
        schedule("weekly", days=rng.sample(WEEKDAYS, rng.randint(1, 4)), times=times),
        schedule("monthly", days=rng.sample([*range(1, 32), "last"], 12), times=times),
        schedule("cron", expr=f"{minute} {hour} * * *"),
        schedule("cron", expr=f"{minute} {hour} {some_cron_days(rng)}"),
    ]


def some_bounds(rng, some_instant):
    opens, closes = some_time(rng), some_time(rng)
    choices = {
        "start": some_instant(),
        "end": some_instant(),
        "active_hours": f"{opens}-{closes}" if opens != closes else None,
        "active_days": rng.sample(WEEKDAYS, 4),
    }
    return Bounds(**{name: value for name, value in choices.items() if rng.random() < 0.25})


@pytest.mark.parametrize(("zone_name", "year"), ZONES)
def test_every_kind_agrees_with_watching_the_clock(zone_name, year):
    rng, zone = random.Random(zone_name), load_zone(zone_name)
    changes = clock_changes(zone, year)
    assert changes
    for day in changes * 3:
        start, stop = day - timedelta(1), day + timedelta(2)

        def some_instant(start=start):
            return start + rng.randrange(3 * 288) * TICK

        for of in some_schedules(rng, some_instant):
            bounds = some_bounds(rng, some_instant)
            expected = occurrences(of, bounds, zone, start, stop)
            table = Timetable(of, bounds, zone)
            found = table.upcoming(start - timedelta(microseconds=1), len(expected) + 1)
            assert [t for t in found if t <= stop] == expected, (of, bounds)
            for earlier, later in pairwise(expected):
                assert table.next_after(earlier) == later, (of, bounds)
            for _ in range(5):
                check_from(some_instant(), table, expected, (of, bounds))


def check_from(moment, table, expected, case):
    assert (table.why_not(moment) is None) == (moment in expected), case
    if later := [t for t in expected if t > moment]:
        assert table.next_after(moment) == later[0], case
    if so_far := [t for t in expected if t <= moment]:
        before_last = so_far[-2] if len(so_far) > 1 else None
        assert table.span(so_far[0], moment) == (len(so_far), so_far[-1], before_last), case


def test_cron_days_and_gaps_agree_with_cronsim_over_years():
    rng = random.Random(1)
    for _ in range(40):
        dates, _month, weekdays = some_cron_days(rng).split()
        expr = (
            f"{rng.choice(['0', '5,50'])} 1,23 {dates} {rng.choice(['*', '2', '*/5'])} {weekdays}"
        )
        stop = NOW + timedelta(days=4 * 365)
        expected = list(takewhile(lambda t, stop=stop: t <= stop, CronSim(expr, NOW)))
        table = timetable(schedule("cron", expr=expr))
        assert table.upcoming(NOW, len(expected)) == expected, expr
        assert table.span(expected[0], stop).count == len(expected), expr
        assert table.shortest_gap(NOW) == min(b - a for a, b in pairwise(expected)), expr
