"""Requests and pages, with problems raised as `hourhand.errors`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import quote

import httpx

from hourhand.client.discovery import START_ONE, find_server, is_loopback
from hourhand.client.shapes import Page
from hourhand.config import OWN_HEADER
from hourhand.errors import HourhandError, NotFound, Unavailable

PREFIX = "/api/v1"
LARGEST_PAGE = 1000
CONNECT_SECONDS = 10
_ERRORS = {kind.status: kind for kind in HourhandError.__subclasses__()}


def segment(value: str | int) -> str:
    """A name or id, made safe to put in a path."""
    text = str(value)
    # No quoting keeps these from naming another route.
    if text in ("", ".", "..") or "/" in text:
        raise NotFound(f"Nothing is named “{text}”.")
    return quote(text, safe="")


class Connection:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 120,
        user_agent: str = "hourhand-python",
    ) -> None:
        address, self.token = find_server(url, token)
        self.url = str(address)
        local = is_loopback(address)
        self._http = httpx.Client(
            base_url=self.url + PREFIX,
            headers={"Authorization": f"Bearer {self.token}", "User-Agent": user_agent},
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            # A transport of our own takes no proxy from the environment. Plain HTTP has no
            # certificate to verify, and loading the authorities takes longer than a request.
            transport=httpx.HTTPTransport(verify=address.scheme == "https") if local else None,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        """Call any route under /api/v1 and give its JSON, or None if it has no body."""
        response = self.send(method, path, json=body, params=_given(query))
        return response.json() if response.content else None

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """For bodies that are not JSON. The options are those of `httpx.Client.request`."""
        with self._reaching():
            return self._accepted(self._http.request(method, path, **options))

    def page(self, path: str, limit: int | None = None, **query: Any) -> Page[Any]:
        """The first `limit` items of a list, or all of them, as one page."""
        whole: Page[Any] = {"items": [], "next_cursor": None}
        for page in self._pages(path, limit, query):
            whole["items"] += page["items"]
            whole["next_cursor"] = page["next_cursor"]
        return whole

    def each(self, path: str, limit: int | None = None, **query: Any) -> Iterator[Any]:
        """The items of a list, newest first, fetched as they are needed."""
        for page in self._pages(path, limit, query):
            yield from page["items"]

    def _pages(self, path: str, limit: int | None, query: dict[str, Any]) -> Iterator[Page[Any]]:
        while limit is None or limit > 0:
            size = min(limit or LARGEST_PAGE, LARGEST_PAGE)
            page = self.request("GET", path, limit=size, **query)
            yield page
            if not page["next_cursor"]:
                return
            query = query | {"cursor": page["next_cursor"]}
            limit = limit and limit - len(page["items"])

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unavailable(f"No server answers at {self.url} ({error}). {START_ONE}") from error
        except httpx.RequestError as error:
            raise Unavailable(
                f"The server at {self.url} stopped answering ({error or 'connection lost'}). "
                "The request may have taken effect; check before you repeat it."
            ) from error

    def _accepted(self, response: httpx.Response) -> httpx.Response:
        if response.is_success and OWN_HEADER in response.headers:
            return response
        if not response.headers.get("content-type", "").startswith("application/problem+json"):
            raise Unavailable(
                f"{self.url} answered {response.status_code} {response.reason_phrase}, but not as "
                "Hourhand does. Check HOURHAND_URL, and any proxy in front of the server."
            )
        problem = response.json()
        fault = (problem.get("errors") or [{"message": problem.get("detail", "")}])[0]
        error = _ERRORS.get(response.status_code, HourhandError)
        raise error(fault["message"], field=fault.get("field"))


def _given(query: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value is not None}
