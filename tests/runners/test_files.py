import os
import re
import threading
from contextlib import suppress

import pytest

from hourhand.errors import Conflict, Forbidden, HourhandError, Invalid, NotFound, TooLarge
from hourhand.runners.confined import Confined
from hourhand.runners.files import file_tools

pytestmark = pytest.mark.anyio


@pytest.fixture
def root(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "note").write_text("secret")
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def use(root):
    tools = {tool.name.partition("_")[0]: tool for tool in file_tools(Confined(root, (root,)))}
    return lambda verb, **arguments: tools[verb].call(arguments)


async def test_write_edit_read_list_and_search(use, root):
    await use("write", path="notes/日本語.md", text="one\nTwo\n")
    (root / "notes" / "日本語.md").chmod(0o750)
    await use("edit", path="notes/日本語.md", old="one", new="1")
    assert await use("read", path=str(root / "notes" / "日本語.md")) == "1\nTwo\n"
    assert (root / "notes" / "日本語.md").stat().st_mode & 0o777 == 0o750
    assert (await use("list"), await use("list", path="notes")) == ("notes/", "日本語.md")
    for path in (".", "notes", "notes/日本語.md"):
        assert await use("search", text="two", path=path) == "notes/日本語.md:2 (offset 2): Two"


async def test_a_windows_file_reads_clean_and_keeps_its_form(use, root):
    (root / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert await use("read", path="a") == "one\ntwo\n"
    await use("edit", path="a", old="\ntwo", new="\n2\n3")
    assert (root / "a").read_bytes() == b"\xef\xbb\xbfone\r\n2\r\n3\r\n"


async def test_an_ambiguous_edit_changes_nothing(use, root):
    (root / "a").write_text("x x")
    with pytest.raises(Conflict, match="2 times"):
        await use("edit", path="a", old="x", new="y")
    assert (root / "a").read_text() == "x x"


@pytest.mark.parametrize("path", ["../outside/note", "link/note", "file-link", "dangling", "~/x"])
async def test_paths_and_links_cannot_lead_out(use, root, path):
    (root / "link").symlink_to("../outside")
    (root / "file-link").symlink_to("../outside/note")
    (root / "dangling").symlink_to("../outside/new")
    for verb, more in (
        ("read", {}),
        ("list", {}),
        ("write", {"text": "x"}),
        ("search", {"text": "s"}),
    ):
        with pytest.raises(Forbidden):
            await use(verb, path=path, **more)
    assert await use("search", text="secret") == "No matches."


async def test_a_link_that_stays_inside_is_followed(use, root):
    (root / "real").write_text("x")
    (root / "link").symlink_to("real")
    await use("write", path="link", text="y")
    assert (root / "real").read_text() == "y"


async def test_a_folder_swapped_for_a_link_never_leads_out(use, root):
    (root / "plain").mkdir()
    (root / "link").symlink_to("../outside")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in ("plain", "link"):
                with suppress(OSError):
                    os.rename(root / name, root / "here")
                    os.rename(root / "here", root / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        for _ in range(1500):
            with suppress(HourhandError):
                assert await use("read", path="here/note") != "secret"
    finally:
        done.set()
        swapper.join()


async def test_special_files_are_refused_without_waiting(use, root):
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    (root / "binary").write_bytes(b"\0\1")
    for path in ("pipe", "loop", "binary", ".", "x" * 300):
        with pytest.raises(Conflict):
            await use("read", path=path)
    with pytest.raises(Conflict):
        await use("write", path="pipe", text="x")
    with pytest.raises(Invalid):
        await use("read", path="a\0b")
    with pytest.raises(NotFound):
        await use("read", path="absent")
    assert await use("search", text="x") == "No matches."


async def test_git_internals_cannot_be_written(use):
    with pytest.raises(Forbidden):
        await use("write", path=".git/hooks/pre-commit", text="x")


async def test_pages_join_up_on_whole_characters(use, root):
    (root / "a").write_text("あ" * 20_000)
    first, offset = re.fullmatch(r"(あ+)\n.*=(\d+)\.\]", await use("read", path="a")).groups()
    assert first + await use("read", path="a", offset=int(offset)) == "あ" * 20_000


async def test_a_huge_file_is_read_only_in_part(use, root):
    with (root / "huge").open("wb") as file:
        file.seek(50 * 2**30)
        file.write(b"the end")
    assert await use("read", path="huge", offset=-7) == "the end"
    with pytest.raises(TooLarge):
        await use("edit", path="huge", old="end", new="x")


async def test_long_results_say_that_they_were_cut(use, root):
    for number in range(510):
        (root / str(number)).write_text("match")
    assert (await use("list")).endswith("[10 more]")
    assert (await use("search", text="match")).endswith("Narrow the search.]")
