"""Values for paths and filters. They are the same at every size of history."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from benchmarks.history import RARE
from benchmarks.install import Install, Json

_PLACEHOLDER = re.compile(r"([\w-]+)/\{\w+(?::\w+)?\}")


class Samples:
    def __init__(self, install: Install) -> None:
        run = install.rows("SELECT id, task_id, chat_id FROM runs WHERE kind = 'agent' LIMIT 1")[0]
        me = install.server.get("/me")
        self.task, self.run, self.chat = run.task_id, run.id, run.chat_id
        self._in_path = {
            "tasks": self.task,
            "runs": self.run,
            "chats": self.chat,
            "agents": "main",
            "users": me["name"],
            "workspaces": me["workspace"],
            "settings": "channels",
        }
        self._in_query: dict[str, list[Any]] = {
            "agent": ["main", RARE],
            "q": ["task", RARE],
            "ref": [RARE],
            "task_id": [self.task],
            "chat_id": [self.chat],
        }

    def filled(self, path: str) -> str:
        return _PLACEHOLDER.sub(lambda found: f"{found[1]}/{self._in_path[found[1]]}", path)

    def queries(self, fields: dict[str, Json], definitions: Json) -> Iterator[tuple[str, str]]:
        """A label and a query string for each value of each field, one filter at a time."""
        for name, schema in fields.items():
            for value in self._in_query.get(name) or _choices(schema, definitions):
                yield f"?{name}={value}", f"?{urlencode({name: value})}"


def _choices(schema: Json, definitions: Json) -> list[str]:
    if "$ref" in schema:
        return _choices(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if schema.get("type") == "boolean":
        return ["true", "false"]
    nested = [one for option in schema.get("anyOf", ()) for one in _choices(option, definitions)]
    return [*schema.get("enum", ()), *nested]
