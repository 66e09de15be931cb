"""A channel's URL: what kind it is, whether it may be saved, and how much of it may be shown."""

import base64
import re
import secrets
from typing import Literal

from hourhand.domain.resource import DESKTOP_URL
from hourhand.errors import Forbidden, Invalid
from hourhand.i18n import _
from hourhand.network import parse_http_url, require_public

MAX_URL_LENGTH = 4096

Kind = Literal["desktop", "webhook", "apprise"]
_KINDS: dict[str, Kind] = {"desktop": "desktop", "http": "webhook", "https": "webhook"}
# Sent our own JSON, these would refuse it, drop it with a 200, or post its text unescaped.
_CHAT_HOSTS = {
    "chat.googleapis.com": "gchat",
    "discord.com": "discord",
    "discordapp.com": "discord",
    "hooks.slack.com": "slack",
    "hooks.slack-gov.com": "slack",
    "oapi.dingtalk.com": "dingtalk",
    "open.feishu.cn": "feishu",
    "open.larksuite.com": "lark",
    "qyapi.weixin.qq.com": "wecombot",
}


def kind_of(url: str) -> Kind:
    return _KINDS.get(scheme_of(url), "apprise")


def scheme_of(url: str) -> str:
    """For the webhook URL that a chat service hands out, the scheme of that service."""
    scheme, _separator, rest = url.strip().lower().partition("://")
    return _CHAT_HOSTS.get(rest.partition("/")[0], scheme) if scheme == "https" else scheme


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def inspect_url(url: str, allow_private: bool) -> str:
    """Check a URL that is being saved, and return its label. Blocks: call it in a thread."""
    url = url.strip()
    _check_shape(url)
    match kind_of(url):
        case "desktop":
            if url.lower() != DESKTOP_URL:
                raise Invalid(_("Write desktop:// with nothing after it."), field="url")
            check_desktop_allowed(allow_private)
            return "desktop"
        case "webhook":
            if not allow_private:
                require_public(url, "url")
            return _label("webhook", parse_http_url(url, "url").host)
        case "apprise":
            from hourhand.channels.services.plugin import inspect_service

            return _label(*inspect_service(url, allow_private))


def check_desktop_allowed(allow_private: bool) -> None:
    if not allow_private:
        raise Forbidden(_("Only an admin may send to the server's desktop."), field="url")


def _check_shape(url: str) -> None:
    if len(url) > MAX_URL_LENGTH:
        raise Invalid(
            _("A channel's URL can be at most {limit} characters long.", limit=MAX_URL_LENGTH),
            field="url",
        )
    if not url.isprintable():
        raise Invalid(
            _("The URL holds a line break or an invisible character. Paste it again."), field="url"
        )
    if not re.match(r"[A-Za-z0-9]+://", url):
        raise Invalid(
            _("The URL must start with its service, such as https://, slack:// or mailto://."),
            field="url",
        )


def _label(service: str, host: str | None) -> str:
    return _("{service} to {host}", service=service, host=host) if host else service
