"""A person's own preferences, password and tokens, and the scheduling switch."""

from starlette.responses import Response

from hourhand.domain.account import NewToken, Token
from hourhand.domain.values import parse
from hourhand.i18n import _, negotiate, speaking
from hourhand.service.choices import EVERY
from hourhand.service.overview import VERSION
from hourhand.service.passwords import PasswordChange
from hourhand.web.forms import filled
from hourhand.web.routing import Pages
from hourhand.web.visit import Visit

pages = Pages()


@pages.get("/settings")
def general(visit: Visit) -> Response:
    offer = visit.choices.offer(visit.me)
    return visit.page("settings.html", offer=offer, version=VERSION)


@pages.post("/settings", again=general)
def save_preferences(visit: Visit) -> Response:
    user = visit.service.accounts.set_preferences(visit.me, visit.values)
    browsers = negotiate(visit.request.headers.get("accept-language", ""))
    with speaking(user.preferences.language or browsers):
        return visit.go("/settings", _("Saved."))


@pages.post("/settings/zone")
def set_zone(visit: Visit) -> Response:
    visit.service.accounts.set_preferences(visit.me, {"timezone": visit.text("timezone")})
    return visit.go("/", _("Saved."))


@pages.post("/settings/scheduling")
def set_scheduling(visit: Visit) -> Response:
    visit.service.overview.set_scheduling(visit.me, visit.text("on") == "true")
    return visit.stay()


@pages.get("/settings/account")
def account(visit: Visit, issued: Token | None = None) -> Response:
    tokens = visit.service.access.tokens(visit.me, EVERY).items
    return visit.page("account.html", tokens=tokens, issued=issued)


@pages.post("/settings/account/password", again=account)
def change_password(visit: Visit) -> Response:
    passwords, change = visit.service.passwords, parse(PasswordChange, filled(visit.values))
    passwords.change(visit.me, change)
    # Every session has just ended, this one too.
    secret = passwords.sign_in(visit.me.user.name, change.password, visit.me.user.name)
    done = visit.go("/settings/account", _("Password saved. Other browsers are signed out."))
    return visit.keep_session(done, secret)


@pages.post("/settings/account/tokens", again=account)
def create_token(visit: Visit) -> Response:
    new = parse(NewToken, filled(visit.values))
    return account(visit, visit.service.access.create_token(visit.me, new))


@pages.post("/settings/account/tokens/{id:int}/revoke")
def revoke_token(visit: Visit, id: int) -> Response:
    visit.service.access.revoke_token(visit.me, id)
    return visit.go("/settings/account", _("The token no longer works."))
