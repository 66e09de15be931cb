"""Whatever is typed, a parser answers or refuses; any other exception fails these tests."""

import random

import pytest
from pydantic import ValidationError

from hourhand.errors import Invalid
from hourhand.schedule.duration import format_duration, parse_duration
from hourhand.schedule.preview import preview
from hourhand.schedule.spec import Bounds
from hourhand.schedule.typed import parse_time
from hourhand.schedule.zones import load_zone
from tests.schedule.helpers import NOW, at, schedule

NOISE = [*"0123456789 -+:/.,*#?@()lwtz時分点年月日半後十²٣\0\ud800{", "9999", "0000", "1m" * 400]
NOWS = [NOW, NOW, at("0001-01-01"), at("0002-01-02"), at("9998-12-30"), at("9999-12-31 23:59")]
ZONES = ["UTC", "Pacific/Kiritimati", "America/Adak"]


def mutations(samples, count):
    rng = random.Random(samples[0])
    for _ in range(count):
        text = rng.choice(samples)
        for _ in range(rng.randint(0, 3)):
            i = rng.randint(0, len(text))
            text = text[:i] + rng.choice([*NOISE, *samples, ""]) + text[i + rng.randint(0, 3) :]
        yield text, rng.choice(NOWS), rng.choice(ZONES)


def answers(parse, samples, count):
    found = []
    for arguments in mutations(samples, count):
        try:
            found.append(parse(*arguments))
        except (Invalid, ValidationError):
            continue
    assert 0 < len(found) < count
    return found


@pytest.mark.parametrize("past", [False, True])
def test_times(past):
    def parse(text, now, zone):
        return now, parse_time(text, now, load_zone(zone), past=past)

    samples = ["2027-10-30T10:00:00+09:00", "Fri, 29 Feb 9pm", "in 5000 weeks at 9am", "3d ago"]
    samples += ["明日の午後3時半", "9999-12-31 24:00", "0001-01-01 0:00", "last sun 9am Asia/Tokyo"]
    samples += ["tomorrow evening at 7", "in two months", "下个月三十一号九点三刻", "PT1H30M"]
    for now, moment in answers(parse, samples, 8000):
        assert past or moment > now


def test_durations():
    for length in answers(lambda text, *_: parse_duration(text), ["1h 30m", "1.5 days"], 5000):
        assert parse_duration(format_duration(length)) == length


@pytest.mark.parametrize(
    ("build", "samples"),
    [
        (lambda t: (schedule("cron", expr=t), Bounds()), ["*/5 1-3 1,L 2 mon#2", "0 0 0 29 2 ?"]),
        (lambda t: (schedule("every", every=t), Bounds(jitter="1s")), ["90m", "5000w", "1d"]),
        (lambda t: (schedule("at", at=t), Bounds(jitter="99d")), ["9998-12-31T23:00:00Z", "9am"]),
        (lambda t: (schedule("monthly", days=t, times="9am"), Bounds()), ["1-3,last", "31st"]),
        (lambda t: (schedule("weekly", days=t, times="9am"), Bounds()), ["mon-fri", "土,日"]),
        (lambda t: (schedule("daily", times=t), Bounds()), ["9am, 17:30:15", "午後3時"]),
        (lambda t: (schedule("hourly"), Bounds(active_hours=t)), ["22:00-06:00", "9-18"]),
        (lambda t: (schedule("hourly"), Bounds(start=t, end=t)), ["9998-12-31", "friday"]),
    ],
)
def test_schedules(build, samples):
    def parse(text, now, zone):
        return now, preview(*build(text), zone, now).next

    for now, times in answers(parse, samples, 400):
        assert times == sorted(set(times))
        assert all(time > now for time in times)
