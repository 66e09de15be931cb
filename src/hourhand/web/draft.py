"""Between a task and the editor's form, which holds the fields of every kind at once."""

from datetime import datetime
from typing import Any, get_args

from pydantic import BaseModel

from hourhand.domain.account import User
from hourhand.domain.action import Action
from hourhand.domain.resource import INBOX
from hourhand.domain.task import Task, TaskSpec
from hourhand.domain.turn import MAX_REQUESTS, MAX_TOKENS
from hourhand.domain.values import merged
from hourhand.schedule.spec import Schedule
from hourhand.schedule.wallclock import format_local
from hourhand.schedule.zones import load_zone
from hourhand.service.choices import Offer
from hourhand.web.forms import Values, changed, filled, only, section

STARTING_TOOLS = ("web", "files")
MOMENTS = (("schedule", "at"), ("bounds", "start"), ("bounds", "end"))

_UNCHOSEN: Values = {
    "agent": "main",
    "notify": True,
    "retries": 0,
    "schedule": {"kind": "daily", "times": ["09:00"], "days": ["mon"], "dates": [1], "minute": 0},
    "action": {"kind": "reminder", "max_requests": MAX_REQUESTS, "max_tokens": MAX_TOKENS},
}


def starting(user: User, offer: Offer, given: Values) -> Values:
    """The form for a new task, with whatever a template gives."""
    action = section(given, "action")
    inbox = [] if action.get("kind") == "agent" else [INBOX]
    tools = [tool for tool in action.get("tools", STARTING_TOOLS) if tool in offer.tools]
    own = {"timezone": user.timezone, "channels": [*inbox, *user.preferences.channels]}
    return _in_form(own | given | {"action": action | {"tools": tools}})


def of_task(task: Task) -> Values:
    values = _in_form(task.model_dump(mode="json", include={*TaskSpec.model_fields, "revision"}))
    values["schedule"].pop("anchor", None)
    for part, name in MOMENTS:
        if isinstance(moment := getattr(getattr(task, part), name, None), datetime):
            values[part][name] = format_local(moment, load_zone(task.timezone))
    return values


def _in_form(spec: Values) -> Values:
    """Kinds not chosen get their starting values. Days of the month have their own field."""
    schedule = dict(section(spec, "schedule"))
    if schedule.get("kind") == "monthly":
        schedule["dates"] = schedule.pop("days")
    schedule = _UNCHOSEN["schedule"] | schedule
    action = _UNCHOSEN["action"] | section(spec, "action")
    return _UNCHOSEN | spec | {"schedule": schedule, "action": action}


def as_spec(form: Values) -> Values:
    """Only the fields of the chosen kinds. None stands for a field left blank."""
    schedule, action = dict(section(form, "schedule")), dict(section(form, "action"))
    if schedule.get("kind") == "monthly":
        schedule["days"] = schedule.get("dates")
    schedule = {
        name: "" if value is None and name != "anchor" else value
        for name, value in _of_kind(Schedule, schedule).items()
    }
    for group, needed in (("repeat", "every"), ("gate", "source")):
        if not section(action, group).get(needed):
            action[group] = None
    spec = only(form, TaskSpec.model_fields)
    spec |= {"schedule": schedule, "action": _of_kind(Action, action)}
    spec["bounds"] = {name: value or None for name, value in section(form, "bounds").items()}
    spec["budget"] = form["budget"] if filled(section(form, "budget")) else None
    spec["failure_channels"] = form.get("failure_channels") or None
    return spec


def _of_kind(union: Any, values: Values) -> Values:
    models: tuple[type[BaseModel], ...] = get_args(get_args(union)[0])
    for model in models:
        if model.model_fields["kind"].default == values.get("kind"):
            return only(values, model.model_fields)
    return only(values, ["kind"])


def as_edit(task: Task, form: Values) -> Values:
    """Times are typed in the task's zone, so a new zone reads them afresh."""
    before, after = as_spec(of_task(task)), as_spec(form)
    if after.get("timezone") != task.timezone:
        for part, name in MOMENTS:
            before[part].pop(name, None)
    return changed(before, after) | {"revision": form.get("revision")}


def timing(task: Task | None, form: Values) -> Values:
    """The schedule, bounds and zone that saving this form would give."""
    spec = merged(task.model_dump(mode="json"), as_edit(task, form)) if task else as_spec(form)
    return filled(only(spec, ("schedule", "bounds", "timezone")))
