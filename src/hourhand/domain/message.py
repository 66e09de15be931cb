"""What is sent to a channel, where it goes, and what came of one attempt."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    """The same on every retry, so that a receiver can drop a repeat."""
    type: str
    """Such as "result", "reminder", "failure", "recovery", "notice" or "test"."""
    title: str
    text: str
    markdown: bool = False
    """Whether the text is Markdown. Any other text arrives as typed."""
    link: str | None = None
    task: dict[str, Any] | None = None
    run: dict[str, Any] | None = None
    """`task` and `run` hold JSON values only; webhooks receive them as they are."""


@dataclass(frozen=True, slots=True)
class Destination:
    url: str = field(repr=False)
    signing_secret: str | None = field(default=None, repr=False)
    allow_private: bool = False


@dataclass(frozen=True, slots=True)
class Receipt:
    sent: bool
    error: str | None = None
    """Safe to show and to log: it holds no part of the URL."""
    permanent: bool = False
    """Trying again cannot help until someone changes the channel."""
    retry_after: float | None = None
    """Seconds that the receiver asked us to wait."""
    parts_sent: int = 0
    """Parts of a split text that have arrived in all attempts. Pass it to the next one."""
