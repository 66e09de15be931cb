import pytest
from apprise.plugins.ntfy import NotifyNtfy

from hourhand.channels.sender import Sender
from tests.support.receivers import PATIENCE, NtfyReceiver, SmtpReceiver, WebhookReceiver


@pytest.fixture
async def sender():
    sender = Sender(timeout=PATIENCE)
    yield sender
    await sender.aclose()


@pytest.fixture
def hook():
    with WebhookReceiver() as receiver:
        yield receiver


@pytest.fixture
def ntfy(monkeypatch):
    monkeypatch.setattr(NotifyNtfy, "request_rate_per_sec", 0)
    with NtfyReceiver() as receiver:
        yield receiver


@pytest.fixture
def smtp():
    with SmtpReceiver() as receiver:
        yield receiver
