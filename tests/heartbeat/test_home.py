"""Home files as people and models save them."""

import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hourhand.domain.home import checklist_items, note_until, unfinished_matter
from hourhand.errors import Invalid
from hourhand.runners import home

TOKYO = ZoneInfo("Asia/Tokyo")
SECTIONS = {"state": "Drafting", "next_step": "Send it", "waiting_for": "Ann", "promises": "Friday"}
TITLES = ("State", "Next step", "Waiting for", "Promises")


def readme(form, titles=TITLES):
    parts = (form.format(*pair) for pair in zip(titles, SECTIONS.values(), strict=True))
    return "# The quote\n\n" + "\n".join(parts) + "\n\n## Log\nOld news\n"


@pytest.mark.parametrize(
    "text",
    [
        readme("## {}\n{}"),
        readme("###### {}: ##\n\n{}\n"),
        readme("#{}\n{}", [title.upper() for title in TITLES]),
        readme("{}\n-----\n{}"),
        readme("- **{}:** {}"),
        readme("## {}\n{}", ("状態", "次の一手", "待っている返事", "約束")),
        readme("##\u3000{}：{}", ("状態", "次の一手", "待っている返事", "約束")),
        "\ufeff" + readme("## {}\n{}").removeprefix("# The quote\n\n").replace("\n", "\r\n"),
    ],
)
def test_headings_read_the_same(tmp_path, text):
    (tmp_path / "Work/quote").mkdir(parents=True)
    (tmp_path / "Work/quote/Readme.MD").write_bytes(text.encode())
    (matter,) = home.Home(tmp_path, UTC).contents.matters
    assert matter.model_dump(exclude={"path"}) == SECTIONS


@pytest.mark.parametrize(
    ("text", "finished"),
    [
        ("## State\nDone", True),
        ("## State\n**DONE**: paid.\n## Next step\nNone.\n## Promises\n- [x] Pay", True),
        ("## 状態\n完了\n## 次の一手\nなし", True),
        ("State: closed on 2027-03-01", True),
        ("## State\nDone with the draft", False),
        ("## State\nDone?", False),
        ("## State\nNot done", False),
        ("## State\n未完了", False),
        ("## State\nDone\n## Promises\nCall back on Friday", False),
        ("## State\nDone\n## Next step\n### Later\nInvoice", False),
        ("Notes with no headings", False),
        ("", False),
    ],
)
def test_a_matter_is_finished_only_when_it_plainly_is(text, finished):
    assert (unfinished_matter("a", text) is None) == finished


@pytest.mark.parametrize(
    "line",
    [
        "until: 2027-03-15",
        'Until: "2027/3/15"',
        "UNTIL = 15 March 2027",
        "**Until:** Mar 15, 2027",
        "- until: 15.03.2027 # the freeze",
        "until: 3/15/2027",
        "期限：２０２７年３月１５日",
    ],
)
def test_a_date_lasts_through_its_day_however_it_is_spelt(line):
    until = note_until(f"---\n{line}\n---\nNo deploys", TOKYO)
    assert until.astimezone(TOKYO).isoformat(timespec="seconds") == "2027-03-15T23:59:59+09:00"


def test_a_time_keeps_its_offset():
    assert note_until("until: 2027-03-15T09:00:00Z", TOKYO) == datetime(2027, 3, 15, 9, tzinfo=UTC)


@pytest.mark.parametrize("value", ["friday", "15 March", "2h", "3/4/2027", "2027-02-30", "soon"])
def test_a_date_that_is_not_certain_is_refused(value):
    with pytest.raises(Invalid):
        note_until(f"until: {value}", TOKYO)


def test_a_checklist_is_whatever_asks_for_something():
    text = "# Empty\n## Mail\n<!-- - no\n-->\n1. One\n   more\n- [X] Did\n* \n---\nTwo <!-- open"
    assert checklist_items(text) == ["## Mail", "1. One", "   more", "Two <!-- open"]


WORDS = ["#", " ", "\n", "State", "Done", ":", "<!--", "-->", "until", "2027", "-", "[x]", "約束"]


@given(st.lists(st.sampled_from(WORDS) | st.characters(codec="utf-8")).map("".join))
def test_line_endings_never_change_a_reading(text):
    windows = text.replace("\n", "\r\n")
    assert checklist_items(windows) == checklist_items(text)
    assert unfinished_matter("a", windows) == unfinished_matter("a", text)


def test_links_and_special_files_are_problems_and_leak_nothing(heart, world, model, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "README.md").write_text("until: SESAME")
    for name in ("HEARTBEAT.md", "AGENTS.md"):
        (heart.home / name).unlink()
    for name in ("HEARTBEAT.md", "AGENTS.md", "memory/link.md"):
        (heart.home / name).symlink_to(outside / "README.md")
    (heart.home / "work/linked").symlink_to(outside)
    (heart.home / "memory/loop.md").symlink_to("loop.md")
    os.mkfifo(heart.home / "memory/pipe.md")
    heart.write("memory/two\nlines.md", "until: never mind")
    run = heart.beat()
    assert run["status"] == "succeeded"
    assert "AGENTS.md" in run["warnings"][0]
    assert len(heart.check()["problems"]) == 7
    assert "sesame" not in model.requests[-1].text.lower()
    world.get("/agents/main/checklist", expect=403)
    world.call("PUT", "/agents/main/checklist", {"text": "x"}, expect=403)
    assert (outside / "README.md").read_text() == "until: SESAME"


def test_a_huge_home_is_capped_with_the_cut_marked(heart):
    heart.write("HEARTBEAT.md", "- An item\n" * 100_000)
    for number in range(300):
        heart.write(f"work/{number}/README.md", "## State\n" + "word " * 500)
    found = heart.check()
    assert (len(found["matters"]), found["left_out"]["matters"]) == (20, 280)
    assert "[Cut: 280 more.]" in found["text"]
    assert found["left_out"]["checklist"] > 6000
    assert len(found["text"]) < 12_000


def test_what_is_too_much_to_read_is_a_problem(tmp_path):
    (tmp_path / "memory").mkdir()
    for number in range(70):
        (tmp_path / f"memory/{number:02}.md").write_text("x" * 70_000)
    assert home.Home(tmp_path, UTC).contents.problems == [
        "There is too much to read: from memory/64.md on, 6 are left out."
    ]


def test_a_home_too_large_to_watch_is_never_skipped(heart, monkeypatch):
    monkeypatch.setattr(home, "MOST_ENTRIES", 3)
    heart.beat()
    assert not heart.world.post("/agents/main/settle", {})["settled"]
    assert heart.next() == "sent"
    assert "too many to watch" in heart.told
