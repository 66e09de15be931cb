"""`usage` and `budget`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import typer

from hourhand.cli.common import Json, connect, names_at, option
from hourhand.cli.flags import Document, require_changes, with_flags
from hourhand.cli.formats import counted, limits, money
from hourhand.cli.lookup import find_task
from hourhand.cli.output import Cell, hint, print_json, say, styled, table
from hourhand.cli.task_flags import BUDGET
from hourhand.client import segment
from hourhand.errors import Invalid

app = typer.Typer()
budgets = typer.Typer(help="Limits on spending, in US dollars and tokens.")
app.add_typer(budgets, name="budget")


@app.command()
def usage(
    days: Annotated[int, option("--days N", "How far back to look.")] = 30,
    by: Annotated[
        Literal["task", "model", "day"], option("--by WHAT", "task, model or day.")
    ] = "task",
    everyone: Annotated[bool, option("--everyone", "The whole install, by user (admins).")] = False,
    as_json: Json = False,
) -> None:
    """Show tokens and cost, and the model calls that gates and settled heartbeats avoided.

    Examples:
        hourhand usage
        hourhand usage --by model --days 7
    """
    report = connect().request("GET", "/usage", days=days, everyone=everyone)
    if as_json:
        print_json(report)
        return
    total, what = report["total"], "user" if everyone and by == "task" else by
    if not (total["requests"] or total["avoided"]):
        say(f"No model was called in the last {counted(days, 'day')}.")
        return
    rows = [_spend(one["name"], one) for one in report[f"by_{what}"]]
    headings = [what, "Requests", "In", "Out", "Cached", "Cost", "Avoided"]
    table(headings, [*rows, _spend(styled("Total", "bold"), total)])
    _mention_unpriced(total)


def _mention_unpriced(total: Mapping[str, Any]) -> None:
    if unpriced := total["unpriced_requests"]:
        hint(
            f"The cost of {counted(unpriced, 'request')} is unknown. "
            "`hourhand model add` takes --input-price and --output-price."
        )


def _spend(name: Cell, spend: Mapping[str, Any]) -> list[Cell]:
    counts = ("requests", "input_tokens", "output_tokens", "cache_read_tokens")
    cost = money(spend["cost"]) if spend["requests"] else ""
    partly = " + unknown" if spend["unpriced_requests"] and spend["cost"] is not None else ""
    return [name, *(f"{spend[one]:,}" for one in counts), cost + partly, f"{spend['avoided']:,}"]


@budgets.command("list")
def list_budgets(as_json: Json = False) -> None:
    """Show how much of each budget is used. Requests of unknown cost count only as tokens.

    Examples:
        hourhand budget
    """
    report = connect().request("GET", "/usage", days=31)
    allowances = report["budgets"]
    if as_json:
        print_json({"items": allowances, "next_cursor": None})
    elif allowances:
        table(["Whose", "This", "Tokens", "Known cost"], map(_allowance, allowances))
        _mention_unpriced(report["total"])
    else:
        say("No budgets. Set one: hourhand budget set --daily-cost 5 --daily-tokens 2000000")


def _allowance(one: Mapping[str, Any]) -> list[Cell]:
    tokens, cost = one["token_limit"], one["cost_limit"]
    return [
        f"{one['holder']} {one['name']}",
        one["period"],
        f"{one['tokens']:,}" + ("" if tokens is None else f" of {tokens:,}"),
        money(one["cost"]) + ("" if cost is None else f" of {money(cost)}"),
    ]


@budgets.command("set")
@with_flags(BUDGET, clearable=True)
def set_budget(
    fields: Document,
    task: Annotated[
        str | None, option("--task TASK", "A task's budget.", autocompletion=names_at("/tasks"))
    ] = None,
    user: Annotated[str | None, option("--user NAME", "A user's. Default: yours.")] = None,
    workspace: Annotated[str | None, option("--workspace NAME", "A whole workspace's.")] = None,
) -> None:
    """Set a budget. Only an admin can set a user's or a workspace's.

    Examples:
        hourhand budget set --daily-cost 5
        hourhand budget set --task Brief --monthly-cost 10 --clear daily-tokens
    """
    require_changes(fields)
    if sum(one is not None for one in (task, user, workspace)) > 1:
        raise Invalid("Give only one of --task, --user and --workspace.")
    client, changes = connect(), {"budget": fields}
    if task is not None:
        saved = client.request("PATCH", f"/tasks/{find_task(task)['id']}", changes)
    elif workspace is not None:
        saved = client.request("PATCH", "/policy", changes, workspace=workspace)
    else:
        saved = client.request("PATCH", f"/users/{segment(user or client.me()['name'])}", changes)
    say(f"The budget of {workspace or saved['name']}: {limits(saved['budget']) or 'no limit'}.")
