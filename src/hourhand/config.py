"""Where an install keeps its files. Light enough for every CLI command to import."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

MIB = 1024 * 1024
OWN_HEADER = "Hourhand-Api"
"""On every response, so that a client can tell it from a proxy's or another program's."""


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @classmethod
    def locate(cls) -> "DataFolder":
        if chosen := os.environ.get("HOURHAND_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        from platformdirs import user_data_path

        return cls(user_data_path("hourhand").resolve())

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def database(self) -> Path:
        return self.root / "hourhand.db"

    @property
    def token(self) -> Path:
        return self.root / "token"

    @property
    def key(self) -> Path:
        return self.root / "secret.key"

    @property
    def address(self) -> Path:
        """Holds the URL of the running server, which keeps it locked."""
        return self.root / "server.url"

    @property
    def lock(self) -> Path:
        return self.root / "server.lock"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    def home(self, owner_id: int, agent: str) -> Path:
        return self.root / "agents" / str(owner_id) / agent

    def task(self, task_id: int) -> Path:
        return self.root / "tasks" / str(task_id)

    def chat(self, chat_id: int) -> Path:
        return self.root / "chats" / str(chat_id)

    def drafts(self, owner_id: int) -> Path:
        """Where a test of an unsaved task works."""
        return self.root / "drafts" / str(owner_id)

    def server_url(self) -> str | None:
        """None unless that server is alive: after a crash, anything may have taken its port."""
        with suppress(FileNotFoundError), self.address.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read()
        return None

    @contextmanager
    def advertising(self, url: str) -> Iterator[None]:
        write_private(self.address, url)
        with self.address.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
        if not self.server_url():  # Another node may have put its own there.
            self.address.unlink(missing_ok=True)

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.chmod(0o700)


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(mode=0o600)
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
