"""Every GET route in the OpenAPI document, plain and with each filter."""

from functools import partial

from benchmarks.calls import Calls
from benchmarks.calls.samples import Samples
from benchmarks.install import Install
from benchmarks.timing import verify
from hourhand.api.context import PREFIX

# One never ends, and the other's answer is the whole install.
LEFT_OUT = {f"{PREFIX}/events", f"{PREFIX}/export"}


def calls(install: Install) -> Calls:
    server, samples = install.server, Samples(install)
    document = server.get("/openapi.json")

    def get(address: str) -> None:
        verify(f"GET {address}", server.http.get(server.url + address).status_code, 200)

    found: Calls = {}
    for path, methods in document["paths"].items():
        if "get" not in methods or path in LEFT_OUT:
            continue
        asked = [one for one in methods["get"].get("parameters", ()) if one["in"] == "query"]
        fields = {one["name"]: one["schema"] for one in asked}
        plain = [] if any(one.get("required") for one in asked) else [("", "")]
        for label, query in [*plain, *samples.queries(fields, document["components"]["schemas"])]:
            found[f"GET {path.removeprefix(PREFIX)}{label}"] = partial(
                get, samples.filled(path) + query
            )
    return found
