"""`export`, `apply` and `import`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Annotated, Any

import typer
from rich.text import Text

from hourhand.cli.common import Json, Yes, confirm, connect, given, option
from hourhand.cli.formats import counted, when
from hourhand.cli.output import console, hint, print_json, say, styled, table, warn, write
from hourhand.importers import local
from hourhand.importers.files import MAX_FILE, text_of

app = typer.Typer()
importing = typer.Typer(
    help="""Bring in tasks from OpenClaw, Hermes or a crontab.

    They arrive paused, and importing twice makes no doubles. Each job is shown as carried over,
    changed or left out, with the reason.

    Examples:
        hourhand import openclaw --dry-run
        hourhand import hermes --tz Asia/Tokyo
        crontab -l | hourhand import crontab -
    """
)
app.add_typer(importing, name="import")

STDIN = Path("-")
QUIET_SECONDS = 1
LONGEST_WAIT = 600
_VERDICTS = {
    "carried": ("carried over", "green"),
    "changed": ("changed", "yellow"),
    "left_out": ("left out", "red"),
    "existing": ("already here", "dim"),
}
_EFFECTS = {
    "create": ("created", "green"),
    "update": ("updated", "yellow"),
    "delete": ("deleted", "red"),
    "unchanged": ("unchanged", "dim"),
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}

DryRun = Annotated[bool, option("--dry-run", "Show what would happen, and change nothing.")]
Zone = Annotated[str | None, option("--tz ZONE", "For jobs that name no zone. Default: yours.")]
Source = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="The file, or - for standard input.")
]


@app.command()
def export(
    schema: Annotated[bool, option("--schema", "Print the file's JSON Schema instead.")] = False,
) -> None:
    """Write your unfinished tasks as YAML, without secrets or run state.

    Examples:
        hourhand export > tasks.yaml
        hourhand export --schema > tasks.schema.json
    """
    if schema:
        print_json(connect().request("GET", "/export/schema"))
        return
    with _progress("Exporting"):
        text = connect().send("GET", "/export", timeout=LONGEST_WAIT).text
    write(text)


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(help="A task file, or - for standard input.")],
    dry_run: DryRun = False,
    prune: Annotated[
        bool, option("--prune", "Delete unfinished tasks that have a key and are not in the file.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Make your tasks match a YAML file, all or nothing. Tasks are matched by key.

    Examples:
        hourhand apply tasks.yaml --dry-run
        hourhand apply tasks.yaml --prune
    """
    body = {"text": _read(file), "prune": prune, "dry_run": dry_run}
    if prune and not (dry_run or yes) and sys.stdin.isatty():
        items = _post("/apply", body | {"dry_run": True}, "Checking")["items"]
        if doomed := [item["name"] for item in items if item["effect"] == "delete"]:
            names = ", ".join(doomed[:10]) + (", …" if doomed[10:] else "")
            confirm(f"Delete {counted(len(doomed), 'task')} with their history ({names})?", yes)
    report = _post("/apply", body, "Applying")
    if as_json:
        print_json(report)
        return
    lines = []
    for item in report["items"]:
        if item["effect"] != "unchanged":
            heading = f"{item['effect']} {item['key']}{' (paused)' if item['paused'] else ''}"
            lines.append(styled(heading, f"bold {_EFFECTS[item['effect']][1]}"))
            for line in (item["diff"] or "").splitlines():
                lines.append(styled(f"  {line}", _DIFF_STYLES.get(line[:1], "")))
    _say_all(lines)
    _summarise(report, _EFFECTS)


@importing.command()
def openclaw(
    file: Source = None,
    timezone: Zone = None,
    store: Annotated[
        str | None, option("--store KEY", "Which set of jobs in the database. Default: the latest.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Import OpenClaw's database, its older jobs.json, or its list of jobs as JSON.

    Without FILE, the one in ~/.openclaw is read.

    Examples:
        hourhand import openclaw --tz Europe/Berlin
        openclaw cron list --all --json | hourhand import openclaw -
    """
    file = file or local.openclaw_file()
    if local.is_database(file):
        text, others = local.openclaw_store(file, store)
        for key in others:
            warn(f"The database has another set of jobs. To import it, add --store {key}")
        files = {"text": text}
    else:
        files = given(text=_read(file), state=local.openclaw_state(file))
    _import("openclaw", files, timezone, dry_run, as_json)


@importing.command()
def hermes(
    file: Source = None,
    timezone: Zone = None,
    scripts: Annotated[
        Path | None, option("--scripts FOLDER", "Default: `scripts` in the file's Hermes home.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Import Hermes Agent's jobs.json, with the scripts that its jobs name.

    Without FILE, the one in HERMES_HOME or ~/.hermes is read.

    Examples:
        hourhand import hermes --tz Asia/Tokyo
        hourhand import hermes ~/.hermes/profiles/work/cron/jobs.json --tz Asia/Tokyo
    """
    file = file or local.hermes_file()
    text = _read(file)
    found = local.hermes_scripts(text, scripts or local.hermes_scripts_folder(file))
    _import("hermes", {"text": text, "scripts": found}, timezone, dry_run, as_json)


@importing.command()
def crontab(
    file: Source = None,
    timezone: Zone = None,
    system: Annotated[
        bool | None,
        option("--system/--no-system", "Whether lines name a user, as in /etc/crontab."),
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Import a crontab. Without FILE, your own is read.

    Examples:
        hourhand import crontab --dry-run
        hourhand import crontab /etc/cron.d/backups
    """
    if system is None and (not file or local.is_system_crontab(file)):
        system = file is not None
    text = _read(file) if file else local.own_crontab()
    _import("crontab", given(text=text, system=system), timezone, dry_run, as_json)


def _read(file: Path) -> str:
    return text_of(sys.stdin.buffer.read(MAX_FILE + 1)) if file == STDIN else local.read_text(file)


def _import(
    origin: str, files: dict[str, Any], timezone: str | None, dry_run: bool, as_json: bool
) -> None:
    body = files | given(timezone=timezone, dry_run=dry_run)
    report = _post(f"/import/{origin}", body, "Importing")
    if as_json:
        print_json(report)
        return
    if items := report["items"]:
        table(("Job", "Result", "Next if resumed", "Schedule"), map(_row, items))
    lines = []
    for item in items:
        if item["notes"]:
            word, colour = _VERDICTS[item["verdict"]]
            lines.append(styled(f"\n{item['name']}: {word}", f"bold {colour}"))
            lines.append(styled("\n".join(f"  - {note}" for note in item["notes"])))
    _say_all([*lines, styled(""), *map(styled, report["notes"])])
    _summarise(report, _VERDICTS)
    if not dry_run and report["counts"]["carried"] + report["counts"]["changed"]:
        hint("They are paused. Turn each job off where it came from, then `hourhand resume TASK`.")


def _row(item: dict[str, Any]) -> tuple[str | Text | None, ...]:
    verdict = styled(*_VERDICTS[item["verdict"]])
    return item["name"], verdict, when(item["next_run_at"], item["timezone"]), item["schedule"]


def _say_all(lines: list[Text]) -> None:
    """A pipe needs no styles, and styling many thousands of lines takes seconds."""
    if sys.stdout.isatty():
        for line in lines:
            say(line)
    else:
        write("".join(f"{line.plain}\n" for line in lines))


def _summarise(report: dict[str, Any], words: dict[str, tuple[str, str]]) -> None:
    counts = [f"{count:,} {words[kind][0]}" for kind, count in report["counts"].items() if count]
    summary = ", ".join(counts) or "The file has no tasks"
    say(f"Dry run, so nothing was changed: {summary}." if report["dry_run"] else f"{summary}.")


def _post(path: str, body: dict[str, Any], doing: str) -> Any:
    lines = counted(len(body["text"].splitlines()), "line")
    with _progress(f"{doing} {lines}"):
        return connect().send("POST", path, json=body, timeout=LONGEST_WAIT).json()


@contextmanager
def _progress(doing: str) -> Iterator[None]:
    """A spinner and the time so far at a terminal; elsewhere one line, if it takes a while."""
    if sys.stderr.isatty():
        from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

        columns = (SpinnerColumn(), doing, TimeElapsedColumn())
        with Progress(*columns, console=console(stderr=True), transient=True) as progress:
            progress.add_task(doing, total=None)
            yield
        return
    timer = Timer(QUIET_SECONDS, hint, [f"{doing}…"])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
