"""A message in the format that a service shows best, in parts that fit its limit."""

import html
import re
import sys
from functools import partial
from typing import Any

from apprise import NotifyFormat, NotifyType, OverflowMode

from hourhand.channels import markup, splitting
from hourhand.channels.services import mentions
from hourhand.channels.services.plugin import Plugin, family
from hourhand.domain.message import Message

TEXT, MARKDOWN, HTML = NotifyFormat.TEXT, NotifyFormat.MARKDOWN, NotifyFormat.HTML

_TYPES = {"failure": NotifyType.FAILURE, "recovery": NotifyType.SUCCESS}
# These read Markdown even in what Apprise calls text.
_ALWAYS_MARKDOWN = frozenset({"discord", "fluxer", "guilded", "mattermost", "nextcloudtalk"})
# A backslash inside an address would become part of the link.
_URL_OR_MARKUP = re.compile(
    r"(?P<url>https?://[A-Za-z0-9_./:%?=&#+-]+)|[\\`*_~|<>\[\]#&]|^ *\d*[-+=.)]", re.MULTILINE
)
_ROOM_FOR_COUNTER = 40


def parts_of(plugin: Plugin, message: Message) -> list[dict[str, Any]]:
    """The arguments of each send. They are the same on every attempt, so a retry can resume."""
    _keep_text_whole(plugin, message)
    mentions.silence(plugin)
    title = mentions.defuse(plugin, markup.one_line(message.title))
    body, form = _body(plugin, message)
    body = _with_link(mentions.defuse(plugin, body), form, message)
    title_in_body = plugin.title_maxlen <= 0
    if title_in_body or family(plugin) in _ALWAYS_MARKDOWN:
        title = _as_typed(title, form)
    parts = [
        part
        for index, piece in enumerate(_pieces(plugin, title, body, form))
        for part in plugin._build_send_calls(
            title="" if index and title_in_body else title,
            body=piece,
            body_format=form,
            body_passthrough=False,
            notify_type=_TYPES.get(message.type, NotifyType.INFO),
            overflow=OverflowMode.SPLIT,
        )
    ]
    if len(parts) > 1:
        _number_titles(plugin, parts)
    return parts


def _keep_text_whole(plugin: Plugin, message: Message) -> None:
    # Lines past this limit would be dropped, not sent in another part.
    plugin.body_max_line_count = 0
    # We number the parts ourselves.
    plugin.overflow_display_count_threshold = sys.maxsize
    if family(plugin) == "email":
        plugin.body_maxlen = sys.maxsize
    if family(plugin) == "telegram" and not message.markdown and plugin.resolve_format() == HTML:
        plugin.dialect_convert = _telegram_lines


def _telegram_lines(body: str, _form: NotifyFormat) -> str:
    """Apprise's own conversion drops blank lines and indentation."""
    return re.sub(r"<br>|<br />\r\n", "\n", body).replace("&nbsp;", " ")


def _body(plugin: Plugin, message: Message) -> tuple[str, NotifyFormat]:
    text = markup.clean(
        message.text if message.text.strip() else message.title.strip() or message.type
    )
    form = _format(plugin, message.markdown)
    if not message.markdown:
        body = _as_typed(text, form)
    elif form == HTML:
        body = markup.to_html(text)
    elif form == MARKDOWN and markup.is_inert(text):
        body = text
    else:
        form = _format(plugin, markdown=False)
        body = _as_typed(markup.to_text(text) or text, form)
    return body, form


def _with_link(body: str, form: NotifyFormat, message: Message) -> str:
    if not message.link:
        return body
    if form == HTML:
        link = html.escape(message.link)
        gap = "" if message.markdown else "<br><br>"
        return f'{body}{gap}<a href="{link}">{link}</a>'
    return f"{body}\n\n{message.link}"


def _format(plugin: Plugin, markdown: bool) -> NotifyFormat:
    """The best of those that the service takes, unless the URL names one."""
    if family(plugin) in _ALWAYS_MARKDOWN:
        return MARKDOWN
    if markdown and (plugin.resolve_format() == HTML or family(plugin) == "matrix"):
        wanted = HTML
    else:
        wanted = MARKDOWN if markdown else TEXT
    return NotifyFormat(plugin.resolve_format(wanted))


def _as_typed(text: str, form: NotifyFormat) -> str:
    if form == HTML:
        # Only spaces that HTML would collapse are made hard, so that lines still wrap.
        lines = html.escape(text, quote=False).splitlines()
        return "<br>".join(re.sub(r"(?:^|(?<= )) ", "&nbsp;", line) for line in lines)
    return _URL_OR_MARKUP.sub(_escaped, text) if form == MARKDOWN else text


def _escaped(found: re.Match[str]) -> str:
    return found["url"] or f"{found[0][:-1]}\\{found[0][-1]}"


def _pieces(plugin: Plugin, title: str, body: str, form: NotifyFormat) -> list[str]:
    """Apprise cuts through words, links and tags, so it is left only the overlong lines."""

    def converted_size(line: str) -> int:
        return max(_size(plugin, line), _size(plugin, plugin.dialect_convert(line, form)))

    spare = _size(plugin, title) + _ROOM_FOR_COUNTER
    room = max(plugin.body_maxlen - spare, plugin.body_maxlen // 2)
    if form == HTML and _size(plugin, body) <= room:
        return [body]
    if form == HTML:
        pieces = splitting.split_html(body, room, partial(_size, plugin))
    else:
        pieces = splitting.split_lines(body, room, converted_size, markdown=form == MARKDOWN)
    return [piece for piece in pieces if piece.strip()]


def _number_titles(plugin: Plugin, parts: list[dict[str, Any]]) -> None:
    for number, part in enumerate(parts, 1):
        numbered = f"{part['title']} [{number}/{len(parts)}]"
        if part["title"] and _size(plugin, numbered) <= plugin.title_maxlen:
            part["title"] = numbered


def _size(plugin: Plugin, text: str) -> int:
    return len(text.encode()) if plugin.maxlen_in_bytes else len(text)
