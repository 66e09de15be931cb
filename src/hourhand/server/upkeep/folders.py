"""The folders in a backup. Runs write in them meanwhile, so nothing there is trusted."""

import os
import shutil
import stat
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

from hourhand.config import MIB
from hourhand.errors import Invalid
from hourhand.server.upkeep.archive import Reader, Writer

FOLDERS = ("agents", "skills", "tasks", "chats")
DEEPEST = 100
LONGEST_PATH = 700


class Packer:
    def __init__(self, archive: Writer, scratch: Path) -> None:
        self._archive, self._scratch = archive, scratch
        self.files = 0
        self.left_out: list[str] = []

    def add_folders(self, root: Path) -> None:
        for name in FOLDERS:
            # Only an admin can have made one of these a link, to another disk say.
            if (root / name).is_dir():
                self._add_folder(name, os.open(root / name, os.O_RDONLY))

    def _add_folder(self, name: str, handle: int) -> None:
        """By handle, so that swapping a folder for a link cannot lead outside."""
        try:
            self._archive.add(_member(name, os.fstat(handle), tarfile.DIRTYPE))
            for entry in sorted(os.listdir(handle)):
                self._add_entry(f"{name}/{entry}", entry, handle)
        finally:
            os.close(handle)

    def _add_entry(self, name: str, entry: str, parent: int) -> None:
        if name.count("/") > DEEPEST or len(os.fsencode(name)) > LONGEST_PATH:
            self.left_out.append(f"{name}: The path is too long")
            return
        try:
            found = os.lstat(entry, dir_fd=parent)
            if stat.S_ISLNK(found.st_mode):
                target: str | int = os.readlink(entry, dir_fd=parent)
            elif stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode):
                target = os.open(entry, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
            else:
                return
        except FileNotFoundError:
            return
        except OSError as error:
            self.left_out.append(f"{name}: {error.strerror}")
            return
        if isinstance(target, str):
            link = _member(name, found, tarfile.SYMTYPE)
            link.linkname = target
            self._archive.add(link)
        elif stat.S_ISDIR(os.fstat(target).st_mode):
            self._add_folder(name, target)
        else:
            self._add_file(name, target)

    def _add_file(self, name: str, handle: int) -> None:
        """Through a copy, since the size is written first and the file may shrink."""
        with (
            open(handle, "rb", buffering=0) as file,
            tempfile.SpooledTemporaryFile(4 * MIB, dir=str(self._scratch)) as copy,
        ):
            member = _member(name, found := os.fstat(handle), tarfile.REGTYPE)
            while member.size < found.st_size and (chunk := file.read(MIB)):
                member.size += copy.write(chunk)
            copy.seek(0)
            self._archive.add(member, copy)
        self.files += 1


def _member(name: str, found: os.stat_result, kind: bytes) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.type, member.mode, member.mtime = kind, found.st_mode & 0o777, int(found.st_mtime)
    return member


def unpack(archive: Reader, into: Path) -> None:
    """A link may point anywhere, as a virtual environment's do, but is never written through."""
    folders = {PurePosixPath()}
    for member in archive.files():
        name = PurePosixPath(member.name)
        inside = name.parent in folders and name.name not in ("", "..") and name.parts[0] in FOLDERS
        path = into / name
        if not inside or os.path.lexists(path) or (len(name.parts) == 1 and not member.isdir()):
            raise Invalid(f"The backup holds an unsafe path, {member.name!r}.")
        if member.isdir():
            path.mkdir(member.mode & 0o777 | 0o700)
            folders.add(name)
        elif member.issym():
            path.symlink_to(member.linkname)
        else:
            with archive.content(member) as content, path.open("xb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(member.mode & 0o777)
            os.utime(path, (member.mtime, member.mtime))
