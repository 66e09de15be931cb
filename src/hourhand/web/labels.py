"""The names that pages give to the product's fixed values."""

from collections.abc import Sequence

from hourhand.domain.backend import BUILT_IN
from hourhand.domain.resource import DESKTOP, INBOX
from hourhand.i18n import _, locale
from hourhand.schedule.names import WEEKDAYS

LANGUAGES = {"en": "English", "ja": "日本語", "zh-CN": "简体中文", "zh-TW": "繁體中文"}


def kinds() -> dict[str, str]:
    return {"reminder": _("Reminder"), "script": _("Script"), "agent": _("Agent")}


def states() -> dict[str, str]:
    return {
        "active": _("Active"),
        "paused": _("Paused"),
        "disabled": _("Disabled"),
        "completed": _("Completed"),
        "failed": _("Failed"),
        "expired": _("Expired"),
    }


def statuses() -> dict[str, str]:
    return {
        "queued": _("Queued"),
        "running": _("Running"),
        "succeeded": _("Succeeded"),
        "failed": _("Failed"),
        "skipped": _("Skipped"),
        "cancelled": _("Cancelled"),
        "interrupted": _("Interrupted"),
    }


def triggers() -> dict[str, str]:
    return {
        "schedule": _("On schedule"),
        "manual": _("By hand"),
        "retry": _("Retry"),
        "test": _("Test run"),
        "url": _("Trigger URL"),
        "upstream": _("After upstream"),
        "message": _("Message"),
    }


def schedules() -> dict[str, str]:
    return {
        "at": _("Once"),
        "every": _("At an interval"),
        "hourly": _("Hourly"),
        "daily": _("Daily"),
        "weekly": _("Weekly"),
        "monthly": _("Monthly"),
        "cron": _("Cron expression"),
        "manual": _("Only when asked"),
    }


def thinking() -> dict[str, str]:
    return {
        "off": _("Off"),
        "minimal": _("Minimal"),
        "low": _("Low"),
        "medium": _("Medium"),
        "high": _("High"),
        "xhigh": _("Highest"),
    }


def gates() -> dict[str, str]:
    return {"output": _("When it prints something"), "changed": _("When its output changes")}


def roles() -> dict[str, str]:
    return {"member": _("Member"), "admin": _("Admin")}


def weekdays() -> dict[str, str]:
    from babel.dates import get_day_names

    names = get_day_names("abbreviated", locale=locale())
    return {day: names[number] for number, day in enumerate(WEEKDAYS)}


def backends(names: list[str]) -> dict[str, str]:
    known = {
        BUILT_IN: _("Built-in"),
        "claude": "Claude Code",
        "codex": "Codex",
        "gemini": "Gemini CLI",
    }
    return {name: known.get(name, name) for name in names}


def channels(names: Sequence[str]) -> dict[str, str]:
    built_in = {INBOX: _("Inbox"), DESKTOP: _("Desktop")}
    return {name: built_in.get(name, name) for name in names}


def verdicts() -> dict[str, str]:
    return {
        "left_out": _("Left out"),
        "changed": _("Changed"),
        "carried": _("Carried over"),
        "existing": _("Already here"),
    }
