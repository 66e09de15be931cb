import pytest

from hourhand.errors import Forbidden, Invalid, NotFound
from hourhand.runners.skills import Skill, read_skill, skill_tool

pytestmark = pytest.mark.anyio

TEXT = (
    "---\nname: digest\ndescription: >\n  Writes a\n  digest.\n---\n\nStep one.\n---\nStep two.\n"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("SKILL.md", TEXT),
        ("skill.md", "\ufeff\n" + TEXT.replace("\n", "\r\n").replace("name", "Name")),
    ],
)
def test_a_skill_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_skill(tmp_path) == Skill("digest", "Writes a digest.", "Step one.\n---\nStep two.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just text", "must start with"),
        ("---\nname: a\n---\n", "needs a description"),
        ("---\ndescription: a: b\n---\n", "not valid YAML"),
        (TEXT + "x" * 300_000, "256 KiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_skill_says_why(tmp_path, text, cause):
    (tmp_path / "SKILL.md").write_text(text)
    with pytest.raises(Invalid, match=cause):
        read_skill(tmp_path)


async def test_instructions_and_files_load_on_demand(tmp_path):
    (tmp_path / "SKILL.md").write_text(TEXT)
    (tmp_path / "references").mkdir()
    (tmp_path / "references" / "style.md").write_text("Be short.")
    tool = skill_tool([tmp_path])
    assert "digest: Writes a digest." in tool.description
    assert "Step one." not in tool.description
    loaded = await tool.call({"name": "digest"})
    assert "Step one." in loaded
    assert "references/style.md" in loaded
    assert await tool.call({"name": "digest", "file": "references/style.md"}) == "Be short."
    with pytest.raises(Forbidden):
        await tool.call({"name": "digest", "file": "../other"})
    with pytest.raises(NotFound, match="digest"):
        await tool.call({"name": "other"})
