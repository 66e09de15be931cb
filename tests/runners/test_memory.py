import pytest

from hourhand.errors import Forbidden, Invalid, NotFound
from hourhand.runners.memory import memory_tools

pytestmark = pytest.mark.anyio


@pytest.fixture
def use(tmp_path):
    tools = {tool.name: tool for tool in memory_tools(tmp_path / "home")}
    return lambda verb, **arguments: tools[verb].call(arguments)


async def test_notes_are_saved_recalled_and_forgotten(use, tmp_path):
    assert await use("recall") == "No notes."
    await use("remember", name="freeze", text="No deploys.", until="2030-01-31")
    await use("remember", name="好み.md", text="Tea")
    saved = (tmp_path / "home" / "memory" / "freeze.md").read_text()
    assert saved == "---\nuntil: 2030-01-31\n---\nNo deploys.\n"
    assert await use("recall", containing="TEA") == "## 好み\nTea"
    await use("forget", name="freeze")
    assert "deploys" not in await use("recall")
    with pytest.raises(NotFound):
        await use("forget", name="freeze")


@pytest.mark.parametrize("wrong", [{"name": "../AGENTS"}, {"name": " "}, {"until": "soon"}])
async def test_a_bad_note_is_refused(use, tmp_path, wrong):
    with pytest.raises(Invalid, match="A correct call"):
        await use("remember", **{"name": "a", "text": "x", **wrong})
    assert list(tmp_path.iterdir()) == []


async def test_a_link_cannot_lead_out_of_the_home(use, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "memory").symlink_to(tmp_path)
    with pytest.raises(Forbidden):
        await use("recall")
    with pytest.raises(Forbidden):
        await use("remember", name="a", text="x")


async def test_notes_that_do_not_fit_are_named(use):
    for name in "abcdef":
        await use("remember", name=name, text="x" * 7900)
    assert (await use("recall")).endswith("[1 more, to recall by name: f]")
