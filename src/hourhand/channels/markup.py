"""An agent's Markdown as plain text or as HTML that runs nothing and loads nothing."""

import re
import textwrap
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from mdit_py_cjk_friendly import cjk_friendly  # type: ignore[import-untyped]

# Chat services read other link targets as mentions.
WEB_LINK = "(?i:https?://|mailto:)"


def _parser(*, raw_html: bool) -> MarkdownIt:
    return MarkdownIt("js-default", {"breaks": True, "html": raw_html}).use(cjk_friendly)


def _is_web_link(url: str) -> bool:
    return bool(re.match(WEB_LINK, url))


_SAFE = _parser(raw_html=False)
_SAFE.validateLink = _is_web_link  # type: ignore[method-assign]
_TRUSTING = _parser(raw_html=True)


def clean(text: str) -> str:
    """Replace what no channel can carry: NUL and halves of surrogate pairs."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def one_line(title: str) -> str:
    """A title often becomes a header, where a line break would start another."""
    return re.sub(r"[\x01-\x1f\x7f\x85\u2028\u2029]+", " ", clean(title)).strip()


def is_inert(markdown: str) -> bool:
    """Whether another renderer may have it: no raw HTML, no images, and only web links."""
    return not any(
        token.type in ("html_block", "html_inline", "image")
        or (token.type == "link_open" and not _is_web_link(str(token.attrs["href"])))
        for block in _TRUSTING.parse(markdown)
        for token in block.children or [block]
    )


def to_html(markdown: str) -> str:
    return str(_SAFE.renderer.render(_parse(markdown), _SAFE.options, {}))


def to_text(markdown: str) -> str:
    try:
        return _text(SyntaxTreeNode(_parse(markdown)))
    except RecursionError:
        # The parser sets no limit on nested emphasis.
        return markdown


def _parse(markdown: str) -> list[Token]:
    blocks = _SAFE.parse(markdown)
    for block in blocks:
        if block.children:
            block.children = [new for old in block.children for new in _image_as_link(old)]
    return blocks


def _image_as_link(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    source = str(token.attrs["src"])
    return [
        Token("link_open", "a", 1, attrs={"href": source}),
        Token("text", "", 0, content=token.content or source),
        Token("link_close", "a", -1),
    ]


def _text(node: SyntaxTreeNode) -> str:
    inner = [_text(child) for child in node.children]
    match node.type:
        case "text" | "code_inline" | "fence" | "code_block":
            return node.content.removesuffix("\n")
        case "softbreak" | "hardbreak":
            return "\n"
        case "hr":
            return "---"
        case "link":
            return _link_text("".join(inner), str(node.attrs["href"]))
        case "s":
            return f"~~{''.join(inner)}~~"
        case "blockquote":
            return textwrap.indent("\n\n".join(inner), "> ")
        case "bullet_list" | "ordered_list":
            return "\n".join(_list_items(node, inner))
        case _:
            return _SEPARATORS.get(node.type, "").join(inner)


_SEPARATORS = {
    "root": "\n\n",
    "list_item": "\n",
    "table": "\n",
    "tbody": "\n",
    "tr": " | ",
}


def _link_text(label: str, target: str) -> str:
    return label if target in (label, f"mailto:{label}") else f"{label} ({target})"


def _list_items(node: SyntaxTreeNode, items: list[str]) -> Iterator[str]:
    for number, item in enumerate(items, int(node.attrs.get("start", 1))):
        marker = f"{number}. " if node.type == "ordered_list" else "• "
        yield marker + item.replace("\n", "\n" + " " * len(marker))
