"""The `memory` grant: notes that last between runs, as Markdown files in the agent's home."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from hourhand.domain.tool import Tool
from hourhand.errors import Invalid, NotFound
from hourhand.runners.confined import Confined, open_regular
from hourhand.runners.files import PAGE_BYTES, Strict, plain_text, threaded

MAX_NOTE_CHARACTERS = 8_000


class Named(Strict):
    name: str = Field(max_length=60, description="Short, such as release-checklist.")

    @field_validator("name")
    @classmethod
    def _bare(cls, name: str) -> str:
        name = name.strip().removesuffix(".md")
        if not name or name.startswith(".") or "/" in name or not name.isprintable():
            raise Invalid("A note's name has no slash and does not start with a dot.")
        return name

    @property
    def path(self) -> str:
        return f"memory/{self.name}.md"


class Note(Named):
    text: str = Field(min_length=1, max_length=MAX_NOTE_CHARACTERS)
    until: date | None = Field(None, description="YYYY-MM-DD, if the note stops being true then.")


class Query(Strict):
    containing: str = Field("", description="Only notes with this in their name or text.")


def memory_tools(home: Path) -> list[Tool[Any]]:
    space = Confined(home, (home,))
    return [
        Tool(
            "recall",
            "Read the notes that you saved in earlier runs.",
            Query,
            threaded(_recall, space),
            '{"containing": "release"}',
            read_only=True,
        ),
        Tool(
            "remember",
            "Save a note for later runs, replacing any of the same name.",
            Note,
            threaded(_remember, space),
            '{"name": "freeze", "text": "No deploys.", "until": "2030-01-31"}',
        ),
        Tool("forget", "Delete a note.", Named, threaded(_forget, space), '{"name": "freeze"}'),
    ]


def _remember(space: Confined, note: Note) -> str:
    front = f"---\nuntil: {note.until}\n---\n" if note.until else ""
    space.write(note.path, f"{front}{note.text.rstrip()}\n".encode())
    return f"Saved {note.name}."


def _forget(space: Confined, note: Named) -> str:
    space.remove(note.path)
    return f"Deleted {note.name}."


def _recall(space: Confined, query: Query) -> str:
    shown, left_out, room = [], [], PAGE_BYTES
    with suppress(NotFound):
        for _, folders, files, descriptor in space.walk("memory"):
            folders.clear()
            for name in files:
                note = _note(name, descriptor)
                if note is None or query.containing.casefold() not in note.casefold():
                    continue
                if len(note) <= room:
                    shown.append(note)
                    room -= len(note)
                else:
                    left_out.append(name[:-3])
    if left_out:
        shown.append(f"[{len(left_out)} more, to recall by name: {', '.join(left_out[:100])}]")
    return "\n\n".join(shown) or "No notes."


def _note(name: str, folder: int) -> str | None:
    if not name.lower().endswith(".md"):
        return None
    try:
        with open_regular(name, folder) as file:
            text = plain_text(file.read(PAGE_BYTES - 1000)).strip()
            return f"## {name[:-3]}\n{text}" + ("\n[Cut here.]" if file.read(1) else "")
    except OSError as error:
        return f"## {name[:-3]}\n[Cannot be read: {error.strerror}.]"
