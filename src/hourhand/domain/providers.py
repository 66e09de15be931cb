"""The environment variables that each model provider is usually set up with."""

from collections.abc import Mapping
from typing import NamedTuple

from hourhand.domain.backend import Provider


class Variables(NamedTuple):
    url: str
    keys: tuple[str, ...]

    def url_in(self, environment: Mapping[str, str]) -> str | None:
        return environment.get(self.url) or None

    def key_in(self, environment: Mapping[str, str]) -> str | None:
        return next(filter(None, map(environment.get, self.keys)), None)


_OPENAI = Variables("OPENAI_BASE_URL", ("OPENAI_API_KEY",))
VARIABLES: dict[Provider, Variables] = {
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "anthropic": Variables("ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "google": Variables("GOOGLE_GEMINI_BASE_URL", ("GOOGLE_API_KEY", "GEMINI_API_KEY")),
}
