"""Keeps a message's text from pinging anyone.

A service's own switch or escape is used where it has one. Elsewhere a zero-width space breaks
each mention, which then looks the same.
"""

import re
from typing import Any

from hourhand.channels.markup import WEB_LINK
from hourhand.channels.services.plugin import Plugin, family

# Not in an email address. Markdown also reads a character reference as the sign.
_AT = r"(?<![A-Za-z0-9])@(?=\S)|&(?=#|commat;)"
_AT_TAG = r"<(?=at\b)"
_BROADCAST = r"<(?=!)"
_IN_BRACKETS = r"(?<=<)@"

# What begins a mention, by the plugin's module.
_OPENINGS = {
    **dict.fromkeys(("cliq", "fluxer", "guilded", "matrix", "nextcloudtalk"), _AT),
    **dict.fromkeys(("rocketchat", "ryver", "synology", "telegram", "zulip"), _AT),
    **dict.fromkeys(("github", "mastodon", "misskey", "twitter"), _AT),
    **dict.fromkeys(("mattermost", "slack"), f"{_AT}|{_BROADCAST}"),
    **dict.fromkeys(("feishu", "lark", "workflows"), _AT_TAG),
    **dict.fromkeys(("webexteams", "wecombot"), _IN_BRACKETS),
    "kook": r"\((?=met|rol)",
    "notifiarr": "@",
}
# A handle in a web address is left alone, or the link would break.
_ADDRESS = r"\bhttps?://[a-z0-9.-]+/(?:[\w./-]*/)?@(?!(?:all|channel|everyone|here|room)\b)(?=\w)"


def silence(plugin: Plugin) -> None:
    """Turn on the service's own switch, if it has one."""
    match family(plugin):
        case "discord":
            _allow_only_chosen_mentions(plugin)
        case "matrix":
            _declare_no_mentions(plugin)
        case "slack" | "google_chat":
            _escape_all_but_links(plugin)


def defuse(plugin: Plugin, text: str) -> str:
    """The text with its mentions broken, unless `silence` is enough."""
    opening = _OPENINGS.get(family(plugin))
    if not opening or _is_silent(plugin):
        return text
    return re.sub(f"(?i){_ADDRESS}|(?P<opening>{opening})", _broken, text)


def _broken(found: re.Match[str]) -> str:
    return f"{found[0]}\u200b" if found["opening"] else found[0]


def _is_silent(plugin: Plugin) -> bool:
    match family(plugin):
        case "matrix":
            return bool(plugin.mode == "off")
        case "slack":
            # Only blocks find mentions in bare text, and a workflow gets its title unescaped.
            return not plugin.use_blocks and plugin.mode in ("hook", "gov-hook", "bot")
        case "telegram":
            # A chat with one person has a positive id, and nobody else in it to ping.
            return all(str(chat).isdecimal() for chat, _topic in plugin.targets)
        case _:
            return False


def _allow_only_chosen_mentions(plugin: Plugin) -> None:
    """Those of the URL's `ping` option. Apprise adds the text's, and misspells Discord's field."""
    chosen = plugin.ping_payload(*plugin.ping)
    allowed = chosen.pop("allow_mentions", {})
    everyone = {"everyone", "here"}.intersection(allowed.get("parse", ()))
    allowed["parse"] = ["everyone"] if everyone else []
    send = plugin._send

    def send_quietly(payload: dict[str, Any], **options: Any) -> Any:
        return send({**payload, "allowed_mentions": allowed}, **options)

    plugin.ping_payload = lambda *_texts: chosen
    plugin._send = send_quietly


def _declare_no_mentions(plugin: Plugin) -> None:
    """Matrix looks for mentions in the text only of a message that does not list its own."""
    fetch, encrypt = plugin._fetch, plugin._e2ee_encrypt

    def declared(content: Any) -> Any:
        return {**content, "m.mentions": {}} if content and "msgtype" in content else content

    plugin._fetch = lambda path, payload=None, *more, **options: fetch(
        path, declared(payload), *more, **options
    )
    plugin._e2ee_encrypt = lambda room, session, event: encrypt(
        room, session, {**event, "content": declared(event["content"])}
    )


def _escape_all_but_links(plugin: Plugin) -> None:
    """Slack and Google Chat write links and mentions alike, between angle brackets."""
    convert = plugin.dialect_convert
    plugin.dialect_convert = lambda *arguments, **options: re.sub(
        f"<(?!{WEB_LINK})", "&lt;", convert(*arguments, **options)
    )
