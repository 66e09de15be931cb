"""Signing in and out, and the stream of news that keeps a page current."""

from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress

from starlette.responses import Response, StreamingResponse

from hourhand.errors import Unauthorized
from hourhand.i18n import _, language
from hourhand.service.events import STREAM_HEADERS
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit, local_path

door = Pages(public=True)
pages = Pages()


@door.get("/sign-in")
def sign_in(visit: Visit) -> Response:
    # A link checker's HEAD must not use the link up.
    if (code := visit.query("code")) and visit.request.method == "GET":
        try:
            return _enter(visit, visit.service.access.redeem_link(code), visit.query("next"))
        except Unauthorized:
            visit.refusal = Unauthorized(_("That link has been used already, or has expired."))
    with suppress(Unauthorized):
        visit.authenticate()
        return visit.go(local_path(visit.query("next")))
    return _door(visit)


def _door(visit: Visit) -> Response:
    return visit.bare(
        "sign_in.html",
        form=visit.form("/sign-in", {"next": visit.query("next")}),
        passwords=visit.choices.passwords_in_use(),
    )


@door.post("/sign-in", again=_door)
def sign_in_with_password(visit: Visit) -> Response:
    address = visit.request.client.host if visit.request.client else ""
    secret = visit.service.passwords.sign_in(visit.text("name"), visit.text("password"), address)
    return _enter(visit, secret, visit.text("next"))


def _enter(visit: Visit, secret: str, wanted: str) -> Response:
    visit.session = secret
    visit.authenticate()
    me = visit.me
    if language() != (me.user.preferences.browser_language or "en") and "write" in me.scopes:
        visit.service.accounts.set_preferences(me, {"browser_language": language()})
    return visit.keep_session(visit.go(local_path(wanted)), secret)


@pages.post("/sign-out")
def sign_out(visit: Visit) -> Response:
    visit.service.access.sign_out(visit.session)
    return visit.keep_session(visit.go("/sign-in"), "")


@pages.get("/events")
def events(visit: Visit) -> Response:
    visit.me.require("read")
    return StreamingResponse(_news(visit), headers=STREAM_HEADERS)


async def _news(visit: Visit) -> AsyncIterator[str]:
    notifier, me = visit.scheduler.notifier, visit.me
    with notifier.browser_open(me.id) if visit.query("notifying") else nullcontext():
        async for frames in visit.service.events.stream(me, visit.authenticate):
            yield frames
