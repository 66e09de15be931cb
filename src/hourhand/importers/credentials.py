"""Keeping a source file's credentials out of tasks and reports. They are known by their shape."""

import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

from hourhand.domain.action import MAX_SCRIPT_BYTES
from hourhand.domain.masking import MASK
from hourhand.errors import Invalid
from hourhand.i18n import _

_NAME = r"(?:token|secret|passw(?:or)?d|passphrase|pass|_pwd|api-?key|[_-]key)"
_BARE = r"""[^\s'"`$&;|<>()\[\]{}\\]"""
_IN_URL = r"""[^\s'"`$<>()\\;|]"""
_HOOK_HOSTS = (
    r"hooks?\.[\w.-]{1,80}|[\w.-]{1,80}\.webhook\.office\.com|api\.telegram\.org|hc-ping\.com|"
    r"ntfy\.sh|open\.feishu\.cn|open\.larksuite\.com|oapi\.dingtalk\.com|qyapi\.weixin\.qq\.com|"
    r"[\w.:-]{1,80}(?:/api)?/(?:web)?hooks?"
)
# Each shape has one group, which is the credential.
_SHAPES = (
    rf"(https?://(?:{_HOOK_HOSTS})/{_IN_URL}+)",
    rf"\b((?:tgram|slack|discord|ntfys?|pover|gotifys?|mailtos?)://{_IN_URL}+)",
    r"""://[^\s/@:'"]{0,200}:([^\s/@'"$]{1,200})@""",
    r"\b(?:bearer|authorization: ?(?:basic|token)) +((?=[a-z]{0,200}[0-9=_-])[\w.~+/=-]{6,})",
    rf"""{_NAME}['"]? ?[:=] ?['"]([^'"$\n/~{{][^'"$\n]{{3,500}})['"]""",
    rf"(?:{_NAME}|[?&](?:key|sig|auth))=(?![/~])({_BARE}{{4,500}}+)(?![(\[])",
    rf"{_NAME}:? ((?=[a-z_-]{{0,200}}[0-9])[\w+=-]{{12,}})",
    rf"""--(?:password|token|api-key) ['"]?(?![/~-])({_BARE}{{4,}})""",
    rf"""\bcurl\b[^\n|;]{{0,300}}? (?:-u|--user) ?['"]?[\w.@-]{{1,100}}:({_BARE}+)""",
    rf"""\b(?:mysql|mariadb|sshpass)[^\n|;]{{0,300}}? (?-i:-p)['"]?({_BARE}+)""",
    r"\b((?-i:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza)[\w-]{16,})",
)
_CREDENTIAL = re.compile("|".join(_SHAPES), re.IGNORECASE | re.ASCII)
_SECRET_VARIABLE = re.compile(
    r"TOKEN|SECRET|PASS(?:WORD|WD|PHRASE|$|_)|_PWD$|KEY$|CREDENTIAL|WEBHOOK|AUTH$|DSN$",
    re.IGNORECASE,
)
_SWITCHES = {"", "0", "1", "yes", "no", "true", "false", "on", "off"}


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of ordinary text, with the credential that follows it."""
    position = 0
    for match in _CREDENTIAL.finditer(text):
        start, end = match.span(match.lastindex or 0)
        yield text[position:start], text[start:end]
        position = end
    yield text[position:], ""


def masked(text: str) -> str:
    return "".join(plain + (credential and MASK) for plain, credential in _pieces(text))


class Keyring:
    """Names the credentials of one import, for saving as secrets."""

    def __init__(self, saved: Callable[[str], str | None]) -> None:
        self._saved = saved
        self._names: dict[tuple[str, str], str] = {}
        self._numbers: dict[str, Iterator[int]] = {}
        self.new: dict[str, str] = {}
        # Searching is slow, and many jobs can share one script or one set of variables.
        self.pieces = cache(lambda text: list(_pieces(text)))

    def name(self, stem: str, value: str) -> str:
        """A saved secret is used only if it has this very value, and is never overwritten."""
        while (stem, value) not in self._names:
            number = next(self._numbers.setdefault(stem, count(1)))
            name = stem if number == 1 else f"{stem}_{number}"
            if (held := self.new.get(name) or self._saved(name)) is None:
                held = self.new[name] = value
            self._names[stem, held] = name
        return self._names[stem, value]


class Quoting:
    """Writes text as bash words that expand to exactly that text, with credentials from secrets."""

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring
        self.secrets: dict[str, None] = {}

    def word(self, text: str) -> str:
        if len(text) > MAX_SCRIPT_BYTES:
            raise Invalid(_("A script can be at most 256 KiB."))
        parts = [
            (plain and shlex.quote(plain)) + (credential and self._from("IMPORTED", credential))
            for plain, credential in self._keyring.pieces(text)
        ]
        return "".join(parts) or "''"

    def export(self, name: str, value: str) -> str:
        harmless = value.startswith("/") or value.strip().lower() in _SWITCHES
        if _SECRET_VARIABLE.search(name) and not harmless:
            return f"export {name}={self._from(name.upper()[:80], value)}"
        return f"export {name}={self.word(value)}"

    def _from(self, stem: str, value: str) -> str:
        name = self._keyring.name(stem, value)
        self.secrets[name] = None
        return f'"${name}"'
