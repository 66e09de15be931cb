"""Skills in the Agent Skills format. A model sees each description and loads the rest on demand."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from hourhand.domain.tool import Tool
from hourhand.errors import HourhandError, Invalid, NotFound
from hourhand.i18n import _
from hourhand.runners import files
from hourhand.runners.confined import Confined

MAX_SKILL_BYTES = 256 * 1024
MAX_FRONT_MATTER = 16 * 1024
MAX_DESCRIPTION = 1024
MAX_LISTED_FILES = 100
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str


class Load(files.Strict):
    name: str
    file: str | None = Field(None, description="A file of the skill, in place of its instructions.")
    offset: int = 0


def read_skill(folder: Path) -> Skill:
    """Raises `Invalid`, saying what is wrong. Blocks: use a thread."""
    return _read(Confined(folder, (folder,)))


def _read(space: Confined) -> Skill:
    folder = space.start
    parts = _FRONT_MATTER.match(_skill_text(space))
    if parts is None or len(parts[1]) > MAX_FRONT_MATTER:
        raise _invalid(
            _(
                "SKILL.md in {folder} must start with a name and a description between two "
                "lines of ---, in at most 16 KiB.",
                folder=folder,
            )
        )
    fields = _fields(parts[1], folder)
    if not fields.get("description"):
        raise _invalid(_("SKILL.md in {folder} needs a description.", folder=folder))
    name = fields.get("name") or folder.name
    return Skill(name, fields["description"][:MAX_DESCRIPTION], parts[2].strip())


def skill_tool(folders: Sequence[Path]) -> Tool[Any]:
    """Blocks: use a thread."""
    skills: dict[str, tuple[Skill, Confined]] = {}
    for folder in dict.fromkeys(folders):
        space = Confined(folder, (folder,))
        skill = _read(space)
        if skill.name in skills:
            raise _invalid(_("Two skills are named {name}. Rename one.", name=skill.name))
        skills[skill.name] = skill, space

    async def load(given: Load) -> str:
        if given.name not in skills:
            raise NotFound(f"There is no such skill. The skills are: {', '.join(skills)}.")
        skill, space = skills[given.name]
        if given.file:
            page = files.Read(path=given.file, offset=given.offset)
            return await asyncio.to_thread(files.read, space, page)
        return await asyncio.to_thread(_with_files, skill, space)

    listed = "\n".join(f"- {name}: {skill.description}" for name, (skill, _s) in skills.items())
    description = f"Load a skill's instructions before doing work that it covers.\n{listed}"
    example = f'{{"name": "{next(iter(skills))}"}}'
    return Tool("load_skill", description, Load, load, example, read_only=True)


def _with_files(skill: Skill, space: Confined) -> str:
    bundled = (
        str(where / name)
        for where, _folders, names, _descriptor in space.walk(".")
        for name in names
        if not any(part.startswith(".") for part in (where / name).parts)
    )
    listed = ", ".join(islice(bundled, MAX_LISTED_FILES))
    return f"{skill.body}\n\n[This skill is in {space.start}. Read its files with `file`: {listed}]"


def _skill_text(space: Confined) -> str:
    folder = space.start
    try:
        names = next(space.walk("."))[2]
        name = next((name for name in names if name.lower() == "skill.md"), "SKILL.md")
        with space.reading(name) as file:
            data = file.read(MAX_SKILL_BYTES + 1)
    except HourhandError as error:
        raise _invalid(_("{folder} has no readable SKILL.md.", folder=folder)) from error
    if len(data) > MAX_SKILL_BYTES:
        raise _invalid(_("SKILL.md in {folder} is larger than 256 KiB.", folder=folder))
    return files.plain_text(data)


def _fields(front_matter: str, folder: Path) -> dict[str, str]:
    try:
        # BaseLoader keeps `no` and `1.0` as the text that they are.
        loaded = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise _invalid(
            _(
                "The top of SKILL.md in {folder} is not valid YAML. "
                "Put quotes around any value that holds a colon.",
                folder=folder,
            )
        ) from error
    pairs = loaded.items() if isinstance(loaded, dict) else ()
    return {key.lower(): " ".join(value.split()) for key, value in pairs if isinstance(value, str)}


def _invalid(message: str) -> Invalid:
    return Invalid(message, field="skills")
