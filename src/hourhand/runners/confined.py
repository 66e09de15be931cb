"""File access that stays inside given folders. Everything here blocks: use a thread.

A path is resolved and checked, then opened one name at a time without following links, so a
link that is swapped in between the two steps fails to open instead of leading out.
"""

import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from hourhand.errors import Conflict, Forbidden, Invalid, NotFound

MAX_DEPTH = 40
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


@dataclass(frozen=True)
class Confined:
    start: Path
    """Where relative paths begin."""
    roots: tuple[Path, ...]
    home: Path | None = None
    """What `~` stands for."""
    hidden: Sequence[Path] = ()
    """Out of reach even where a root contains them, unless that root is itself inside one."""

    @contextmanager
    def reading(self, path: str) -> Iterator[BinaryIO]:
        with self._parent(path) as (folder, name), open_regular(name, folder) as file:
            yield file

    def write(self, path: str, data: bytes) -> None:
        """Replace a file in one step, keeping its permissions and making its folders."""
        with self._parent(path, writing=True) as (folder, name):
            mode = None
            with suppress(FileNotFoundError), open_regular(name, folder) as earlier:
                mode = os.fstat(earlier.fileno()).st_mode & 0o777
            draft = f".{secrets.token_hex(8)}.tmp"
            created = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
            try:
                with open(created, "wb") as file:
                    if mode is not None:
                        os.fchmod(created, mode)
                    file.write(data)
                    file.flush()
                    os.fsync(created)
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            except OSError:
                os.unlink(draft, dir_fd=folder)
                raise

    def remove(self, path: str) -> None:
        with self._parent(path) as (folder, name):
            os.unlink(name, dir_fd=folder)

    def walk(self, path: str) -> Iterator[tuple[Path, list[str], list[str], int]]:
        """Like `os.fwalk`, sorted, with places relative to `path`. Links are not followed."""
        root, names = self._locate(path)
        hidden = self._hidden_under(root)
        with _explained(path), _descend(root, names) as top:
            for where, folders, files, descriptor in os.fwalk(dir_fd=top):
                here = root.joinpath(*names, where)
                folders[:] = sorted(name for name in folders if here / name not in hidden)
                shown = sorted(name for name in files if not hidden or here / name not in hidden)
                yield Path(where), folders, shown, descriptor
                if len(Path(where).parts) >= MAX_DEPTH:
                    folders.clear()

    @contextmanager
    def _parent(self, path: str, *, writing: bool = False) -> Iterator[tuple[int, str]]:
        root, names = self._locate(path)
        if writing and ".git" in map(str.lower, names):
            raise Forbidden(f"{path} is inside .git, where a change could run commands.")
        with _explained(path), _descend(root, names[:-1], create=writing) as folder:
            yield folder, names[-1] if names else "."

    def _locate(self, path: str) -> tuple[Path, tuple[str, ...]]:
        first, _, rest = path.partition("/")
        if first == "~" and self.home is None:
            raise Forbidden(f"{path} is outside the folders that you may use.")
        try:
            real = _real(self.home / rest if self.home and first == "~" else self.start / path)
        except (ValueError, OSError, RecursionError) as error:
            raise Invalid("The path cannot be followed.", field="path") from error
        for root in self._real_roots:
            hidden = self._hidden_under(root)
            if real.is_relative_to(root) and not any(_within(real, each) for each in hidden):
                return root, real.relative_to(root).parts
        raise Forbidden(f"{path} is outside the folders that you may use.")

    @cached_property
    def _real_roots(self) -> list[Path]:
        """Resolved once, so that a root later swapped for a link is not followed."""
        return [_real(root) for root in self.roots]

    def _hidden_under(self, root: Path) -> list[Path]:
        return [each for each in map(_real, self.hidden) if _within(each, root)]


def open_regular(name: str, folder: int) -> BinaryIO:
    """Never waits on a pipe, reads a device or follows a link."""
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "Not a regular file")
    return open(descriptor, "rb")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _within(path: Path, folder: Path) -> bool:
    """Ignores case, as the file systems of macOS do."""
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())


@contextmanager
def _descend(root: Path, names: tuple[str, ...], *, create: bool = False) -> Iterator[int]:
    if create:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = os.open(root, _FOLDER)
    try:
        for name in names:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            outer, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NotFound(f"{path} does not exist.") from error
    except OSError as error:
        raise Conflict(f"{path}: {error.strerror}.") from error
