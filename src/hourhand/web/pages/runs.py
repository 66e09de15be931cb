"""Activity, one run, and the export."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import groupby

from pydantic import Field
from starlette.responses import JSONResponse, Response, StreamingResponse

from hourhand.domain.outcome import Reason, Status
from hourhand.domain.run import Run, RunFilter
from hourhand.domain.values import MAX_ID, Input, Page
from hourhand.i18n import _
from hourhand.web.rendering import markdown
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()

UNEVENTFUL = (Reason.GATE, Reason.SETTLED, Reason.IDLE)
COLUMNS = (
    *("id", "task_id", "task_name", "kind", "trigger", "status", "reason", "occurrences"),
    *("scheduled_for", "started_at", "finished_at", "model", "input_tokens", "output_tokens"),
    *("cost", "output", "error"),
)
LONGEST_CELL = 32_000
"""Spreadsheets hold no more."""


class Position(Input):
    cursor: int = Field(0, ge=0, le=MAX_ID)


def folded(runs: Sequence[Run]) -> list[list[Run]]:
    """Each run by itself, but for a stretch in which there was nothing to say."""

    def apart(run: Run) -> int:
        quiet = run.reason in UNEVENTFUL or (run.quiet and run.status is Status.SUCCEEDED)
        return 0 if quiet else run.id

    return [list(stretch) for __, stretch in groupby(runs, apart)]


@pages.get("/runs")
def activity(visit: Visit) -> Response:
    wanted = visit.wanted(RunFilter)
    page = visit.service.runs.page(visit.me, wanted)
    task = visit.service.tasks.get(visit.me, wanted.task_id) if wanted.task_id else None
    return visit.page(
        "activity.html", page=page, stretches=folded(page.items), wanted=wanted, task=task
    )


@pages.get("/runs.csv")
def export(visit: Visit) -> Response:
    wanted = visit.wanted(RunFilter, limit=500)
    first = visit.service.runs.page(visit.me, wanted)
    headers = {"Content-Disposition": 'attachment; filename="hourhand-runs.csv"'}
    return StreamingResponse(_csv(visit, wanted, first), media_type="text/csv", headers=headers)


def _csv(visit: Visit, wanted: RunFilter, page: Page[Run]) -> Iterator[str]:
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    yield "\ufeff" + ",".join(COLUMNS) + "\r\n"
    while True:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_row, page.items))
        yield text.getvalue()
        if not page.next_cursor:
            return
        wanted = wanted.model_copy(update={"cursor": page.next_cursor})
        page = visit.service.runs.page(visit.me, wanted)


def _row(run: Run) -> list[str]:
    fields = run.model_dump(mode="json", include={*COLUMNS, "usage"})
    fields |= fields["usage"]
    return [_inert("" if fields[name] is None else str(fields[name])) for name in COLUMNS]


def _inert(cell: str) -> str:
    cell = cell if len(cell) <= LONGEST_CELL else f"{cell[:LONGEST_CELL]}…"
    formula = cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if formula else cell


@pages.get("/runs/{id:int}")
def run_page(visit: Visit, id: int) -> Response:
    live = visit.service.runs.output(visit.me, id)
    return visit.page("run.html", run=live.run, live=live)


@pages.get("/runs/{id:int}/output")
def live_output(visit: Visit, id: int) -> Response:
    """More of a script's text, or the whole of what an agent is saying."""
    live = visit.service.runs.output(visit.me, id, visit.wanted(Position).cursor)
    if live.run.kind == "script":
        return JSONResponse({"text": live.text, "cursor": live.cursor})
    return JSONResponse({"html": markdown(live.text)})


@pages.post("/runs/{id:int}/cancel")
def cancel(visit: Visit, id: int) -> Response:
    visit.service.runs.cancel(visit.me, id)
    return visit.stay()


@pages.post("/deliveries/{id:int}/resend")
def resend(visit: Visit, id: int) -> Response:
    visit.service.runs.resend(visit.me, id)
    return visit.stay(_("Sending it again."))
