"""What every request passes first: Host, Origin and size checks, then on to its face."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hourhand.api.app import DOCUMENT
from hourhand.api.context import PREFIX
from hourhand.api.problems import problem, refuse
from hourhand.config import MIB
from hourhand.errors import Forbidden, HourhandError, NotFound, TooLarge
from hourhand.i18n import _, negotiate, speaking
from hourhand.settings import Settings

BULK_PATHS = (f"{PREFIX}/tasks/batch", f"{PREFIX}/import", f"{PREFIX}/apply", "/import")
ALIASES = {"/openapi.json": DOCUMENT, "/metrics": f"{PREFIX}/metrics"}


class Front:
    def __init__(self, settings: Settings, api: ASGIApp, mcp: ASGIApp, web: ASGIApp) -> None:
        self._api, self._mcp, self._web = api, mcp, web
        public = urlsplit(settings.public_url or "")
        self._public_origin = f"{public.scheme}://{public.netloc}".lower()
        names = [
            "localhost",
            settings.host,
            public.hostname or "localhost",
            *settings.allowed_hosts,
        ]
        self._names = {name.lower() for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        path: str = scope["path"]
        path = scope["path"] = ALIASES.get(path, path)
        limit = 32 * MIB if path.startswith(BULK_PATHS) else MIB
        with speaking(negotiate(headers.get("accept-language", ""))):
            if not self._is_our_name(headers.get("host", "")):
                advice = _("This host name is not allowed. Set public_url or allowed_hosts.")
                await problem(400, [HourhandError(advice)])(scope, receive, send)
            elif refusal := self._refusal(path, headers, limit):
                await refuse(refusal)(scope, receive, send)
            else:
                await self._face(path)(scope, _capped(receive, limit), send)

    def _face(self, path: str) -> ASGIApp:
        if path.startswith("/api/") or path == "/healthz":
            return self._api
        return self._mcp if path.rstrip("/") == "/mcp" else self._web

    def _is_our_name(self, host: str) -> bool:
        """An address is always fine: it is a foreign name that DNS rebinding needs."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ip_address(name).version)
        except ValueError:
            return False

    def _refusal(self, path: str, headers: Headers, limit: int) -> HourhandError | None:
        origin, host = headers.get("origin", "").lower(), headers["host"].lower()
        if origin and origin not in (f"http://{host}", f"https://{host}", self._public_origin):
            return Forbidden(_("Requests from other sites are refused."))
        if int(headers.get("content-length", 0)) > limit:
            return _too_large(limit)
        return NotFound(_("There is nothing with that id.")) if "\0" in path else None


def _too_large(limit: int) -> TooLarge:
    return TooLarge(_("This request can be at most {size} MiB.", size=limit // MIB))


def _capped(receive: Receive, limit: int) -> Receive:
    """For a body that did not declare its length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            # FastAPI lets only this kind of error through while it reads a body.
            raise HTTPException(TooLarge.status, _too_large(limit).message)
        return message

    return counting
