"""How a server is set up: `HOURHAND_*` variables, over `config.toml`, over the defaults."""

import tomllib
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict

from hourhand.config import DataFolder
from hourhand.errors import Invalid


def _split(given: object) -> object:
    return given.replace(",", " ").split() if isinstance(given, str) else given


Words = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Url = Annotated[str, Field(pattern=r"^https?://[^/\s]+")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HOURHAND_", env_ignore_empty=True, extra="forbid")

    host: str = "127.0.0.1"
    port: int = Field(4270, ge=0, le=65535)
    public_url: Url | None = None
    allowed_hosts: Words = []
    database_url: str | None = Field(None, repr=False)
    secret_key: str | None = Field(None, repr=False)
    model: str | None = None
    agent_capacity: int = Field(8, ge=1)
    script_capacity: int = Field(16, ge=1)
    history_days: int = Field(90, ge=1, le=36500)
    grace_seconds: float = Field(10, ge=0)
    lease_seconds: float = Field(30, gt=0)
    node_labels: Words = []
    ping_url: Url | None = Field(None, repr=False)
    log_format: Literal["text", "json"] = "text"

    def link_base(self, reached_at: object) -> str:
        """What links start with: the public URL, or else where the server was reached."""
        return (self.public_url or str(reached_at)).rstrip("/")


def load_settings(folder: DataFolder, **overrides: Any) -> Settings:
    try:
        saved = {}
        if folder.config.exists():
            saved = tomllib.loads(folder.config.read_text(encoding="utf-8-sig"))
        saved = {name.lower(): value for name, value in saved.items()}
        return Settings(**saved | EnvSettingsSource(Settings)() | overrides)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise Invalid(f"{folder.config} is not valid UTF-8 TOML: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        raise Invalid(
            f"{fault['msg']}. Correct it in {folder.config} or HOURHAND_{name.upper()}.", field=name
        ) from None
