"""What has been spent, and the budgets."""

from starlette.responses import Response

from hourhand.domain.usage import UsageFilter
from hourhand.i18n import _
from hourhand.web.charts import daily_bars
from hourhand.web.forms import only
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()


@pages.get("/usage")
def usage(visit: Visit) -> Response:
    wanted = visit.wanted(UsageFilter)
    report = visit.service.overview.usage(visit.me, wanted)
    money = bool(report.total.cost) and not visit.query("tokens")
    bars = daily_bars(report.by_day, visit.times.now.date(), wanted.days, money=money)
    return visit.page("usage.html", wanted=wanted, report=report, bars=bars, money=money)


@pages.post("/usage/budget", again=usage)
def set_budget(visit: Visit) -> Response:
    visit.service.accounts.update_user(visit.me, visit.me.user.name, only(visit.values, ["budget"]))
    return visit.go("/usage", _("Saved."))
