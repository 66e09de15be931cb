"""Wording in the reader's language. The language belongs to the request or run in progress."""

import gettext
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "ja", "zh-CN", "zh-TW"]
LOCALES: dict[Language, str] = {"en": "en", "ja": "ja", "zh-CN": "zh_Hans", "zh-TW": "zh_Hant"}
CATALOGUES = Path(__file__).with_name("locales")

_PREFERENCE = re.compile(r"([a-z][a-z0-9-]*)\s*(?:;\s*q=([01](?:\.[0-9]*)?))?")
_language: ContextVar[Language] = ContextVar("language", default="en")


def language() -> Language:
    return _language.get()


def locale() -> str:
    """The current language as Babel names it."""
    return LOCALES[language()]


@contextmanager
def speaking(chosen: Language | None) -> Iterator[None]:
    token = _language.set(chosen or "en")
    try:
        yield
    finally:
        _language.reset(token)


def _(message: str, /, **values: object) -> str:
    """Translate a literal English message, then fill in its `{named}` values."""
    return _translations(locale()).gettext(message).format(**values)


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `_`, with `{count}` choosing the form."""
    return _translations(locale()).ngettext(singular, plural, count).format(count=count, **values)


def sentences(*parts: str | None) -> str:
    """Japanese and Chinese put no space between them."""
    return (" " if language() == "en" else "").join(filter(None, parts))


@cache
def _translations(name: str) -> gettext.NullTranslations:
    if name == "en":
        return gettext.NullTranslations()
    # Compiled in memory, so that a checkout needs no build step.
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (CATALOGUES / f"{name}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source, locale=name))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def negotiate(accept_language: str) -> Language:
    """The language that an Accept-Language header likes best."""
    ranked: list[tuple[float, Language]] = []
    for tag, quality in _PREFERENCE.findall(accept_language[:200].lower()):
        primary, *details = tag.split("-")
        traditional = "hans" not in details and {"hant", "tw", "hk", "mo"}.intersection(details)
        offered: dict[str, Language] = {
            "en": "en",
            "ja": "ja",
            "zh": "zh-TW" if traditional else "zh-CN",
        }
        if primary in offered and (weight := float(quality or 1)):
            ranked.append((weight, offered[primary]))
    return max(ranked, key=lambda choice: choice[0])[1] if ranked else "en"
