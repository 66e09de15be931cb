"""The backup file: a gzipped tar, written and read as a stream.

It holds the manifest, then the rows as numbered parts of JSON lines, then the folders.
"""

import gzip
import io
import json
import secrets
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from hourhand.config import MIB
from hourhand.errors import Invalid, Unavailable
from hourhand.store import schema
from hourhand.store.copying import Batch, Layout
from hourhand.store.vault import Vault

FORMAT = 1
MANIFEST = "hourhand-backup.json"
ROWS = "database/"
PART_SIZE = MIB


class Secrets(BaseModel):
    key: str | None
    ping_url: str | None


class Sealed(BaseModel):
    salt: str
    text: str

    @classmethod
    def of(cls, contents: Secrets, passphrase: str) -> "Sealed":
        salt = secrets.token_hex(16)
        return cls(salt=salt, text=Vault(passphrase, salt).seal(contents.model_dump_json()))

    def open(self, passphrase: str) -> Secrets:
        try:
            return Secrets.model_validate_json(Vault(passphrase, self.salt).open(self.text))
        except Unavailable:
            raise Invalid("That is not the passphrase of this backup.") from None


class Manifest(BaseModel):
    format: int = FORMAT
    version: str
    created_at: datetime
    layout: Layout
    config: dict[str, Any]
    """The settings that are not secret."""
    sealed: Sealed | None


class Writer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def add(self, member: tarfile.TarInfo, content: IO[bytes] | None = None) -> None:
        self._tar.addfile(member, content)
        _forget_members(self._tar)

    def add_database(self, manifest: Manifest, batches: Iterable[Batch]) -> None:
        self._add_bytes(MANIFEST, manifest.model_dump_json(indent=2).encode())
        for number, part in enumerate(_parts(batches), 1):
            self._add_bytes(f"{ROWS}{number:06}.jsonl", part)

    def _add_bytes(self, name: str, content: bytes) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode = len(content), 0o600
        self.add(member, io.BytesIO(content))


@contextmanager
def writing(file: IO[bytes]) -> Iterator[Writer]:
    # Level 3 takes half the time of the default, for a file that is little larger.
    with (
        gzip.GzipFile("", "wb", 3, file) as packed,
        tarfile.open(fileobj=packed, mode="w|") as tar,
    ):
        yield Writer(tar)


def _parts(batches: Iterable[Batch]) -> Iterator[bytes]:
    part = bytearray()
    for batch in batches:
        part += f"{json.dumps(batch, ensure_ascii=False, separators=(',', ':'))}\n".encode()
        if len(part) >= PART_SIZE:
            yield bytes(part)
            part.clear()
    yield bytes(part)


class Reader:
    """Take `manifest`, `batches` and `files` in that order."""

    def __init__(self, path: Path, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self._member = tar.next()
        if not (self._member and self._member.name == MANIFEST and self._member.size <= MIB):
            raise _foreign(path)
        fields = json.load(self.content(self._member))
        if fields["format"] > FORMAT or fields["layout"]["revision"] not in schema.REVISIONS:
            raise Invalid(
                f"{path} was made by a newer Hourhand ({fields['version']}). Upgrade to restore it."
            )
        self.manifest = Manifest.model_validate(fields)
        self._advance()

    def batches(self) -> Iterator[Batch]:
        while self._member and self._member.name.startswith(ROWS):
            yield from map(json.loads, self.content(self._member))
            self._advance()

    def files(self) -> Iterator[tarfile.TarInfo]:
        while self._member:
            yield self._member
            self._advance()

    def content(self, member: tarfile.TarInfo) -> IO[bytes]:
        if not (member.isfile() and (content := self._tar.extractfile(member))):
            raise tarfile.ReadError(f"{member.name!r} is not a file")
        return content

    def _advance(self) -> None:
        self._member = self._tar.next()
        _forget_members(self._tar)


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """Leaving the block checks the checksum of the whole file, so trust nothing until then."""
    with gzip.open(path) as packed:
        try:
            tar = tarfile.open(fileobj=packed, mode="r|")  # noqa: SIM115
        except (gzip.BadGzipFile, tarfile.ReadError):
            raise _foreign(path) from None
        except (EOFError, zlib.error) as error:
            raise _damaged(path) from error
        try:
            with tar:
                yield Reader(path, tar)
            while packed.read(MIB):
                pass
        except _DAMAGE as error:
            raise _damaged(path) from error


_DAMAGE = (
    *(EOFError, gzip.BadGzipFile, zlib.error, tarfile.TarError),
    *(UnicodeDecodeError, json.JSONDecodeError, ValidationError, KeyError, TypeError),
)


def _foreign(path: Path) -> Invalid:
    return Invalid(f"{path} is not a file made by `hourhand backup`.")


def _damaged(path: Path) -> Invalid:
    return Invalid(f"{path} is cut short or damaged. Copy it again, or use another backup.")


def _forget_members(tar: tarfile.TarFile) -> None:
    """Even as a stream, tarfile would keep a record of every member in memory."""
    vars(tar)["members"].clear()
