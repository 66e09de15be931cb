"""The credentials with which CLI agents reach their turn's tools. Each ends with its turn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hourhand.domain.account import RUN_TOKEN_PREFIX
from hourhand.domain.backend import McpServer
from hourhand.domain.tool import Tool
from hourhand.store.vault import digest, new_secret


class LiveTools:
    def __init__(self, server_url: str) -> None:
        self._url = f"{server_url}/mcp"
        self._lent: dict[str, Sequence[Tool[Any]]] = {}

    @contextmanager
    def lend(self, tools: Sequence[Tool[Any]]) -> Iterator[McpServer]:
        token = new_secret(RUN_TOKEN_PREFIX)
        self._lent[digest(token)] = tools
        try:
            yield McpServer("hourhand", url=self._url, headers={"Authorization": f"Bearer {token}"})
        finally:
            del self._lent[digest(token)]

    def find(self, token: str) -> Sequence[Tool[Any]] | None:
        return self._lent.get(digest(token))
