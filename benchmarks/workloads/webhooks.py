"""Reminders sent to one signed webhook, from the due instant until each is recorded as sent."""

from collections.abc import Iterator

import httpx2

from benchmarks.figure import Figure
from benchmarks.firing import when_due
from benchmarks.install import installed
from benchmarks.loopback import receiver
from benchmarks.peers import posting
from benchmarks.timing import apart, verify
from hourhand.channels.sender import AT_ONCE
from tests.support.api import reminder


def measure(quick: bool) -> Iterator[Figure]:
    count = 500 if quick else 5000
    with receiver() as url:
        ours = _deliver(url, count)
        verify("our webhooks", _received(url), count)
        bare = apart(posting.loop, url, count, AT_ONCE["webhook"])
        verify("all webhooks", _received(url), 2 * count)
    label = f"{count:,} webhook deliveries"
    yield Figure(label, count / ours, "/s", "httpx2 loop", count / bare, at_least=0.7)


def _deliver(url: str, count: int) -> float:
    with installed() as install:
        install.server.post("/channels", {"name": "hook", "url": url})
        due = when_due(install, count, reminder(), channels=["hook"])
        install.when_dispatched(due)
        seconds = install.when_none("deliveries WHERE status = 'pending'", poll=0.01) - due
        install.expect(count, "deliveries WHERE status = 'sent'")
    return seconds


def _received(url: str) -> int:
    return int(httpx2.get(url, trust_env=False).text)
