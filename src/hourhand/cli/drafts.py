"""From options to a task, or to the changes for one: names become ids, and gaps are explained."""

from collections.abc import Mapping
from typing import Any

from hourhand.cli.common import connect
from hourhand.cli.flags import Document
from hourhand.cli.lookup import find_chat
from hourhand.client.shapes import User
from hourhand.domain.values import merged
from hourhand.errors import Conflict, Invalid, NotFound
from hourhand.schedule.zones import machine_zone_name

BY_TIME_OF_DAY = ("daily", "weekly", "monthly")
CONTENT = {"reminder": "text", "script": "source", "agent": "prompt"}
NO_SCHEDULE = (
    "Say when, with one of --at 5m, --every 1h, --hourly, --daily --time 09:00, "
    '--weekly mon-fri --time 09:00, --monthly 1 --time 09:00, --cron "0 9 * * *" or --manual.'
)
MISPLACED_TIME = (
    'Use it with --daily, --weekly or --monthly. A single time is --at "tomorrow 9am", '
    'and an interval starts at --anchor "monday 9am".'
)
NO_ACTION = "Say what to do, with --remind TEXT, --bash SCRIPT, --python SCRIPT or --prompt TEXT."


def new_task(fields: Document, template: Mapping[str, Any]) -> Document:
    task = merged(template, changes(fields, template))
    action = task.get("action", {})
    if CONTENT.get(action.get("kind")) not in action:
        raise Invalid(NO_ACTION)
    require_schedule(task)
    task.setdefault("timezone", default_zone(connect().me()))
    return task


def changes(fields: Document, saved: Mapping[str, Any]) -> Document:
    if "schedule" in fields:
        _complete_schedule(fields["schedule"], saved.get("schedule", {}))
    action = fields.get("action", {})
    if action.get("upstream"):
        action["upstream"] = [_upstream_id(name) for name in action["upstream"]]
    if action.get("chat_id"):
        action["chat_id"] = find_chat(action["chat_id"], field="--chat")["id"]
    if action.get("secrets") and (action.get("kind") or _kind(saved)) == "reminder":
        raise Invalid("Only scripts and agents use secrets.", field="--secret")
    return fields


def require_schedule(task: Document) -> None:
    if "schedule" not in task:
        raise Invalid(NO_SCHEDULE)


def default_zone(user: User | None) -> str:
    return (user and user["preferences"]["timezone"]) or machine_zone_name()


def _kind(task: Mapping[str, Any]) -> str | None:
    kind: str | None = task.get("action", {}).get("kind")
    return kind


def _complete_schedule(schedule: Document, saved: Mapping[str, Any]) -> None:
    """--time alone means daily, and a move between daily, weekly and monthly keeps the times."""
    if schedule == {"kind": "hourly"}:
        schedule["hours"] = 1
    kind = schedule.setdefault("kind", saved.get("kind", "daily"))
    if kind in BY_TIME_OF_DAY and "times" not in schedule:
        if "times" not in saved:
            raise Invalid("Say at what time of day, such as --time 09:00.")
        schedule["times"] = saved["times"]
    if kind not in BY_TIME_OF_DAY and "times" in schedule:
        raise Invalid(MISPLACED_TIME, field="--time")


def _upstream_id(name: str) -> str:
    try:
        return connect().task(name)["id"]
    except (NotFound, Conflict) as error:
        raise Invalid(error.message, field="--upstream") from error
