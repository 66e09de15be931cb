"""Rough token counts, for budgets and limits, and the cutting of text to size."""

from pydantic_ai.messages import ModelMessage
from pydantic_ai.tools import ToolDefinition

BYTES_PER_TOKEN = 4
"""Bytes, not characters, which keeps the count about right for Japanese and Chinese."""
TOKENS_PER_PART = 4


def tokens_in(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def tokens_of(item: ModelMessage | ToolDefinition) -> int:
    if isinstance(item, ToolDefinition):
        return tokens_in(f"{item.name}{item.description}{item.parameters_json_schema}")
    contents = (getattr(part, "content", None) or getattr(part, "args", "") for part in item.parts)
    return sum(TOKENS_PER_PART + tokens_in(str(content)) for content in contents)


def clip(text: str, limit: int) -> str:
    """At most about `limit` bytes of valid UTF-8: the head and the tail, with the cut marked."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    head, tail = data[: limit * 3 // 4], data[len(data) - limit // 4 :]
    mark = f"\n[… {len(data) - limit} bytes left out …]\n"
    return head.decode(errors="ignore") + mark + tail.decode(errors="ignore")
