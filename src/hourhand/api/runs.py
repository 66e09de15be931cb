"""Routes for runs, deliveries and the inbox."""

from typing import Annotated

from fastapi import APIRouter, Query

from hourhand.api.context import Core, Me, PathId
from hourhand.domain.inbox import InboxFilter, InboxItem
from hourhand.domain.run import Delivery, Output, Run, RunFilter
from hourhand.domain.values import MAX_ID, Input, Line, Page

router = APIRouter(tags=["runs"])


class Snooze(Input):
    until: Line = "10m"
    """As typed: `1h`, `tomorrow 9am`."""


@router.get("/runs")
def list_runs(core: Core, me: Me, wanted: Annotated[RunFilter, Query()]) -> Page[Run]:
    return core.runs.page(me, wanted)


@router.get("/runs/{id}")
def get_run(core: Core, me: Me, id: PathId) -> Run:
    return core.runs.get(me, id)


@router.get("/runs/{id}/output")
def get_output(
    core: Core, me: Me, id: PathId, cursor: Annotated[int, Query(ge=0, le=MAX_ID)] = 0
) -> Output:
    """Live output since the cursor. Once the run has ended, the whole is in `run.output`."""
    return core.runs.output(me, id, cursor)


@router.post("/runs/{id}/cancel")
def cancel_run(core: Core, me: Me, id: PathId) -> Run:
    return core.runs.cancel(me, id)


@router.post("/deliveries/{id}/resend")
def resend(core: Core, me: Me, id: PathId) -> Delivery:
    return core.runs.resend(me, id)


@router.get("/inbox")
def list_inbox(core: Core, me: Me, wanted: Annotated[InboxFilter, Query()]) -> Page[InboxItem]:
    return core.inbox.page(me, wanted)


@router.post("/inbox/read", status_code=204)
def mark_all_read(core: Core, me: Me) -> None:
    core.inbox.mark_all_read(me)


@router.post("/inbox/{id}/read")
def mark_read(core: Core, me: Me, id: PathId) -> InboxItem:
    return core.inbox.mark_read(me, id)


@router.post("/inbox/{id}/done")
def mark_done(core: Core, me: Me, id: PathId) -> InboxItem:
    return core.inbox.mark_done(me, id)


@router.post("/inbox/{id}/snooze")
def snooze(core: Core, me: Me, id: PathId, asked: Snooze | None = None) -> InboxItem:
    return core.inbox.snooze(me, id, (asked or Snooze()).until)
