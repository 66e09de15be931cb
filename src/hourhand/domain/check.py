"""The check: all that is open for an agent, capped, as data and as the agent reads it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from typing import Any

from hourhand.domain.heartbeat import Check, Declared, Matter, OpenTask
from hourhand.domain.home import cut
from hourhand.domain.settling import Look
from hourhand.schedule.wallclock import format_local

MOST_LISTED = 20
MOST_CHECKLIST_LINES = 100
CHECKLIST_CHARACTERS = 8000
LINE_CHARACTERS = 1000
ASK_CHARACTERS = 300


def check(agent: str, look: Look, zone: tzinfo) -> Check:
    ledger, contents, declared = look.ledger, look.home.contents, look.declared
    everything: dict[str, Sequence[Any]] = {
        "children": ledger.children,
        "asks": ledger.asks,
        "tasks": ledger.tasks,
        "checklist": contents.checklist,
        "matters": contents.matters,
        "expired_memories": look.expired,
        "problems": contents.problems,
        "changed_files": _changed_files(look),
    }
    listed: dict[str, Any] = {name: items[:MOST_LISTED] for name, items in everything.items()}
    listed["checklist"] = list(_first_lines(contents.checklist))
    counts = {name: len(items) for name, items in everything.items()} | {"tasks": ledger.task_count}
    found = Check(
        agent=agent,
        time=look.now,
        child_results=ledger.child_results,
        queued_messages=ledger.queued_messages,
        left_out={name: more for name in counts if (more := counts[name] - len(listed[name]))},
        declaration=declared and Declared(at=declared.at, next=declared.next, note=declared.note),
        settled=look.settled,
        **listed,
    )
    return found.model_copy(update={"text": _wording(found, zone)})


def shown(name: str) -> str:
    """File names may hold line breaks, and bytes that are not text."""
    return name if name.isprintable() else "".join(c if c.isprintable() else "?" for c in name)


def _changed_files(look: Look) -> list[str]:
    if not (declaration := look.ledger.declaration):
        return []
    since = declaration.newest_change
    return sorted(shown(path) for path, mark in look.home.marks.items() if mark[0] > since)


def _first_lines(lines: list[str]) -> Iterator[str]:
    room = CHECKLIST_CHARACTERS
    for line in lines[:MOST_CHECKLIST_LINES]:
        line = cut(line, LINE_CHARACTERS)
        if (room := room - len(line)) < 0:
            return
        yield line


def _wording(found: Check, zone: tzinfo) -> str:
    asks = [
        f"- {ask.id}, asked {_time(ask.created_at, zone)}: {cut(ask.text, ASK_CHARACTERS)}"
        for ask in found.asks
    ]
    expired = [f"- {one.path}, until {_time(one.until, zone)}" for one in found.expired_memories]
    sections = {
        "problems": ("Problems", [f"- {problem}" for problem in found.problems]),
        "checklist": ("Checklist (HEARTBEAT.md)", found.checklist),
        "matters": ("Unfinished matters", [_matter(matter) for matter in found.matters]),
        "children": ("Child tasks at work", [_task(task, zone) for task in found.children]),
        "asks": ("Asks waiting for the owner", asks),
        "expired_memories": ("Expired memories", expired),
        "tasks": ("Scheduled tasks", [_task(task, zone) for task in found.tasks]),
        "changed_files": ("Files changed", [f"- {path}" for path in found.changed_files]),
    }
    parts = []
    for name, (title, lines) in sections.items():
        more = [f"[Cut: {found.left_out[name]:,} more.]"] if name in found.left_out else []
        parts += ["\n".join([f"{title}:", *lines, *more])] if lines else []
    counts = {"New child results": found.child_results, "Queued messages": found.queued_messages}
    parts += [f"{title}: {count}" for title, count in counts.items() if count]
    parts = parts or ["Nothing is open."]
    if declared := found.declaration:
        until = f", until {_time(declared.next, zone)}" if declared.next else ""
        note = f" Note: {declared.note}" if declared.note else ""
        parts.append(f"Last settled at {_time(declared.at, zone)}{until}.{note}")
    return "\n\n".join(parts)


def _time(moment: datetime, zone: tzinfo) -> str:
    return format_local(moment.replace(second=0), zone)


def _task(task: OpenTask, zone: tzinfo) -> str:
    facts = [
        task.state.value,
        "failing" if task.failing else "",
        task.state_reason and cut(task.state_reason, ASK_CHARACTERS),
        f"next {_time(task.next_run_at, zone)}" if task.next_run_at else "",
    ]
    return f"- {task.id} {task.name} ({', '.join(filter(None, facts))})"


def _matter(matter: Matter) -> str:
    sections = {
        "State": matter.state,
        "Next step": matter.next_step,
        "Waiting for": matter.waiting_for,
        "Promises": matter.promises,
    }
    lines = [f"  {title}: {body}" for title, body in sections.items() if body]
    return "\n".join([f"- {matter.path}", *lines])
