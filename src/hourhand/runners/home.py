"""Reading an agent's home. Everything here blocks: use a thread.

A model may have written any of it, so links out, pipes and devices are reported, never opened.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

from hourhand.domain import home
from hourhand.domain.check import shown
from hourhand.domain.heartbeat import Matter, Memory
from hourhand.domain.settling import FOLDER, Contents, FileMark
from hourhand.domain.standing import STARTER_FILES
from hourhand.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from hourhand.i18n import _
from hourhand.runners.confined import MAX_DEPTH, Confined
from hourhand.runners.files import plain_text

T = TypeVar("T")

MOST_ENTRIES = 20_000
MOST_FILE_BYTES = 64 * 1024
MOST_FILES_READ = 2000
MOST_BYTES_READ = 4 * 1024 * 1024
UNWATCHED = frozenset({".git", ".DS_Store"})

_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MATTER_FOLDER = re.compile(r"work/[^/.][^/]*/", re.IGNORECASE)
_MATTER = re.compile(r"work/[^/.][^/]*(?:/readme)?\.md", re.IGNORECASE)
_NOTE = re.compile(r"memory/(?:[^/]+/)*[^/.][^/]*\.(?:md|markdown|txt)", re.IGNORECASE)
_MAYBE_LINKED = re.compile(r"work|memory|(?:work|memory)/[^/.]+", re.IGNORECASE)
_UNREADABLE = (Conflict, Forbidden, Invalid, NotFound, TooLarge)


def furnish(root: Path) -> None:
    """Add whichever starter files and folders are missing."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    present = {path.name.casefold() for path in root.iterdir()}
    for name in {"work", "memory"} - present:
        (root / name).mkdir(exist_ok=True)
    for name, text in STARTER_FILES.items():
        if name.casefold() not in present:
            with suppress(FileExistsError), (root / name).open("x", encoding="utf-8") as file:
                file.write(text)


def read_top(root: Path, name: str) -> str:
    """AGENTS.md or HEARTBEAT.md, in whatever case it was saved. Empty if there is none."""
    spelt = _spelling(root, name)
    return _text(root, spelt) if spelt else ""


def write_top(root: Path, name: str, text: str) -> None:
    Confined(root, (root,)).write(_spelling(root, name) or name, text.encode())


def instructions(root: Path) -> tuple[str, str | None]:
    """AGENTS.md, or else why it cannot be read."""
    try:
        return home.without_comments(read_top(root, home.INSTRUCTIONS)).strip(), None
    except _UNREADABLE as refusal:
        return "", refusal.message


def _spelling(root: Path, name: str) -> str | None:
    if os.path.lexists(root / name):
        return name
    with suppress(OSError), os.scandir(root) as entries:
        return next((one.name for one in entries if one.name.casefold() == name.casefold()), None)
    return None


def _text(root: Path, path: str) -> str:
    with Confined(root, (root,)).reading(path) as file:
        data = file.read(MOST_FILE_BYTES + 1)
    if b"\0" in data:
        raise Invalid(_("{path} is not UTF-8 text. Save it again as UTF-8.", path=path))
    cut = f"\n\n[{path} is cut here, at 64 KiB.]" if len(data) > MOST_FILE_BYTES else ""
    return plain_text(data[:MOST_FILE_BYTES]) + cut


# Keyed on the file's mark, so that a beat reads only what has changed.
@lru_cache(maxsize=4 * MOST_FILES_READ)
def _matter(root: Path, path: str, mark: FileMark) -> Matter | None:
    return home.unfinished_matter(shown(path), _text(root, path))


@lru_cache(maxsize=4 * MOST_FILES_READ)
def _until(root: Path, path: str, mark: FileMark, zone: tzinfo) -> datetime | None:
    text = _text(root, path)
    try:
        return home.note_until(text, zone)
    except Invalid as error:
        message = _("The until date in {path} cannot be read. {cause}", path=path, cause=error)
        raise Invalid(message) from error


class Home:
    """One look at a home. Its files are listed at once, and read only if `contents` is needed."""

    def __init__(self, root: Path, zone: tzinfo) -> None:
        self.root, self._zone = root, zone
        self.marks: dict[str, FileMark] = {}
        self.whole = True
        self._problems: list[str] = []
        self._list(str(root.resolve()), "", None)
        if not self.whole:
            self._problems.append(
                _(
                    "The home has over {count} files or {depth} levels, too many to watch, "
                    "so no beat is skipped. Move large folders out of it.",
                    count=f"{MOST_ENTRIES:,}",
                    depth=MAX_DEPTH,
                )
            )

    def _list(self, name: str, prefix: str, parent: int | None) -> None:
        try:
            folder = os.open(name, _OPEN_FOLDER, dir_fd=parent)
            try:
                for inner in self._mark(folder, prefix):
                    self._list(inner, f"{prefix}{inner}/", folder)
            finally:
                os.close(folder)
        except OSError as error:
            path = prefix or self.root
            self._problems.append(
                _("The folder {path} cannot be read: {cause}.", path=path, cause=error.strerror)
            )

    def _mark(self, folder: int, prefix: str) -> list[str]:
        """Gives the folders within."""
        inner = []
        with os.scandir(folder) as entries:
            for entry in entries:
                if len(self.marks) >= MOST_ENTRIES or prefix.count("/") > MAX_DEPTH:
                    self.whole = False
                    break
                if entry.name in UNWATCHED:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    self.marks[f"{prefix}{entry.name}/"] = FOLDER
                    inner.append(entry.name)
                    continue
                try:
                    stat = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                self.marks[prefix + entry.name] = (stat.st_ctime_ns, stat.st_size, stat.st_ino)
        return inner

    @cached_property
    def contents(self) -> Contents:
        root, marks = self.root, self.marks
        checklist = self._reading(lambda: home.checklist_items(read_top(root, home.CHECKLIST)))
        readmes, notes = self._named(_MATTER), self._named(_NOTE)
        matters = [self._reading(_matter, root, path, marks[path]) for path in readmes]
        untils = {
            path: self._reading(_until, root, path, marks[path], self._zone) for path in notes
        }
        self._reading(read_top, root, home.INSTRUCTIONS)
        self._report_unread()
        return Contents(
            checklist or [],
            [matter for matter in matters if matter],
            [Memory(path=shown(path), until=until) for path, until in untils.items() if until],
            [shown(problem) for problem in self._problems],
        )

    def _named(self, pattern: re.Pattern[str]) -> list[str]:
        found = sorted(filter(pattern.fullmatch, self.marks))
        totals = accumulate(min(self.marks[path][1], MOST_FILE_BYTES) for path in found)
        room = min(MOST_FILES_READ, sum(total <= MOST_BYTES_READ for total in totals))
        if unread := found[room:]:
            self._problems.append(
                _(
                    "There is too much to read: from {path} on, {count} are left out.",
                    path=unread[0],
                    count=len(unread),
                )
            )
        return found[:room]

    def _reading(self, read: Callable[..., T], *arguments: object) -> T | None:
        try:
            return read(*arguments)
        except _UNREADABLE as refusal:
            self._problems.append(refusal.message)
            return None

    def _report_unread(self) -> None:
        """Places where a matter or a note could be, and would not be seen."""
        known = {path.casefold() for path in self.marks}
        for path in sorted(filter(_MATTER_FOLDER.fullmatch, self.marks)):
            if f"{path.casefold()}readme.md" not in known and self.whole:
                self._problems.append(_("{path} has no README.md.", path=path))
        for path in self.marks:
            if _MAYBE_LINKED.fullmatch(path) and (self.root / path).is_symlink():
                self._problems.append(_("{path} is a link, and is not followed.", path=path))
