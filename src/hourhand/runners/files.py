"""The `files` grant: read, write, edit, list and search inside the allowed folders."""

import asyncio
import codecs
import os
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, ConfigDict, Field

from hourhand.domain.tool import Arguments, Tool
from hourhand.errors import Conflict, TooLarge
from hourhand.runners.confined import Confined, open_regular

PAGE_BYTES = 40_000
MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_ENTRIES = 500
MAX_MATCHES = 100
MAX_SEARCHED_FILES = 20_000
MAX_SEARCHED_BYTES = 256 * 1024 * 1024
UNSEARCHED = frozenset({".git", ".venv", "node_modules", "__pycache__"})

_editing = threading.Lock()


class Strict(BaseModel):
    """A misspelt argument is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")


class Place(Strict):
    path: str = Field(".", max_length=4096)


class File(Strict):
    path: str = Field(max_length=4096)


class Read(File):
    offset: int = Field(0, description="The byte to start at; negative counts from the end.")


class Write(File):
    text: str = Field(max_length=MAX_FILE_BYTES)


class Edit(File):
    old: str = Field(min_length=1, description="Text that occurs exactly once in the file.")
    new: str


class Search(Place):
    text: str = Field(min_length=1, description="Literal text; case is ignored.")


def threaded(
    work: Callable[[Confined, Arguments], str], space: Confined
) -> Callable[[Arguments], Awaitable[str]]:
    return lambda arguments: asyncio.to_thread(work, space, arguments)


def file_tools(space: Confined) -> list[Tool[Any]]:
    home = " Paths starting with ~/ are in your home." if space.home else ""
    return [
        Tool(
            "read_file",
            f"Read a text file. Paths are relative to your working folder.{home}",
            Read,
            threaded(read, space),
            '{"path": "notes/today.md"}',
            read_only=True,
        ),
        Tool(
            "write_file",
            "Create or replace a text file, making its folders.",
            Write,
            threaded(_write, space),
            '{"path": "notes/today.md", "text": "The whole content."}',
        ),
        Tool(
            "edit_file",
            "Replace one passage in a text file.",
            Edit,
            threaded(_edit, space),
            '{"path": "notes/today.md", "old": "draft", "new": "final"}',
        ),
        Tool(
            "list_files",
            "List a folder.",
            Place,
            threaded(_list, space),
            '{"path": "notes"}',
            read_only=True,
        ),
        Tool(
            "search_files",
            "Find lines in the text files under a folder. Gives path:line and the byte offset.",
            Search,
            threaded(_search, space),
            '{"text": "TODO", "path": "src"}',
            read_only=True,
        ),
    ]


def plain_text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def read(space: Confined, given: Read) -> str:
    with space.reading(given.path) as file:
        size = file.seek(0, os.SEEK_END)
        start = file.seek(
            min(size, given.offset if given.offset >= 0 else max(0, size + given.offset))
        )
        page = file.read(PAGE_BYTES)
    if b"\0" in page:
        raise Conflict(f"{given.path} is not UTF-8 text. It has {size} bytes.")
    if start + len(page) >= size:
        return plain_text(page)
    # End on a whole character, so that the next page starts on one.
    whole = codecs.utf_8_decode(page, "replace", False)[1]
    return f"{plain_text(page[:whole])}\n[{size} bytes in all. Go on with offset={start + whole}.]"


def _write(space: Confined, given: Write) -> str:
    space.write(given.path, given.text.encode())
    return f"Wrote {given.path}."


def _edit(space: Confined, given: Edit) -> str:
    with _editing:
        with space.reading(given.path) as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise TooLarge(f"Only files of up to {MAX_FILE_BYTES} bytes can be edited.")
        old, new = given.old.encode(), given.new.encode()
        if b"\r\n" in data and (data.count(b"\r\n") == data.count(b"\n") or old not in data):
            old, new = (part.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for part in (old, new))
        if (found := data.count(old)) != 1:
            raise Conflict(f"`old` occurs {found} times in {given.path}; it must occur once.")
        space.write(given.path, data.replace(old, new))
    return f"Edited {given.path}."


def _list(space: Confined, given: Place) -> str:
    _, folders, files, _ = next(space.walk(given.path))
    names = [f"{name}/" for name in folders] + files
    more = [f"[{len(names) - MAX_ENTRIES} more]"] if len(names) > MAX_ENTRIES else []
    return "\n".join(names[:MAX_ENTRIES] + more) or "The folder is empty."


def _search(space: Confined, given: Search) -> str:
    found: list[str] = []
    searched = 0
    for count, (path, file) in enumerate(_files_under(space, given.path)):
        data = file.read(MAX_FILE_BYTES)
        searched += len(data)
        if b"\0" not in data:
            found += islice(_matches(path, data, given.text.casefold()), MAX_MATCHES)
            if file.read(1):
                found.append(f"[Only the first {MAX_FILE_BYTES} bytes of {path} were searched.]")
        if (
            len(found) >= MAX_MATCHES
            or count >= MAX_SEARCHED_FILES
            or searched > MAX_SEARCHED_BYTES
        ):
            return "\n".join([*found[:MAX_MATCHES], "[Stopped early. Narrow the search.]"])
    return "\n".join(found) or "No matches."


def _files_under(space: Confined, top: str) -> Iterator[tuple[Path, BinaryIO]]:
    with suppress(Conflict), space.reading(top) as file:
        yield Path(top), file
        return
    for where, folders, files, descriptor in space.walk(top):
        folders[:] = [name for name in folders if name not in UNSEARCHED]
        for name in files:
            with suppress(OSError), open_regular(name, descriptor) as file:
                yield top / where / name, file


def _matches(path: Path, data: bytes, wanted: str) -> Iterator[str]:
    if wanted not in plain_text(data).casefold():
        return
    offset = 0
    for number, raw in enumerate(data.splitlines(keepends=True), 1):
        line = plain_text(raw)
        if (column := line.casefold().find(wanted)) >= 0:
            excerpt = line[max(0, column - 100) : column + 200].strip()
            yield f"{path}:{number} (offset {offset}): {excerpt}"
        offset += len(raw)
