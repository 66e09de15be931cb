import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hourhand.channels import markup, splitting
from hourhand.channels.services.parts import parts_of
from hourhand.channels.services.plugin import load_plugin
from tests.channels.samples import DISCORD, LINK, LONG, SLACK, TYPED, message, unspaced

TELEGRAM = "tgram://123456789:abcdefg_hijklmnop/1234"
PUSHOVER = f"pover://{'u' * 30}@{'a' * 30}"
SERVICES = [TELEGRAM, SLACK, DISCORD, PUSHOVER, "gchat://a/b/c", "kodi://localhost", "ntfy://t"]


def bodies(url, text, **fields):
    plugin = load_plugin(url, allow_private=True)
    found = [part["body"] for part in parts_of(plugin, message(text, **fields))]
    assert max(map(len, found)) <= plugin.body_maxlen
    return found


def shown(page):
    return html.unescape(re.sub("<[^>]*>", "", page))


@pytest.mark.parametrize("url", SERVICES, ids=lambda url: url.partition(":")[0])
@pytest.mark.parametrize("markdown", [False, True])
def test_every_word_of_a_long_text_arrives_once_and_in_order(url, markdown):
    text = "".join(f"- **会議{n:04}** _x_ `a<b` and more\n" for n in range(700))
    whole = "".join(bodies(url, text, markdown=markdown, link=LINK))
    assert re.findall(r"会議(\d{4})", whole) == [f"{n:04}" for n in range(700)]
    assert LINK in html.unescape(whole)


def test_telegram_shows_a_reminder_as_typed():
    assert [shown(body) for body in bodies(TELEGRAM, TYPED)] == [f"Title\n{TYPED}"]


def test_telegram_loses_nothing_of_a_long_reminder():
    parts = [shown(body) for body in bodies(TELEGRAM, LONG)]
    assert "".join(parts) == f"Title\n{LONG}"


def test_discord_shows_a_reminder_as_typed():
    assert bodies(DISCORD, "*a* https://e.test/a_b") == [r"\*a\* https://e.test/a_b"]


def test_mattermost_shows_a_reminder_as_typed_and_is_given_markdown():
    url = f"mmost://localhost/{'a' * 32}"
    assert bodies(url, "*a* ![b](https://e.test)") == ["# Title\n" r"\*a\* !\[b\](https://e.test)"]
    assert bodies(url, "```\n*a*\n```", markdown=True) == ["# Title\n```\n*a*\n```"]


def test_markdown_goes_to_a_channel_that_reads_it():
    assert bodies(SLACK, "**a** [b](https://e.test)", markdown=True) == ["*a* <https://e.test|b>"]


@pytest.mark.parametrize("text", ["![x](http://e.test/x)", "a <img src=x>", "<div>\n<img src=x>"])
def test_markdown_that_could_load_something_is_sent_as_text(text):
    [body] = bodies("rocket://user:pass@localhost/#room", text, markdown=True)
    assert markup.is_inert(body)
    assert not markup.is_inert(text)


def test_a_code_block_is_closed_and_reopened_at_a_seam():
    parts = bodies(DISCORD, f"```log\n{LONG}\n```", markdown=True)
    assert all(part.startswith("```log\n") and part.endswith("\n```") for part in parts)
    assert "\n".join(part[7:-4] for part in parts) == LONG


def test_an_empty_text_is_replaced_by_its_title():
    assert bodies("ntfy://t", " ") == ["Title"]


def test_markdown_nested_without_end_still_arrives():
    text = "*" * 3000 + "a" + "*" * 3000
    assert "".join(bodies("ntfy://t", text, markdown=True)) == text


def test_markdown_as_text():
    source = (
        "# Head\n**a** [b](https://e.test) <https://e.test>\nc\n\n3. x\n   - y\n\n"
        "|h|i|\n|-|-|\n|1|2|\n\n> q\n\n```\n  *code*\n```\n---"
    )
    assert markup.to_text(source) == (
        "Head\n\na b (https://e.test) https://e.test\nc\n\n3. x\n   • y\n\n"
        "h | i\n1 | 2\n\n> q\n\n  *code*\n\n---"
    )


FRAGMENTS = [
    "**",
    "`",
    "```\n",
    "\n",
    "\n\n",
    "> ",
    "- ",
    "<b>",
    "&",
    "語",
    "word ",
    "[a](http://b)",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60), st.integers(20, 200))
def test_split_html_is_balanced_and_complete(fragments, room):
    page = markup.to_html("".join(fragments))
    parts = list(splitting.split_html(page, room, len))
    assert unspaced("".join(map(shown, parts))) == unspaced(shown(page))
    for part in parts:
        assert sorted(re.findall(r"<(?!br|hr)(\w+)", part)) == sorted(re.findall(r"</(\w+)", part))
