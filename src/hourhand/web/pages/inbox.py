"""The inbox, with whatever agents are waiting to hear."""

from starlette.responses import Response

from hourhand.domain.chat import AskFilter
from hourhand.domain.inbox import InboxFilter
from hourhand.i18n import _
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()


@pages.get("/inbox")
def inbox(visit: Visit) -> Response:
    wanted = visit.wanted(InboxFilter, done=False, limit=30)
    return visit.page(
        "inbox.html",
        wanted=wanted,
        page=visit.service.inbox.page(visit.me, wanted),
        asks=visit.service.asks.page(visit.me, AskFilter(state="waiting", limit=20)).items,
    )


@pages.post("/inbox/read")
def read_all(visit: Visit) -> Response:
    visit.service.inbox.mark_all_read(visit.me)
    return visit.stay()


@pages.post("/inbox/{id:int}/done")
def done(visit: Visit, id: int) -> Response:
    visit.service.inbox.mark_done(visit.me, id)
    return visit.stay()


@pages.post("/inbox/{id:int}/snooze")
def snooze(visit: Visit, id: int) -> Response:
    item = visit.service.inbox.snooze(visit.me, id, visit.text("until"))
    assert item.remind_at
    return visit.stay(_("Snoozed until {time}.", time=visit.times.plain(item.remind_at)))
