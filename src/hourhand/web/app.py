"""The web application: server-rendered pages over the service."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from hourhand.errors import HourhandError, NotFound
from hourhand.i18n import _
from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.service import Service
from hourhand.web.pages import (
    admin,
    agents,
    chats,
    editor,
    importing,
    inbox,
    resources,
    runs,
    session,
    settings,
    tasks,
    usage,
)
from hourhand.web.rendering import STATIC
from hourhand.web.routing import Endpoint
from hourhand.web.visit import Visit

PARTS = (session, tasks, editor, runs, chats, inbox, agents, usage, settings, admin, importing)


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


def build(service: Service, scheduler: Scheduler) -> Starlette:
    # Only the assets are compressed: a page holds secrets beside text that others can influence.
    assets = Mount(
        "/static/{version}", _Assets(directory=STATIC), middleware=[Middleware(GZipMiddleware)]
    )
    pages = [route for part in (*PARTS, resources) for route in part.pages.routes]
    app = Starlette(
        routes=[assets, *session.door.routes, *pages],
        exception_handlers={404: _missing, 405: _missing, Exception: _broken},
    )
    app.state.service, app.state.scheduler = service, scheduler
    return app


async def _missing(request: Request, error: Exception) -> Response:
    def refuse(visit: Visit, **path: object) -> Response:
        raise NotFound(_("There is no such page."))

    return await Endpoint(refuse).serve(_as_get(request))


async def _broken(request: Request, error: Exception) -> Response:
    def refuse(visit: Visit, **path: object) -> Response:
        raise HourhandError(_("Hourhand hit an error of its own."))

    return await Endpoint(refuse, public=True).serve(_as_get(request))


def _as_get(request: Request) -> Request:
    """An error page has no use for the body, which may have been read already."""
    return Request({**request.scope, "method": "GET"})
