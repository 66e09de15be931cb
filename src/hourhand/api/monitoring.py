"""Routes for metrics and checks."""

from fastapi import APIRouter, Response

from hourhand.api.context import Core, Me, Running
from hourhand.domain.finding import Checkup

router = APIRouter(tags=["status"])

PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8"


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(core: Core, me: Me, scheduler: Running) -> Response:
    """For Prometheus, also at `/metrics`. Needs an admin's token with the `read` scope."""
    return Response(core.metrics.scrape(me, scheduler.problem()), media_type=PROMETHEUS)


@router.get("/checks")
def get_checks(core: Core, me: Me) -> Checkup:
    """What `hourhand doctor` asks of a running server. For admins."""
    return core.checkups.run(me)
