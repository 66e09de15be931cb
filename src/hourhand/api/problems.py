"""Errors as RFC 9457 problem documents."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from hourhand.domain.values import refusal
from hourhand.errors import HourhandError, Invalid, NotFound
from hourhand.i18n import _

MEDIA_TYPE = "application/problem+json"
MOST_FAULTS = 20
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "60"},
    503: {"Retry-After": "5"},
}


class Fault(BaseModel):
    field: str | None
    message: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: str | None = None
    errors: list[Fault] = []


def problem(
    status: int, faults: Sequence[HourhandError], headers: Mapping[str, str] | None = None
) -> Response:
    document = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=str(faults[0]),
        field=faults[0].field,
        errors=[Fault(field=fault.field, message=fault.message) for fault in faults],
    )
    body = json.dumps(document.model_dump())
    return Response(body, status, headers or _HEADERS.get(status), MEDIA_TYPE)


def refuse(error: HourhandError) -> Response:
    return problem(error.status, [error])


def install(app: FastAPI) -> None:
    @app.exception_handler(HourhandError)
    async def refused(request: Request, error: HourhandError) -> Response:
        return refuse(error)

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, [HourhandError(error.detail)], error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = error.errors()[:MOST_FAULTS]
        if faults[0]["loc"][0] == "path":
            return refuse(NotFound(_("There is nothing with that id.")))
        if faults[0]["type"] == "json_invalid" or isinstance(error.body, bytes):
            return refuse(Invalid(_("The body must be JSON, sent as application/json.")))
        given = {"body": error.body, "query": dict(request.query_params)}
        refusals = [
            refusal(fault | {"loc": fault["loc"][1:]}, given.get(fault["loc"][0]))
            for fault in faults
        ]
        return problem(Invalid.status, refusals)

    @app.exception_handler(Exception)
    async def broken(request: Request, error: Exception) -> Response:
        return refuse(HourhandError(_("Hourhand hit an error of its own.")))
