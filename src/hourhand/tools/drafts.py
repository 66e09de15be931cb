"""From a tool's flat arguments to the one task model, and back for the names in refusals."""

from collections.abc import Container, Mapping
from typing import Any

from hourhand.domain.action import Kind
from hourhand.domain.chat import Chat
from hourhand.domain.task import Task
from hourhand.errors import Invalid

_BOUNDS = ("start", "end", "active_hours", "working_days", "max_runs")
_EQUIPMENT = ("tools", "mcp_servers", "secrets", "skills", "project")
_BODIES: dict[str, Kind] = {"remind": "reminder", "prompt": "agent", "script": "script"}
_BODY_OF = {kind: name for name, kind in _BODIES.items()}
_FOR_PROMPTS = ("tools", "mcp_servers", "skills", "project", "chat", "upstream")
_PATHS = {
    **{name: name for name in ("name", "agent", "timezone", "channels")},
    **{name: f"bounds.{name}" for name in _BOUNDS},
    **{name: f"action.{name}" for name in ("prompt", "language", "upstream", *_EQUIPMENT)},
    "remind": "action.text",
    "script": "action.source",
    "chat": "action.chat_id",
    "only_when_it_matters": "action.quiet_allowed",
}
_SCHEDULE = ("at", "every", "times", "days", "month_days", "cron", "manual")
_ARGUMENTS = {path: name for name, path in _PATHS.items()} | {"schedule.expr": "cron"}
_DAYS = {"days", "month_days"}
_ONE_SCHEDULE = (
    "Give exactly one of: at, for once; every, for an interval; times, for every day; "
    "times with days or month_days; cron."
)


def new_task(given: Mapping[str, Any], chat: Chat | None) -> dict[str, Any]:
    """An agent task takes the agent, model and project of the chat that it was asked for in."""
    kinds = [kind for name, kind in _BODIES.items() if name in given]
    if len(kinds) != 1:
        raise Invalid("Give exactly one of: remind, prompt, script.")
    task = timing(given) | _placed(given, chat, kinds[0])
    task["action"]["kind"] = kinds[0]
    same_agent = chat and task.setdefault("agent", chat.agent) == chat.agent
    if chat and same_agent and "prompt" in given and "chat" not in given:
        inherited = chat.model_dump(include={"model", "thinking", "project"})
        task["action"] = inherited | task["action"]
    return task


def timing(given: Mapping[str, Any]) -> dict[str, Any]:
    if not (schedule := _schedule(given, {})):
        raise Invalid(_ONE_SCHEDULE)
    bounds = {name: given[name] for name in _BOUNDS if name in given}
    return {"schedule": schedule, "bounds": bounds, "timezone": given.get("timezone")}


def changes(given: Mapping[str, Any], task: Task, chat: Chat | None) -> dict[str, Any]:
    cleared: dict[str, Any] = {}
    saved, clear = task.schedule.model_dump(mode="json"), given.get("clear", ())
    if _DAYS.intersection(clear) and "days" in saved:
        given, saved = {"times": saved["times"], **given}, {}
    for name in sorted({*clear} - _DAYS):
        if name not in _PATHS:
            raise Invalid(f"{name} cannot be unset.", field="clear")
        cleared[name] = [] if name == "channels" else None
    for name, kind in _BODIES.items():
        if name in given and kind != task.action.kind:
            raise Invalid(
                f"This task is of the kind {task.action.kind}, which cannot change. "
                f"Give {_BODY_OF[task.action.kind]}, or create another task.",
                field=name,
            )
    edit = _placed({**given, **cleared}, chat, task.action.kind)
    if schedule := _schedule(given, saved):
        edit["schedule"] = schedule
    return edit


def argument_for(path: str, given: Container[str]) -> str:
    named = ".".join(step for step in path.split(".") if not step.isdecimal())
    if named == "schedule.days" and "month_days" in given:
        return "month_days"
    return _ARGUMENTS.get(named, named.removeprefix("schedule."))


def _placed(given: Mapping[str, Any], chat: Chat | None, kind: Kind) -> dict[str, Any]:
    given = dict(given)
    for name in _FOR_PROMPTS:
        if kind != "agent" and given.get(name):
            raise Invalid(f"This goes only with prompt, not with {_BODY_OF[kind]}.", field=name)
    if given.get("chat") == "this":
        if not chat:
            raise Invalid("This is not one of Hourhand's chats. Give an id.", field="chat")
        given["chat"] = chat.id
    # What a model that fills in every argument says of one that does not apply.
    if kind != "script":
        given.pop("language", None)
    if kind != "agent" and not given.get("only_when_it_matters"):
        given.pop("only_when_it_matters", None)
    task: dict[str, Any] = {}
    for name in given.keys() & _PATHS.keys():
        section, __, field = _PATHS[name].rpartition(".")
        (task.setdefault(section, {}) if section else task)[field] = given[name]
    return task


def _schedule(given: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any] | None:
    """New times keep a saved schedule's days, and new days keep its times."""
    times = given.get("times") or saved.get("times")
    match named := [name for name in _SCHEDULE if given.get(name)]:
        case []:
            return None
        case ["at" | "every" as kind]:
            return {"kind": kind, kind: given[kind]}
        case ["cron"]:
            return {"kind": "cron", "expr": given["cron"]}
        case ["manual"]:
            return {"kind": "manual"}
        case ["times"]:
            return {**(saved if "times" in saved else {"kind": "daily"}), "times": times}
        case ["days"] | ["times", "days"] if times:
            return {"kind": "weekly", "days": given["days"], "times": times}
        case ["month_days"] | ["times", "month_days"] if times:
            return {"kind": "monthly", "days": given["month_days"], "times": times}
        case ["days" | "month_days" as days]:
            raise Invalid(f"This is needed with {days}. Ask the person when.", field="times")
    raise Invalid(f"{' and '.join(named)} do not go together. {_ONE_SCHEDULE}")
