import traceback
from contextlib import suppress

import pytest
from apprise.plugins import N_MGR
from hypothesis import given
from hypothesis import strategies as st

from hourhand.channels.address import inspect_url
from hourhand.channels.services import plugin
from hourhand.domain.message import Destination
from hourhand.errors import Forbidden, Invalid

SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/SECRETdnlazkcOXrIdevi7FQ"


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("desktop://", "desktop"),
        (" HTTPS://me:SECRET@Example.com:8443/SECRET?k=SECRET\n", "webhook to example.com"),
        (SLACK, "slack"),
        (SLACK.replace("slack://", "https://hooks.slack.com/services/"), "slack"),
        (f"https://discord.com/api/webhooks/{'1' * 19}/SECRET", "discord"),
        ("tgram://123456789:SECRET_hijklmnop/1234", "telegram"),
        ("ntfy://SECRET", "ntfy"),
        ("ntfys://me:SECRET@ntfy.example.com/SECRET", "ntfy to ntfy.example.com"),
        ("mailtos://me:SECRET@example.com", "e-mail to example.com"),
        ("gotify://push.example.com/SECRET", "gotify to push.example.com"),
        ("pbul://o.SECRET", "pushbullet"),
        ("line://SECRET.SECRET/U123", "line"),
    ],
)
def test_the_label_names_only_the_service_and_a_real_host(url, label):
    assert inspect_url(url, allow_private=True) == label


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "must start with its service"),
        ("example.com/SECRET", "must start with its service"),
        ("SECRET://x", "known service"),
        ("https://me:SECRET@/x", "needs a host"),
        ("https://example.com:SECRET/", "host or port"),
        ("https://example.com/SECRET\r\nX: y", "line break"),
        ("https://example.com/" + "SECRET" * 1000, "at most 4096"),
        ("slack://SECRET", "It should look like slack://"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/SECRET", "should look like feishu://"),
        ("tgram://SECRET/1", "Telegram URL"),
        ("desktop://SECRET", "nothing after"),
        ("syslog://", "own machine"),
        ("dbus://", "own machine"),
        ("cups://localhost/SECRET", "own machine"),
        (SLACK + "?template=/SECRET.json", "template option"),
        (SLACK + "?TEMPLATE=/SECRET.json", "template option"),
        ("fcm://project/device?keyfile=/SECRET.json", "keyfile option"),
        ("mailto://me:x@example.com?pgppub=/SECRET.asc", "pgppub option"),
        ("ntfy://topic?attach=/SECRET", "attach option"),
    ],
    ids=lambda value: value[:40],
)
def test_a_refusal_gives_the_cause_and_no_credential(url, cause, caplog):
    caplog.set_level(1)
    with pytest.raises(Invalid, match=cause) as refusal:
        inspect_url(url, allow_private=True)
    assert refusal.value.field == "url"
    assert (
        "secret" not in ("".join(traceback.format_exception(refusal.value)) + caplog.text).lower()
    )


@pytest.mark.parametrize(
    "url",
    [
        "desktop://",
        "http://localhost/x",
        "json://127.0.0.1/x",
        "json://[::1]/x",
        "ntfy://localhost/topic",
        "mailto://me:x@example.com?smtp=127.0.0.1",
        "rsyslog://localhost",
    ],
)
def test_only_an_admin_may_aim_at_this_machine(url):
    assert inspect_url(url, allow_private=True)
    with pytest.raises(Forbidden):
        inspect_url(url, allow_private=False)


def test_a_member_may_use_a_hosted_service():
    assert inspect_url(SLACK, allow_private=False) == "slack"


def test_apprise_has_no_file_template_that_we_do_not_know():
    with_paths = {
        plugin.family(kind)
        for kind in N_MGR.plugins()
        if "Path" in str(kind.template_args.get("template", {}).get("name"))
    }
    assert with_paths == plugin.TEMPLATE_IS_FILE


@given(st.text("ab1.:/@?=&%[]#-", max_size=20))
def test_any_url_is_labelled_or_refused(rest):
    for scheme in ("https", "json", "mailto", "slack", "ntfy", "tgram", "matrix", "discord"):
        with suppress(Invalid):
            assert inspect_url(f"{scheme}://{rest}", allow_private=True)


def test_a_destination_hides_its_credentials():
    assert "SECRET" not in repr(Destination(SLACK, "whsec_SECRET"))
