"""Ready-made tasks. What a person should adapt comes first, in `NAME = value` lines."""

import shlex
from typing import Any, NamedTuple

from hourhand.i18n import _

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri")

_RATE = """\
BASE = "USD"
QUOTE = "JPY"
LOW = 140
HIGH = 160
SOURCE = "https://api.frankfurter.dev/v1/latest"

import httpx

query = dict(base=BASE, symbols=QUOTE)
answer = httpx.get(SOURCE, params=query, timeout=30, follow_redirects=True)
rate = answer.raise_for_status().json()["rates"][QUOTE]
if not LOW <= rate <= HIGH:
    message = {message!r}
    print(message.format(base=BASE, rate=rate, quote=QUOTE, low=LOW, high=HIGH))
"""

_DISK = """\
FOLDER=/
LIMIT=90

set -euo pipefail
used=$(df -P "$FOLDER" | sed -nE '2s/.* ([0-9]+)% .*/\\1/p')
if [ "$used" -ge "$LIMIT" ]; then
  message={message}
  message=${{message/@used/$used}}
  echo "${{message/@folder/$FOLDER}}"
fi
"""

_SITE = """\
URL = "https://example.com"

import httpx

try:
    answer = httpx.get(URL, timeout=20, follow_redirects=True)
    cause = f"HTTP {{answer.status_code}}" if answer.is_error else None
except httpx.HTTPError as error:
    cause = str(error) or type(error).__name__
if cause:
    print({message!r}.format(url=URL, cause=cause))
"""


class Template(NamedTuple):
    key: str
    title: str
    summary: str
    task: dict[str, Any]
    """In the REST shape."""


def templates() -> list[Template]:
    return [*_reminders(), _exchange_rate(), *_digests(), _disk(), _site()]


def _template(key: str, title: str, summary: str, **task: Any) -> Template:
    return Template(key, title, summary, {"name": title, **task})


def _reminders() -> list[Template]:
    return [
        _template(
            "water",
            _("Drink water"),
            _("A reminder every two hours during the day."),
            schedule={"kind": "hourly", "hours": 2, "minute": 0},
            bounds={"active_hours": "09:00-19:00"},
            action={"kind": "reminder", "text": _("Time for a glass of water.")},
        ),
        _template(
            "medicine",
            _("Take medicine"),
            _("A reminder morning and evening, repeated until you mark it done."),
            schedule={"kind": "daily", "times": ["08:00", "20:00"]},
            action={
                "kind": "reminder",
                "text": _("Time to take your medicine."),
                "repeat": {"every": "15m", "limit": 4},
            },
        ),
        _template(
            "rent",
            _("Pay the rent"),
            _("A reminder on the 25th of each month."),
            schedule={"kind": "monthly", "days": [25], "times": ["10:00"]},
            action={"kind": "reminder", "text": _("The rent is due.")},
        ),
    ]


def _exchange_rate() -> Template:
    blanks = {name: f"{{{name}}}" for name in ("base", "rate", "quote", "low", "high")}
    message = _("1 {base} is {rate} {quote}, outside the range of {low} to {high}.", **blanks)
    return _template(
        "exchange-rate",
        _("Exchange-rate alert"),
        _("Tells you when a currency's daily reference rate is outside a range."),
        schedule={"kind": "weekly", "days": list(WEEKDAYS), "times": ["18:00"]},
        action=_monitor("python", _RATE.format(message=message)),
    )


def _digests() -> list[Template]:
    stocks = _(
        "Look up the latest closing price and daily change of each stock above, and any news "
        "that explains a move of more than 2%. Write one line for each, with the price's date "
        "and a link to its source. If you cannot find a price, say so."
    )
    news = _(
        "Find the five most important stories of the past 24 hours on the topics above. Give each "
        "a headline, two sentences and a link to its source. Leave out what your previous "
        "briefing covered."
    )
    pull_requests = _(
        "Fetch the open pull requests of the public GitHub repository above from {url}. List "
        "each with its title, author, age and link, starting with those that have waited longest. "
        "If there are none, answer NO_REPLY.",
        url="https://api.github.com/search/issues?q=repo:REPOSITORY+is:pr+is:open&per_page=10",
    )
    return [
        _template(
            "stocks",
            _("Stock digest"),
            _("An agent reports on your stocks each weekday evening."),
            schedule={"kind": "weekly", "days": list(WEEKDAYS), "times": ["18:00"]},
            action=_researcher(f"STOCKS = AAPL, MSFT, NVDA\n\n{stocks}"),
        ),
        _template(
            "news",
            _("News briefing"),
            _("An agent picks the day's top stories each morning, without repeating itself."),
            schedule={"kind": "daily", "times": ["08:00"]},
            action=_researcher(
                f"TOPICS = {_('world news, technology')}\n\n{news}", previous_result=True
            ),
        ),
        _template(
            "pull-requests",
            _("Pull-request summary"),
            _("An agent lists a public repository's open pull requests each weekday morning."),
            schedule={"kind": "weekly", "days": list(WEEKDAYS), "times": ["09:00"]},
            action=_researcher(f"REPOSITORY = encode/httpx\n\n{pull_requests}", quiet_allowed=True),
        ),
    ]


def _disk() -> Template:
    message = _("The disk that holds {folder} is {used}% full.", folder="@folder", used="@used")
    return _template(
        "disk",
        _("Disk check"),
        _("Tells you when a disk is nearly full, and when it has room again."),
        schedule={"kind": "every", "every": "10m"},
        action=_monitor("bash", _DISK.format(message=shlex.quote(message))),
    )


def _site() -> Template:
    message = _("{url} is down: {cause}", url="{url}", cause="{cause}")
    return _template(
        "site",
        _("Site check"),
        _("Tells you when a website is down, and when it is back."),
        schedule={"kind": "every", "every": "5m"},
        action=_monitor("python", _SITE.format(message=message)),
    )


def _monitor(language: str, source: str) -> dict[str, Any]:
    return {"kind": "script", "language": language, "source": source, "monitor": True}


def _researcher(prompt: str, **more: bool) -> dict[str, Any]:
    return {"kind": "agent", "prompt": prompt, "tools": ["web"], **more}
