"""The schedule tools: one flat tool per verb, for our own chats and for outside MCP clients."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from hourhand.domain.tool import Tool
from hourhand.errors import HourhandError
from hourhand.tools import arguments, drafts
from hourhand.tools.desk import Desk


class Definition(NamedTuple):
    name: str
    description: str
    arguments: type[arguments.Flat]
    method: Callable[[Desk, Any], str]
    example: str
    read_only: bool = False


_TASK = '{"task": "Morning brief"}'
_TWO_STEPS = (
    " Gives a preview and changes nothing. Once the person agrees, call again with only"
    " confirm=true and preview_id."
)

TOOLS = (
    Definition(
        "schedule_list",
        "List scheduled tasks.",
        arguments.Listing,
        Desk.list_tasks,
        '{"search": "brief"}',
        read_only=True,
    ),
    Definition(
        "schedule_show", "Show a task in full.", arguments.OneTask, Desk.show, _TASK, read_only=True
    ),
    Definition(
        "schedule_options",
        "The time now, and the channels, tools and projects that a task can name.",
        arguments.Flat,
        Desk.options,
        "{}",
        read_only=True,
    ),
    Definition(
        "schedule_preview",
        "When a schedule would fire. Not needed before schedule_create, which shows this too.",
        arguments.When,
        Desk.preview,
        '{"days": "mon-fri", "times": "09:00"}',
        read_only=True,
    ),
    Definition(
        "schedule_create",
        "Schedule a reminder, agent job or script. Give name; one of at, every, times, cron; and"
        " one of remind, prompt, script." + _TWO_STEPS,
        arguments.Creation,
        Desk.create,
        '{"name": "News", "days": "mon-fri", "times": "09:00", "prompt": "Summarise the news", '
        '"tools": ["web"]}',
    ),
    Definition(
        "schedule_update",
        "Change a task. Give task and only what changes." + _TWO_STEPS,
        arguments.Edit,
        Desk.update,
        '{"task": "Morning brief", "times": "10:00"}',
    ),
    Definition(
        "schedule_pause", "Stop a task until it is resumed.", arguments.OneTask, Desk.pause, _TASK
    ),
    Definition("schedule_resume", "Resume a task.", arguments.OneTask, Desk.resume, _TASK),
    Definition(
        "schedule_delete",
        "Delete a task and its history." + _TWO_STEPS,
        arguments.Deletion,
        Desk.delete,
        _TASK,
    ),
    Definition(
        "schedule_run",
        "Start a task now, without waiting for it. schedule_runs gives the result.",
        arguments.OneTask,
        Desk.run,
        _TASK,
    ),
    Definition(
        "schedule_runs",
        "The latest runs, with their results.",
        arguments.History,
        Desk.runs,
        _TASK,
        read_only=True,
    ),
    Definition(
        "inbox_list",
        "The latest reminders and notices that are not done.",
        arguments.Flat,
        Desk.inbox,
        "{}",
        read_only=True,
    ),
    Definition(
        "inbox_snooze",
        "Bring an inbox item back later.",
        arguments.Snooze,
        Desk.snooze,
        '{"item": 7, "until": "1h"}',
    ),
    Definition("inbox_done", "Mark an inbox item done.", arguments.Item, Desk.done, '{"item": 7}'),
)


def schedule_tools(desk: Desk) -> list[Tool[Any]]:
    return [
        Tool(name, description, taken, partial(_answer, method, desk), example, read_only)
        for name, description, taken, method, example, read_only in TOOLS
    ]


async def _answer(method: Callable[[Desk, Any], str], desk: Desk, given: arguments.Flat) -> str:
    try:
        return await asyncio.to_thread(method, desk, given)
    except HourhandError as refusal:
        refusal.field = refusal.field and drafts.argument_for(refusal.field, given.model_fields_set)
        raise
