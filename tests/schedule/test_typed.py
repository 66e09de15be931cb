from datetime import UTC, timedelta

import pytest

from hourhand.errors import Invalid
from hourhand.schedule.duration import format_duration, parse_duration
from hourhand.schedule.typed import parse_time, read_time
from hourhand.schedule.zones import load_zone
from tests.schedule.helpers import NOW, at, cases

TOKYO = load_zone("Asia/Tokyo")


def test_published_cases():
    for case in cases("typed-times.jsonl"):
        arguments = case["text"], at(case["now"]), load_zone(case["tz"])
        if case["expect"]:
            assert parse_time(*arguments) == at(case["expect"]), case
        else:
            with pytest.raises(Invalid):
                parse_time(*arguments)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("2027-03-10 14:50", ["+30m", "in half an hour", "30 mins from now", "半小时后"]),
        ("2027-03-10 15:50", ["1 hour and 30 minutes", "1時間半後", "一个半小时后"]),
        ("2027-03-10 21:00", ["tonight at 9pm", "at 9 p.m.", "今晚九点", "今夜9時", "9pm JST"]),
        ("2027-03-11 00:00", ["midnight", "today 24:00", "晚上12点"]),
        ("2027-03-11 09:30", ["9.30am", "9:30 tomorrow", "Tomorrow, 9:30", "明日の9時30分に"]),
        ("2027-03-12 15:00", ["3pm on Friday", "fri. 15:00", "周五下午三点", "金曜日の15時"]),
        ("2027-03-12 15:00", ["in 2 days at 3pm", "3月12日(金) 15:00", "Fri, 12 Mar 2027 3pm"]),
        ("2027-03-15 09:00", ["next monday 9am", "来週の月曜 9時", "下周一早上9点"]),
        ("2027-03-13 09:00", ["9am sat", "13/3 9:00", "the 13th of March at 9am"]),
        ("2028-02-29 09:00", ["Feb 29 9am"]),
        ("2028-04-03 10:00", ["03.04.2028 10:00", "3-Apr-2028 10:00"]),
        ("2027-03-10 18:00", ["9am UTC", "10:00 Europe/Berlin", "4am UTC-5", "14:30+05:30"]),
        ("2027-03-10 18:00", ["2027-03-10T04:00-05:00", "2027-03-10 04:00:00-0500"]),
        ("2027-03-10 18:00", ["20270310T090000Z", "9am UTC today", "10:00 (Europe/Berlin)"]),
        ("2027-03-10 18:00", ["Wed Mar 10 18:00:00 JST 2027", "2027-03-10T09:00+00:00[UTC]"]),
        ("2027-03-10 14:45", ["in twenty-five minutes", "now + 25 min", "PT25M", "二十五分钟后"]),
        ("2027-03-10 15:50", ["an hour and a half", "in one and a half hours"]),
        ("2027-03-10 19:00", ["tonight at 7", "this evening 7:00", "7 in the evening", "at 19"]),
        ("2027-03-11 00:00", ["tonight at midnight", "明天零点"]),
        ("2027-03-11 15:15", ["tomorrow afternoon at 3:15", "tomorrow 15.15", "tomorrow 15h15"]),
        ("2027-03-11 15:15", ["明天下午三点一刻", "明天下午三点十五", "明日 15時 15分"]),
        ("2027-03-15 09:00", ["15日 9時", "the 15th at 9am", "三月十五号上午九点", "Mon 15th 9am"]),
        ("2027-03-19 09:00", ["friday next week 9am", "next week on Friday at 9am"]),
        ("2027-04-01 09:00", ["1st 9am", "来月1日9時", "1.4. 9:00", "4月1日 木曜日 9時"]),
        ("2027-05-10 14:20", ["in 2 months", "2ヶ月後", "两个月后"]),
        ("2028-03-10 09:00", ["in a year at 9am"]),
    ],
)
def test_other_spellings(expected, spellings):
    for text in spellings:
        assert parse_time(text, NOW, TOKYO) == at(expected, "Asia/Tokyo"), text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tomorrow", "time of day too"),
        ("2027-10-30", "time of day too"),
        ("next friday 9am", "2027-03-12 or 2027-03-19"),
        ("friday midnight", "begin or end"),
        ("tonight 9am", "part of the day"),
        ("tonight at 1", "part of the day"),
        ("tomorrow at 3", "3am or 3pm"),
        ("friday 13", "not a time"),
        ("mondays 9am", "not a time"),
        ("17h30", "not a time"),
        ("15日", "time of day too"),
        ("March 10 9am", "in the past"),
        ("this wednesday 9am", "in the past"),
        ("about an hour", "“about an hour” is not"),
        ("Mon 12 March 2027 9am", "does not fall on"),
        ("10:00-11:00", "not a range"),
        ("13am", "part of the day"),
        ("9:60", "no such time"),
        ("today 9am", "in the past"),
        ("5/6 9am", "either way round"),
        ("9999-12-31 23:59", "too far"),
        ("9am CST", "several zones"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(Invalid, match=cause):
        parse_time(text, NOW, TOKYO)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9am", "2027-03-10 09:00"),
        ("17:00", "2027-03-09 17:00"),
        ("friday 9am", "2027-03-05 09:00"),
        ("last wed 9am", "2027-03-03 09:00"),
        ("yesterday 9am", "2027-03-09 09:00"),
        ("last night at 11", "2027-03-09 23:00"),
        ("31st 9am", "2027-01-31 09:00"),
        ("2h ago", "2027-03-10 12:20"),
        ("30 oct 9am", "2026-10-30 09:00"),
        ("tomorrow 9am", "2027-03-11 09:00"),
    ],
)
def test_looking_back(text, expected):
    assert parse_time(text, NOW, TOKYO, past=True) == at(expected, "Asia/Tokyo")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1d", "2027-03-14T12:00-04:00"),
        ("24h", "2027-03-14T13:00-04:00"),
        ("1pm EST", "2027-03-13T13:00-05:00"),
        ("2:30", "2027-03-14T03:00-04:00"),
        ("2027-11-07 01:30", "2027-11-07T01:30-04:00"),
    ],
)
def test_around_clock_changes(text, expected):
    now = at("2027-03-13T12:00-05:00")
    assert parse_time(text, now, load_zone("America/New_York")) == at(expected)


def test_a_date_alone_can_be_an_end():
    last_moment = at("2027-03-16", "Asia/Tokyo") - timedelta(microseconds=1)
    for text in ["2027-03-15", "on March 15th, 2027", "２０２７年３月１５日", "15日", "monday"]:
        assert read_time(text, NOW, TOKYO, edge="end") == last_moment, text


def test_months_end_on_the_last_day_of_a_shorter_one():
    assert parse_time("1 month", at("2027-01-31 09:00"), UTC) == at("2027-02-28 09:00")


def test_durations():
    for text in ["90m", "1h 30m", "1.5h", "1 Hour, 30 Minutes", "5400s", "１時間３０分"]:
        assert parse_duration(text) == timedelta(minutes=90)
    for text in ["1h30m", "2d", "1d1s", "500ms"]:
        assert format_duration(parse_duration(text)) == text
    for text in ["", "90", "0s", "-5m", "1:30", "1h30", "1mo", "1e3s", "99999999999w"]:
        with pytest.raises(Invalid):
            parse_duration(text)
