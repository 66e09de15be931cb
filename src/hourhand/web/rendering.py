"""Templates and Markdown. Both load on first use, so a server that nobody visits stays small."""

import hashlib
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from hourhand import i18n
from hourhand.domain.run import Run
from hourhand.web import figures, labels

if TYPE_CHECKING:
    from jinja2 import Environment
    from markdown_it import MarkdownIt

STATIC = Path(__file__).with_name("static")
MOST_MARKDOWN = 100_000
HEADLINE = 200


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def static_prefix() -> str:
    """Changes with the files, so that browsers may keep them for good."""
    contents = b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))
    return f"/static/{hashlib.sha256(contents).hexdigest()[:10]}"


def markdown(text: str) -> Markup:
    return _html(text) if len(text) <= MOST_MARKDOWN else Markup("<pre>{}</pre>").format(text)


@lru_cache(maxsize=128)
def _html(text: str) -> Markup:
    """Raw HTML stays text, and an image becomes a link, so nothing remote is loaded."""
    import nh3

    html = nh3.clean(
        _markdown().render(text),
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer nofollow",
        set_tag_attribute_values={"a": {"target": "_blank"}},
    )
    return Markup(html)


def headline(run: Run) -> str:
    """One line on how a run went. A program's last words are most often the cause."""
    if run.explanation:
        last_words = (run.error or "").rstrip().rpartition("\n")[2][:HEADLINE]
        return i18n.sentences(run.explanation, last_words if run.exit_code else None)
    if run.quiet:
        return i18n._("Nothing to report.")
    start = run.output[:HEADLINE]
    return Markup(_markdown().render(start)).striptags() if run.kind == "agent" else start


def passages(preview: str) -> list[tuple[bool, str]]:
    """A task's preview in stretches, each with whether it quotes the task's own text."""
    stretches = groupby(preview.split("\n"), lambda line: line.startswith("> "))
    return [
        (quoted, "\n".join(line.removeprefix("> ") for line in lines))
        for quoted, lines in stretches
    ]


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_cjk_friendly import cjk_friendly  # type: ignore[import-untyped]

    return MarkdownIt("js-default", {"breaks": True}).disable("image").use(cjk_friendly)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        _=i18n._,
        ngettext=i18n.ngettext,
        language=i18n.language,
        labels=labels,
        static=static_prefix(),
    )
    environment.filters.update(
        markdown=markdown,
        headline=headline,
        passages=passages,
        number=figures.number,
        compact=figures.compact,
        money=figures.money,
    )
    return environment
