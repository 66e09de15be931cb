"""A tool that an agent can call, defined once for every backend."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from hourhand.errors import Invalid

Arguments = TypeVar("Arguments", bound=BaseModel)


@dataclass(frozen=True)
class Tool(Generic[Arguments]):
    """The handler raises a HourhandError for anything that the model should read and act on."""

    name: str
    description: str
    arguments: type[Arguments]
    handler: Callable[[Arguments], Awaitable[str]]
    example: str
    """Correct arguments as JSON, shown when a call is wrong."""
    read_only: bool = False

    async def call(self, given: Mapping[str, Any]) -> str:
        try:
            return await self.handler(self.arguments.model_validate(given))
        except ValidationError as error:
            causes = "; ".join(
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()
            )
            raise self._wrong_call(causes) from error
        except Invalid as error:
            raise self._wrong_call(str(error)) from error

    def _wrong_call(self, cause: str) -> Invalid:
        return Invalid(f"{cause}\nA correct call: {self.name}({self.example})")


def spelled_out(arguments: Mapping[str, Any]) -> str:
    """For a person to approve. A value's own lines are indented, so none can pose as another."""
    return "\n".join(f"{_plain(name)}: {_plain(value)}" for name, value in arguments.items())


def _plain(value: object) -> str:
    if isinstance(value, str) and value.replace("\n", "").replace("\t", "").isprintable():
        return value.replace("\n", "\n    ")
    return json.dumps(value)
