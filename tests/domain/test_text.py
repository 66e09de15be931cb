import pytest
from hypothesis import given
from hypothesis import strategies as st

from hourhand.domain.masking import Mask
from hourhand.domain.quiet import without_quiet_token
from hourhand.domain.tool import spelled_out
from hourhand.i18n import negotiate


@pytest.mark.parametrize(
    "reply",
    [
        "NO_REPLY",
        "no_reply.",
        "**[SILENT]**",
        "`HEARTBEAT_OK`\n",
        "```text\nNO_REPLY\n```",
        "> 「NO\\_REPLY」",
    ],
)
def test_a_token_alone_is_quiet(reply):
    assert without_quiet_token(reply) == ""


@pytest.mark.parametrize(
    ("reply", "delivered"),
    [
        ("The disk is full.\n\n**NO_REPLY**", "The disk is full."),
        ("HEARTBEAT_OK 会議は3時です", "会議は3時です"),
        ("🔥 [silent]", "🔥"),
        ("Mail from no_reply@example.com arrived", "Mail from no_reply@example.com arrived"),
        ("Set NO_REPLY_TIMEOUT first", "Set NO_REPLY_TIMEOUT first"),
        ("...", "..."),
    ],
)
def test_any_other_text_is_delivered(reply, delivered):
    assert without_quiet_token(reply) == delivered


def test_a_secret_is_masked_in_json_and_in_a_url():
    mask = Mask()
    mask.add(['p@ss "é"'])
    printed = r'{"a": "p@ss \"\u00e9\"", "b": "p@ss \"é\""} ?key=p%40ss%20%22%C3%A9%22'
    assert mask(printed) == '{"a": "[secret]", "b": "[secret]"} ?key=[secret]'


def test_a_key_of_several_lines_is_masked_when_it_is_indented():
    mask = Mask()
    mask.add([f"{'A' * 20}\n{'B' * 20}\n"])
    assert mask(f"  {'A' * 20}\r\n  {'B' * 20}") == "  [secret]\r\n  [secret]"


def test_arguments_to_approve_cannot_disguise_themselves():
    shown = spelled_out({"path": "a\x1b[2K", "text": "お茶\npath: b", "lines": [1]})
    assert shown == 'path: "a\\u001b[2K"\ntext: お茶\n    path: b\nlines: [1]'


@given(st.lists(st.text("abc", max_size=6)), st.text("abc", min_size=4, max_size=6))
def test_a_secret_is_masked_however_a_stream_is_cut(chunks, secret):
    mask = Mask()
    mask.add([secret])
    assert (
        "".join(map(mask.stream, [*chunks, "!"]))
        == "".join(chunks).replace(secret, "[secret]") + "!"
    )


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("", "en"),
        ("fr-FR,ja;q=0.8,en;q=0.5", "ja"),
        ("en;q=0.2, zh-Hant-HK", "zh-TW"),
        ("zh-Hans-HK", "zh-CN"),
        ("ja;q=0", "en"),
    ],
)
def test_the_language_follows_the_header(header, language):
    assert negotiate(header) == language
