"""Every page in the web app's route table, and each filter of those that list."""

from functools import partial

import httpx
from pydantic import BaseModel

from benchmarks.calls import Calls
from benchmarks.calls.samples import Samples
from benchmarks.install import Install
from benchmarks.timing import verify
from hourhand.domain.chat import ChatFilter
from hourhand.domain.inbox import InboxFilter
from hourhand.domain.run import RunFilter
from hourhand.domain.task import TaskFilter
from hourhand.web.app import PARTS
from hourhand.web.pages import resources

# A stream, two whole exports, a redirect, and a form that differs little from its list.
LEFT_OUT = {"/events", "/runs.csv", "/export", "/tasks", "/settings/{section}/{name}"}
FILTERS: dict[str, type[BaseModel]] = {
    "/": TaskFilter,
    "/runs": RunFilter,
    "/inbox": InboxFilter,
    "/chats": ChatFilter,
}


def calls(install: Install) -> Calls:
    samples = Samples(install)
    browser = httpx.Client(base_url=install.server.url, timeout=120, trust_env=False)
    browser.get(install.server.sign_in_link)

    def get(address: str) -> None:
        verify(f"page {address}", browser.get(address).status_code, 200)

    routes = [route for part in (*PARTS, resources) for route in part.pages.routes]
    found: Calls = {}
    for path in (route.path for route in routes if "GET" in (route.methods or ())):
        if path in LEFT_OUT:
            continue
        schema = FILTERS[path].model_json_schema() if path in FILTERS else {}
        filters = samples.queries(schema.get("properties", {}), schema.get("$defs", {}))
        for label, query in [("", ""), *filters]:
            found[f"page {path}{label}"] = partial(get, samples.filled(path) + query)
    return found
