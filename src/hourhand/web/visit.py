"""One request for a page: who is asking, what they sent, and the ways to answer."""

import hmac
from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlencode, urlsplit

from pydantic import BaseModel
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from hourhand.domain.account import Actor
from hourhand.domain.chat import Chat, ChatFilter
from hourhand.domain.values import parse
from hourhand.errors import HourhandError
from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.access import SESSION_LIFE
from hourhand.service.choices import Choices
from hourhand.service.service import Service
from hourhand.web.forms import Form, Values, nested
from hourhand.web.rendering import render
from hourhand.web.times import Times

M = TypeVar("M", bound=BaseModel)

NOTICE_COOKIE = "hourhand_notice"
SIDEBAR_CHATS = 15


class Visit:
    me: Actor
    """Set once the session is known to be good."""

    def __init__(self, request: Request, posted: FormData) -> None:
        self.request, self.posted = request, posted
        self.service: Service = request.app.state.service
        self.scheduler: Scheduler = request.app.state.scheduler
        self.choices = Choices(self.service.install)
        self.path: str = request.scope["path"]
        self.refusal: HourhandError | None = None
        self.in_place = request.headers.get("x-hourhand") == "in-place"
        """Sent by the page's script, which stays where it is and wants a short answer."""
        # Cookies ignore ports, and one machine may hold several installs.
        self._cookie = f"hourhand_session_{request.url.port or 0}"
        self.session = request.cookies.get(self._cookie, "")

    def authenticate(self) -> None:
        self.me = self.service.access.authenticate(self.session, "web", "session")

    @cached_property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest()

    @cached_property
    def values(self) -> Values:
        ours = ("csrf", "sure", "intent")
        return nested(item for item in self.posted.multi_items() if item[0] not in ours)

    def text(self, name: str) -> str:
        given = self.posted.get(name)
        return given.replace("\r\n", "\n") if isinstance(given, str) else ""

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def wanted(self, model: type[M], **defaults: object) -> M:
        """A filter, from the query string."""
        asked = {name: text for name in model.model_fields if (text := self.query(name).strip())}
        asked.pop("limit", None)
        return parse(model, defaults | asked)

    def link(self, path: str = "", **changes: object) -> str:
        """This page's address with other query values, from the start of its list."""
        query = {**self.request.query_params, "cursor": None, **changes}
        kept = urlencode({name: value for name, value in query.items() if value})
        return f"{path or quote(self.path)}?{kept}".removesuffix("?")

    def form(self, action: str, values: Mapping[str, Any] | BaseModel | None = None) -> Form:
        """With these values, unless it is the form that was just refused."""
        if self.refusal and unquote(action) == self.path:
            return Form(action, self.values, self.refusal)
        if isinstance(values, BaseModel):
            values = values.model_dump(mode="json")
        return Form(action, values or {})

    @cached_property
    def times(self) -> Times:
        return Times(self.me.user.timezone, self.service.install.db.clock())

    @property
    def base_url(self) -> str:
        return self.service.install.settings.link_base(self.request.base_url)

    def page(self, template: str, **context: Any) -> Response:
        """A page with the sidebar and banners around it."""
        notice = "" if self.in_place else unquote(self.request.cookies.get(NOTICE_COOKIE, ""))
        response = self.bare(
            template,
            me=self.me.user,
            t=self.times,
            glimpse=self.service.overview.glimpse(self.me),
            problem=self.scheduler.problem(),
            sidebar_chats=self._chats(pinned=True) + self._chats(pinned=False),
            notice=notice,
            **context,
        )
        if notice:
            response.delete_cookie(NOTICE_COOKIE)
        return response

    def bare(self, template: str, **context: Any) -> Response:
        status = self.refusal.status if self.refusal else 200
        return HTMLResponse(render(template, visit=self, **context), status)

    def _chats(self, *, pinned: bool) -> list[Chat]:
        return self.service.chats.page(
            self.me, ChatFilter(pinned=pinned, limit=SIDEBAR_CHATS)
        ).items

    def go(self, path: str, notice: str = "") -> Response:
        response = JSONResponse({"go": path}) if self.in_place else RedirectResponse(path, 303)
        if notice:
            response.set_cookie(NOTICE_COOKIE, quote(notice), max_age=30, httponly=True)
        return response

    def stay(self, notice: str = "") -> Response:
        return (
            JSONResponse({"notice": notice}) if self.in_place else self.go(self.came_from, notice)
        )

    @property
    def came_from(self) -> str:
        base, referrer = (
            urlsplit(str(self.request.base_url)),
            self.request.headers.get("referer", ""),
        )
        return local_path(referrer.partition(f"//{base.netloc}")[2])

    def keep_session(self, response: Response, secret: str) -> Response:
        """An empty secret forgets it."""
        public = urlsplit(self.service.install.settings.public_url or "")
        behind_tls = public.scheme == "https" and public.hostname == self.request.url.hostname
        response.set_cookie(
            self._cookie,
            secret,
            max_age=int(SESSION_LIFE.total_seconds()) if secret else 0,
            httponly=True,
            secure=behind_tls or self.request.url.scheme == "https",
            samesite="lax",
        )
        return response


def local_path(given: str) -> str:
    """Only a place on this site may be returned to."""
    here = given.startswith("/") and given[1:2] not in ("/", "\\") and given.isprintable()
    return given if here else "/"
