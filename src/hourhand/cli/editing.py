"""`add`, `edit`, `test` and `preview`, which share the options of a task."""

from contextlib import suppress
from typing import Annotated

import typer

from hourhand.cli import drafts
from hourhand.cli.common import Json, TaskName, connect, names_at, option
from hourhand.cli.flags import Document, require_changes, with_flags
from hourhand.cli.following import follow
from hourhand.cli.lookup import find_task
from hourhand.cli.output import details, hint, print_json, say
from hourhand.cli.task_flags import BOUNDS, SCHEDULE, TASK
from hourhand.cli.task_view import echo, forecast_rows
from hourhand.cli.templates import from_template, template_keys
from hourhand.client.shapes import User
from hourhand.clock import system_clock
from hourhand.domain.values import Input, parse
from hourhand.errors import HourhandError, Invalid
from hourhand.schedule import preview as previews
from hourhand.schedule.spec import Bounds, Schedule
from hourhand.schedule.zones import ZoneName

app = typer.Typer()

TemplateKey = Annotated[
    str | None,
    option("--template KEY", "Start from a ready-made task.", autocompletion=template_keys),
]
Settings = Annotated[
    list[str] | None, option("--set NAME=VALUE", "Change one of the template's settings.")
]


class Timing(Input):
    schedule: Schedule
    bounds: Bounds = Bounds()
    timezone: ZoneName


@app.command()
@with_flags(TASK)
def add(
    fields: Document,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="What to call it.")] = None,
    template: TemplateKey = None,
    settings: Settings = None,
    test: Annotated[bool, option("--test", "Try it once, and save it only if it works.")] = False,
    paused: Annotated[bool, option("--paused", "Save it without starting it.")] = False,
    as_json: Json = False,
) -> None:
    """Create a task from one schedule and one action.

    Options that take several values accept commas, or can be repeated.

    Examples:
        hourhand add Tea --at 5m --remind "Tea is ready"
        hourhand add Rent --monthly 25 --time 10:00 --remind "Pay the rent" --notify phone
        hourhand add Disk --every 10m --monitor --bash @check-disk.sh
        hourhand add Brief --weekly mon-fri --time 09:00 --prompt "Summarise the news" --tools web
        hourhand add --template site --set URL=https://example.org --test
    """
    base = from_template(template, settings)
    if name is None and not base:
        raise Invalid('Give the task a name: hourhand add Tea --at 5m --remind "Tea is ready"')
    draft = drafts.new_task(fields, base if name is None else base | {"name": name})
    if test and not follow(connect().test_draft(draft), show=not as_json, own=True):
        hint("The task was not saved.")
        raise typer.Exit(1)
    answer = connect().send("POST", "/tasks", json=draft | {"paused": paused})
    if as_json:
        print_json(answer.json())
    else:
        echo("Added" if answer.status_code == 201 else "That key is in use; kept", answer.json())


@app.command()
@with_flags(TASK, clearable=True)
def edit(
    fields: Document,
    task: TaskName,
    name: Annotated[str | None, option("--name NAME", "Rename it.")] = None,
    as_json: Json = False,
) -> None:
    """Change a task. What you leave out stays as it is, and a list replaces the old list.

    Examples:
        hourhand edit Rent --time 08:00
        hourhand edit Brief --prompt @brief.md --tools web,memory
        hourhand edit Brief --clear end --clear gate --notify none
    """
    fields |= {} if name is None else {"name": name}
    require_changes(fields)
    saved = find_task(task)
    changed = connect().update_task(saved["id"], drafts.changes(fields, saved))
    if as_json:
        print_json(changed)
    else:
        echo("Changed", changed)


@app.command("test")
@with_flags(TASK, clearable=True)
def try_task(
    fields: Document,
    task: Annotated[
        str | None,
        typer.Argument(metavar="TASK", help="A saved task.", autocompletion=names_at("/tasks")),
    ] = None,
    template: TemplateKey = None,
    settings: Settings = None,
    deliver: Annotated[bool, option("--deliver", "Send the result to its channels.")] = False,
    as_json: Json = False,
) -> None:
    """Run a saved task or a draft once, with the rights and environment of its schedule.

    Options apply to this test alone. A test never uses up a gate's change, becomes the latest
    result or starts other tasks. The exit code is 1 if it fails.

    Examples:
        hourhand test Brief
        hourhand test Brief --model openai:gpt-6.1-terra --deliver
        hourhand test --bash @check-disk.sh
    """
    base = from_template(template, settings)
    if task is not None and base:
        raise Invalid("Test either a saved task or a template.", field="--template")
    if task is not None:
        saved = find_task(task)
        run = connect().test_task(saved["id"], drafts.changes(fields, saved), deliver=deliver)
    else:
        unscheduled = {} if "schedule" in fields else {"schedule": {"kind": "manual"}}
        draft = drafts.new_task(fields, {"name": "Draft", **unscheduled, **base})
        run = connect().test_draft(draft, deliver=deliver)
    went_well = follow(run, show=not as_json, own=True)
    if as_json:
        print_json(connect().run(run["id"]))
    raise typer.Exit(0 if went_well else 1)


@app.command()
@with_flags([*SCHEDULE, *BOUNDS])
def preview(
    fields: Document,
    count: Annotated[int, option("--count -n N", "How many times to list.", min=1, max=1000)] = 6,
    as_json: Json = False,
) -> None:
    """Show a schedule as a sentence, with its next times. It needs no server.

    Examples:
        hourhand preview --cron "0 9 * * 1-5" --tz Europe/Berlin
        hourhand preview --daily --time 09:00 --working-days JP -n 10
    """
    drafts.require_schedule(drafts.changes(fields, {}))
    if "timezone" not in fields:
        fields["timezone"] = drafts.default_zone(_me_if_reachable())
    asked = parse(Timing, fields)
    seen = previews.preview(asked.schedule, asked.bounds, asked.timezone, system_clock(), count)
    forecast = seen.model_dump(mode="json") | {"cost_per_month": None}
    if as_json:
        print_json(forecast)
    else:
        say(seen.description)
        details(forecast_rows(forecast, asked.schedule.kind, asked.timezone), indent=2)


def _me_if_reachable() -> User | None:
    with suppress(HourhandError):
        return connect().me()
    return None
