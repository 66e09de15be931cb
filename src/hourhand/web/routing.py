"""What every page passes through: the session, the language, the CSRF check and refusals."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from hourhand.domain.values import MAX_ID
from hourhand.errors import Forbidden, HourhandError, NotFound, Unauthorized
from hourhand.i18n import _, language, speaking
from hourhand.web.visit import Visit

Handler = Callable[..., Response]
H = TypeVar("H", bound=Handler)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Pages:
    """Handlers block, take the visit and then the path's values, and need a session."""

    def __init__(self, *, public: bool = False) -> None:
        self.routes: list[Route] = []
        self._public = public

    def get(self, path: str) -> Callable[[H], H]:
        return self._adding("GET", path, None)

    def post(self, path: str, again: Handler | None = None) -> Callable[[H], H]:
        """`again` is the page that holds the form, to show once more if it is refused."""
        return self._adding("POST", path, again)

    def _adding(self, method: str, path: str, again: Handler | None) -> Callable[[H], H]:
        def add(handler: H) -> H:
            endpoint = Endpoint(handler, again, self._public)
            self.routes.append(Route(path, endpoint.serve, methods=[method], name=handler.__name__))
            return handler

        return add


@dataclass(frozen=True)
class Endpoint:
    handler: Handler
    again: Handler | None = None
    public: bool = False

    async def serve(self, request: Request) -> Response:
        posted = await request.form(max_files=1) if request.method == "POST" else FormData()
        try:
            response = await run_in_threadpool(self._admit, Visit(request, posted))
        finally:
            await posted.close()
        response.headers.update(HEADERS)
        return response

    def _admit(self, visit: Visit) -> Response:
        try:
            if self.public:
                return self._answer(visit)
            visit.authenticate()
            with speaking(visit.me.user.preferences.language or language()):
                return self._answer_signed_in(visit)
        except HourhandError as refusal:
            if isinstance(refusal, Unauthorized) and not visit.in_place:
                return _to_sign_in(visit)
            return _refuse(visit, refusal, visit.bare, "outside_error.html")

    def _answer_signed_in(self, visit: Visit) -> Response:
        try:
            if visit.request.method == "POST":
                _check_csrf(visit)
            if visit.request.path_params.get("id", 0) > MAX_ID:
                raise NotFound(_("There is nothing with that id."))
            if visit.text("sure") == "no":
                return visit.page("confirm.html", warning=None)
            return self._answer(visit)
        except HourhandError as refusal:
            return _refuse(visit, refusal, visit.page, "error.html")

    def _answer(self, visit: Visit) -> Response:
        try:
            return self.handler(visit, **visit.request.path_params)
        except HourhandError as refusal:
            if not self.again:
                raise
            visit.refusal = refusal
            return self.again(visit, **visit.request.path_params)


def _check_csrf(visit: Visit) -> None:
    if not hmac.compare_digest(visit.text("csrf").encode(), visit.csrf.encode()):
        raise Forbidden(_("This form is out of date, or came from another site. Reload the page."))


def _refuse(visit: Visit, refusal: HourhandError, show: Handler, template: str) -> Response:
    if visit.in_place:
        return JSONResponse({"error": refusal.message}, refusal.status)
    visit.refusal = refusal
    return show(template)


def _to_sign_in(visit: Visit) -> Response:
    wanted = visit.link() if visit.request.method == "GET" else "/"
    return RedirectResponse("/sign-in" + f"?{urlencode({'next': wanted})}" * (wanted != "/"), 303)
