"""Every MCP tool, over HTTP. Those that need confirming go as far as their preview."""

from functools import partial

from benchmarks.calls import Calls
from benchmarks.calls.samples import Samples
from benchmarks.history import RARE
from benchmarks.install import Install, Json
from benchmarks.timing import verify
from hourhand.tools.schedule import TOOLS

ACCEPT = {"Accept": "application/json, text/event-stream"}


def calls(install: Install) -> Calls:
    server, task = install.server, {"task": str(Samples(install).task)}
    item = {"item": install.value("SELECT max(id) FROM inbox WHERE kind = 'reminder'")}
    arguments: dict[str, list[Json]] = {
        "schedule_list": [{}, {"search": RARE}, {"state": "finished"}],
        "schedule_options": [{}],
        "schedule_preview": [{"times": "09:00"}],
        "schedule_create": [{"name": "Tea", "at": "2h", "remind": "Tea is ready"}],
        "schedule_update": [task | {"name": "Renamed"}],
        "schedule_run": [{"task": "Task 1"}],
        "schedule_runs": [{}, task],
        "inbox_list": [{}],
        "inbox_snooze": [item | {"until": "2h"}],
        "inbox_done": [item],
    }

    def call(name: str, given: Json) -> None:
        params = {"name": name, "arguments": given}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        answer = server.http.post(f"{server.url}/mcp", json=request, headers=ACCEPT).json()
        verify(f"an error in {answer}", answer["result"].get("isError", False), False)

    return {
        " ".join(["tool", tool.name, *given]): partial(call, tool.name, given)
        for tool in TOOLS
        for given in arguments.get(tool.name, [task])
    }
