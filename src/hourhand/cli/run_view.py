"""A run as people read it."""

from datetime import datetime

from rich.text import Text

from hourhand.cli.formats import counted, gist, money, relative, span, state, when
from hourhand.cli.output import Cell, hint, joined, say, styled, warn
from hourhand.client.shapes import Delivery, Run

HEADINGS = ["Run", "Task", "When", "Status", "Took", "Cost", "Result"]


def row(run: Run) -> list[Cell]:
    trigger = "" if run["trigger"] == "schedule" else styled(f" ({run['trigger']})", "dim")
    return [
        run["id"],
        joined(run["task_name"] or "Draft", trigger),
        _age(run),
        joined(state(run["status"]), *(styled(f", {one}", "yellow") for one in _caveats(run))),
        _took(run),
        money(run["usage"]["cost"]) if _tokens(run) else "",
        _result(run) or styled("nothing to report" * run["quiet"], "dim"),
    ]


def summary(run: Run) -> Text:
    name, result = f"{_noun(run).lower()} {run['id']}", _result(run)
    return joined(f"{name}, {_age(run)}, ", state(run["status"]), result and f": {result}")


def report(run: Run) -> None:
    """All but the output. It goes to standard error, so that a pipe gets the output alone."""
    say(_headline(run), stderr=True)
    if cause := run["error"] or run["explanation"]:
        say(cause, stderr=True)
    for warning in run["warnings"]:
        warn(warning)
    if run["late"]:
        warn(f"It was due at {when(run['scheduled_for'])}, and started {when(run['started_at'])}.")
    for delivery in run["deliveries"]:
        say(delivery_line(delivery), stderr=True)
    if any(delivery["error"] and delivery["status"] != "sent" for delivery in run["deliveries"]):
        hint(f"Send it again now with `hourhand resend {run['id']}`.")


def delivery_line(delivery: Delivery) -> Text:
    if delivery["status"] == "sent":
        return styled(f"Delivered to {delivery['channel']}.", "dim")
    if delivery["status"] == "failed":
        return styled(f"Undelivered to {delivery['channel']}: {delivery['error']}", "red")
    cause = f" {delivery['error']}" if delivery["error"] else ""
    ahead = relative(delivery["next_attempt_at"])
    retry = f" Next attempt {ahead}." if ahead.startswith("in ") else ""
    return styled(f"Not yet delivered to {delivery['channel']}.{cause}{retry}", "yellow")


def _headline(run: Run) -> Text:
    facts = [_took(run), run["model"], "nothing to report" * run["quiet"]]
    if tokens := _tokens(run):
        facts += [counted(tokens, "token"), f"cost {money(run['usage']['cost'])}"]
    if run["chat_id"]:
        facts.append(f"chat {run['chat_id']}")
    more = "".join(f" · {fact}" for fact in facts if fact)
    name = styled(f"{_noun(run)} {run['id']} ", "dim")
    return joined(name, state(run["status"]), styled(more, "dim"))


def _noun(run: Run) -> str:
    return "Test run" if run["trigger"] == "test" else "Run"


def _age(run: Run) -> str:
    return relative(run["scheduled_for"] or run["created_at"])


def _result(run: Run) -> str:
    return gist(run["error"]) or run["explanation"] or gist(run["output"])


def _caveats(run: Run) -> list[str]:
    return ["late"] * run["late"] + ["undelivered"] * run["undelivered"]


def _tokens(run: Run) -> int:
    return run["usage"]["input_tokens"] + run["usage"]["output_tokens"]


def _took(run: Run) -> str:
    if not (run["started_at"] and run["finished_at"]) or run["kind"] == "reminder":
        return ""
    start, end = map(datetime.fromisoformat, (run["started_at"], run["finished_at"]))
    seconds = (end - start).total_seconds()
    return f"{seconds:.2f}s" if seconds < 10 else span(seconds)
