"""A task as people read it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from rich.text import Text

from hourhand.cli import run_view
from hourhand.cli.common import connect
from hourhand.cli.formats import colour, limits, listed, money, relative, state, when
from hourhand.cli.output import Cell, details, joined, say, styled, warn
from hourhand.client import segment
from hourhand.client.shapes import Task
from hourhand.errors import Invalid, NotFound

Rows = Iterator[tuple[str, Cell | None]]

TIMES_ECHOED = 3
MARKS = {"succeeded": "✓", "failed": "✗", "interrupted": "!", "skipped": "-", "cancelled": "x"}
NO_MODEL = """No model is set up, so its runs will fail. Add one:
  hourhand model add anthropic --model MODEL   # or openai, or google; it asks for the key
  hourhand model add local --url http://localhost:11434/v1 --model MODEL   # Ollama and the like"""


def title(task: Task) -> Text:
    return joined(styled(task["name"], "bold"), f" (task {task['id']})")


def strip(task: Task) -> Text:
    """Recent outcomes, oldest first."""
    statuses = [glance["status"] for glance in reversed(task["recent"])]
    return joined(*(styled(MARKS.get(status, "…"), colour(status)) for status in statuses))


def echo(verb: str, task: Task) -> None:
    """What someone who has just saved a task should check."""
    say(f"{verb} ", title(task))
    details([*_timing(task), *_agent(task), *_routing(task)], indent=2)
    _warn_of_obstacles(task)


def show(task: Task) -> None:
    say(title(task))
    rows = [*_timing(task), *_record(task), *_agent(task), *_routing(task)]
    details([*rows, *_running(task), *_content(task["action"])], indent=2)
    _warn_of_obstacles(task)


def forecast_rows(forecast: Mapping[str, Any], kind: str, zone: str) -> Rows:
    times = [f"{when(time, zone)}  ({relative(time)})" for time in forecast["next"]]
    yield "Next", "\n".join(times)
    if kind not in ("at", "manual") and times:
        often, cost = forecast["runs_per_month"], forecast["cost_per_month"]
        rate = f"{often:,.0f}" if often >= 10 else f"{often:.2g}"
        price = "" if cost is None else f", costing about {money(cost)}"
        yield "A month", f"about {rate} {'run' if rate == '1' else 'runs'}{price}"
    for note in forecast["notes"]:
        yield "Note", styled(note, "yellow")


def _timing(task: Task) -> Rows:
    yield "When", task["description"]
    if task["state"] != "active" or task["state_reason"]:
        reason = task["state_reason"]
        yield "State", joined(state(task["state"]), f": {reason}" if reason else "")
    if task["next_run_at"]:
        yield from forecast_rows(_forecast(task), task["schedule"]["kind"], task["timezone"])


def _forecast(task: Task) -> Mapping[str, Any]:
    # The preview does not know how many of a limited number of runs are left.
    count = 1 if task["bounds"]["max_runs"] else TIMES_ECHOED
    # A time that passed a moment ago, or while scheduling was off, is refused.
    with suppress(Invalid):
        return connect().preview(
            task["schedule"],
            bounds=task["bounds"],
            timezone=task["timezone"],
            task_id=task["id"],
            count=count,
        )
    return {"next": [], "notes": [f"It has been due since {when(task['next_run_at'])}."]}


def _record(task: Task) -> Rows:
    if task["recent"] or task["succeeded"] or task["failed"]:
        counts = f"{task['succeeded']:,} succeeded, {task['failed']:,} failed  "
        yield "Runs", joined(counts, strip(task))
    for run in connect().runs(1, task_id=task["id"]):
        yield "Latest", run_view.summary(run)


def _agent(task: Task) -> Rows:
    action = task["action"]
    if action["kind"] != "agent":
        return
    yield "Agent", task["agent"] if task["agent"] != "main" else None
    yield "Model", _thinker(task)
    yield "Thinking", action["thinking"]
    yield "Fallbacks", listed(action["fallbacks"])
    tools = [*action["tools"], *(f"MCP server {name}" for name in action["mcp_servers"])]
    none = "none: it cannot browse, read files or run commands. Grant some with --tools."
    yield "Tools", listed(tools) or styled(none, "yellow")
    yield "Project", action["project"]
    yield "Skills", listed(action["skills"])
    yield "Upstream", _upstream(action)
    if gate := action["gate"]:
        wakes = "its output changes" if gate["when"] == "changed" else "it prints something"
        yield "Gate", f"the agent wakes only when {wakes}"


def _thinker(task: Task) -> str | None:
    """The model or CLI agent that a run would use."""
    client, action = connect(), task["action"]
    agent = client.request("GET", f"/agents/{segment(task['agent'])}")
    chat: Mapping[str, Any] = {}
    if action["chat_id"]:
        with suppress(NotFound):
            chat = client.chat(action["chat_id"])
    model: str | None = chat.get("model") or action["model"] or agent["model"]
    if (backend := chat.get("backend", agent["backend"])) != "builtin":
        return f"{model or 'the default'} of the CLI agent {backend}"
    return model or client.status()["default_model"]


def _upstream(action: Mapping[str, Any]) -> str:
    age = action["upstream_max_age"]
    terms = {
        "a result is required": action["upstream_required"],
        f"at most {age} old": age,
        "starts when one succeeds": action["after_upstream"],
    }
    names = [connect().task(id)["name"] for id in action["upstream"]]
    names += ["its own previous result"] * action["previous_result"]
    asked = listed(term for term, wanted in terms.items() if wanted)
    return listed(names) + (f" ({asked})" if asked else "")


def _routing(task: Task) -> Rows:
    action, places = task["action"], list(task["channels"])
    if action["kind"] == "agent":
        chat = f"chat {action['chat_id']}" if action["chat_id"] else "a new chat for each run"
        places.insert(0, f"{chat}, marked unread")
    where = "; ".join(places) or "only recorded: see `hourhand runs`"
    if action.get("monitor"):
        where += " (any output is an incident)"
    if action.get("quiet_allowed"):
        where += " (only when it matters)"
    yield "Results", where
    if task["failure_channels"]:
        yield "Failures", listed(dict.fromkeys(["inbox", *task["failure_channels"]]))
    if repeat := action.get("repeat"):
        yield "Repeats", f"every {repeat['every']} until done, at most {repeat['limit']} times"
    yield "Budget", limits(task["budget"])


def _running(task: Task) -> Rows:
    action, within = task["action"], task["catch_up_within"]
    yield "Zone", task["timezone"]
    catch_up = f"within {within}" if within else "on"
    yield "Catch-up", catch_up if task["catch_up"] else "off"
    yield "Timeout", task["timeout"]
    retries = [f"{task['retries']} after a failure"] * bool(task["retries"])
    yield "Retries", listed(retries + ["after an interruption"] * task["retry_interrupted"])
    yield "Pop-up", None if task["notify"] else "only on failure"
    yield "Sandbox", "on" if action.get("sandbox") else None
    yield "Secrets", listed(action.get("secrets"))
    yield "Trigger", "a secret URL can start it" if task["has_trigger"] else None
    yield "Node", task["node"]
    yield "Key", task["key"]


def _content(action: Mapping[str, Any]) -> Rows:
    yield "Reminder", action.get("text")
    yield action.get("language", "").title(), action.get("source")
    yield "Prompt", action.get("prompt")
    if gate := action.get("gate"):
        yield "Gate script", gate["source"]


def _warn_of_obstacles(task: Task) -> None:
    if task["action"]["kind"] == "agent" and not _thinker(task):
        warn(NO_MODEL)
    if not connect().status()["scheduling"]:
        warn("Scheduling is off, so nothing fires. Turn it on with `hourhand scheduling on`.")
