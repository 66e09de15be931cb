"""The first step of every parser here: typed text in one plain form."""

import unicodedata

from hourhand.errors import Invalid
from hourhand.i18n import _

LONGEST_TEXT = 1000
_LOOKALIKES = str.maketrans(
    {"–": "-", "—": "-", "−": "-", "〜": "~", "、": ",", "\ufeff": None, "\u200b": None}
)


def plain(text: str) -> str:
    """Lower case, single spaces, and ASCII for full-width digits and typographic dashes."""
    if len(text) > LONGEST_TEXT:
        raise Invalid(_("This is longer than {limit} characters.", limit=LONGEST_TEXT))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    text = " ".join(text.lower().split())
    if not text.isprintable():
        raise Invalid(_("This holds an invisible or broken character. Type it again."))
    return text
