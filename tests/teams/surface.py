"""Every route and page that the server has, read from its own tables, and requests for them."""

import re
from itertools import product
from typing import NamedTuple

from fastapi.routing import iter_route_contexts
from starlette.routing import Route

from hourhand.api import app as api
from hourhand.api.context import PREFIX
from hourhand.web import app as web
from hourhand.web.pages.resources import SECTIONS

PARAMETER = re.compile(r"([^/]+)/\{[^}]+\}")


class Way(NamedTuple):
    method: str
    path: str

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def is_rest(self):
        return self.path.startswith((PREFIX, "/healthz"))

    @property
    def names_a_thing(self):
        return "{" in self.path

    def paths(self, things):
        """With each id or name filled in. A new kind of thing must be added to `furnish`."""
        choices = [
            [f"{kind}/{one}" for one in things[kind]] for kind in PARAMETER.findall(self.path)
        ]
        template = PARAMETER.sub("{}", self.path)
        return [template.format(*chosen) for chosen in product(*choices)]


def ways_in(server):
    rest = iter_route_contexts(api.build(server.service, server.scheduler).routes)
    pages = [
        one for one in web.build(server.service, server.scheduler).routes if type(one) is Route
    ]
    found = {
        Way(method, _spelled_out(route.path, section)): None
        for route in (*rest, *pages)
        for method in sorted(route.methods - {"HEAD"})
        for section in SECTIONS
    }
    return list(found)


def _spelled_out(path, section):
    """Some parameters choose a page or a format, and name nobody's thing."""
    return path.replace("{section}", section).replace("{origin}", "crontab").replace(":int}", "}")
