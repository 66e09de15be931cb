import re
from io import BytesIO
from string import Formatter

import pytest

from hourhand.i18n import speaking
from hourhand.schedule.describe import describe
from hourhand.schedule.spec import Bounds, Cron
from tests.support import catalogues
from tests.support.api import daily, every, reminder, script

each_catalogue = pytest.mark.parametrize("name", catalogues.TRANSLATED)


def placeholders(text):
    return {field for _text, field, *_format in Formatter().parse(text) if field is not None}


def commands(text):
    return set(re.findall(r"`[^`]+`", text))


@each_catalogue
def test_a_catalogue_holds_exactly_the_messages_in_the_source(name):
    translations = catalogues.read(name)
    advice = "Run `python -m tests.support.catalogues`, and translate what it lists."
    assert catalogues.missing(translations) == [], advice
    assert translations.keys() - catalogues.messages() == set(), advice


@each_catalogue
@pytest.mark.parametrize("parts", [placeholders, commands])
def test_a_translation_keeps_the_placeholders_and_commands_of_its_message(name, parts):
    altered = {
        message: text
        for message, text in catalogues.read(name).items()
        if text and parts(text) != parts(catalogues.forms(message)[-1])
    }
    assert altered == {}


@pytest.mark.parametrize(("suffix", "extractor"), catalogues.EXTRACTORS.items())
def test_every_message_is_a_literal(suffix, extractor):
    computed = []
    for path in catalogues.SOURCE.rglob(f"*.{suffix}"):
        calls = extractor(BytesIO(path.read_bytes()), catalogues.KEYWORDS, (), {})
        for line, function, arguments, _comments in calls:
            wording = catalogues.forms(arguments or (None,))[: len(catalogues.KEYWORDS[function])]
            if None in wording:
                computed.append(f"{path}:{line}")
    assert computed == []


@pytest.mark.parametrize(
    ("language", "expression", "sentence"),
    [
        ("ja", "0 9 * * 1-5", "平日の09:00"),
        ("ja", "0 9 25 * *", "毎月25日の09:00"),
        ("ja", "15 * * * *", "毎時15分"),
        ("ja", "0 9 1 4 *", "4月1日の09:00"),
        ("ja", "0 17 * * 5L", "毎月の最終金曜日の17:00"),
        ("zh-CN", "0 9 * * 1,3", "每星期一和星期三 09:00"),
        ("zh-TW", "0 9 L * *", "每月最後一天 09:00"),
    ],
)
def test_schedule_sentences(language, expression, sentence):
    with speaking(language):
        assert describe(Cron(expr=expression), Bounds(), "UTC").startswith(sentence)


@pytest.mark.parametrize(
    ("language", "schedule", "skipped", "refused", "failed"),
    [
        ("ja", "毎日09:00", "停止中またはスリープ中", "間隔は1秒以上", "「Backup」が失敗しました"),
        ("zh-CN", "每天 09:00", "关闭或睡眠期间", "间隔至少为一秒", "“Backup”运行失败"),
        ("zh-TW", "每天 09:00", "關閉或睡眠期間", "間隔至少為一秒", "「Backup」執行失敗"),
    ],
)
def test_the_server_speaks_each_language(world, language, schedule, skipped, refused, failed):
    world.http.headers["Accept-Language"] = language
    world.patch("/me/preferences", {"language": language})

    task = world.add(reminder(), daily("09:00"), catch_up=False)
    assert task["description"].startswith(schedule)

    world.jump("12h")
    assert skipped in world.get(f"/tasks/{task['id']}/why")["answer"]

    assert refused in str(world.add(reminder(), every("0.5s"), expect=422))

    world.run(world.add(script("exit 3"), name="Backup"))
    assert world.inbox()[-1]["title"] == failed


@pytest.mark.parametrize(
    ("language", "country", "day", "holiday"),
    [
        ("ja", "JP", "2027-05-05", "こどもの日"),
        ("zh-CN", "CN", "2027-10-01", "国庆节"),
        ("zh-TW", "TW", "2027-06-09", "端午節"),
        ("en", "JP", "2027-05-05", "Children's Day"),
        ("ja", "DE", "2027-03-26", "Good Friday"),
    ],
)
def test_a_holiday_is_named_in_the_language_or_else_in_english(
    world, language, country, day, holiday
):
    world.http.headers["Accept-Language"] = language
    task = world.add(reminder(), daily("09:00"), bounds={"working_days": country})
    assert holiday in world.get(f"/tasks/{task['id']}/why", time=f"{day} 09:00")["answer"]
