"""An install with a past. The real service makes a hundred tasks and runs each; SQL copies that.

What is rare is made first and never copied, so a filter for it must reach the oldest rows.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.copying import copy_rows, far_off
from benchmarks.install import DAY, MICROS, Install, Json, installed, task
from tests.support.api import MANUAL, agent, reminder, script
from tests.support.model import ScriptedModel
from tests.support.receivers import WebhookReceiver

UNIT = 100
RARE = "rare"

_INSTANTS = {
    "runs": ("created_at", "started_at", "finished_at"),
    "inbox": ("created_at", "updated_at"),
    "deliveries": ("created_at", "sent_at"),
    "chats": ("created_at", "updated_at"),
    "messages": ("created_at",),
    "audit": ("created_at",),
}
_REFERENCES = {
    "runs": ("task", "chat"),
    "inbox": ("task", "run"),
    "deliveries": ("task", "run"),
    "chats": ("task",),
    "messages": ("chat", "run"),
    "audit": (),
}


@contextmanager
def with_history(tasks: int, runs: int, days_ago: tuple[int, int] = (60, 0)) -> Iterator[Install]:
    """The runs are spread over `days_ago`. The server is left stopped."""
    with (
        ScriptedModel(record=False) as model,
        WebhookReceiver() as hook,
        installed(**model.env()) as install,
    ):
        _make_rare(install, hook)
        rare = _last_ids(install)
        _make_unit(install)
        install.server.close()
        _multiply(install, rare, tasks // UNIT, runs // UNIT, days_ago)
        install.expect(tasks, "tasks WHERE id > :rare", rare=rare["tasks"])
        install.expect(runs, "runs WHERE id > :rare", rare=rare["runs"])
        yield install


def _make_rare(install: Install, hook: WebhookReceiver) -> None:
    server = install.server
    server.post("/channels", {"name": "hook", "url": hook.url})
    server.post("/agents", {"name": RARE})
    server.post("/chats", {"title": RARE, "agent": RARE, "pinned": True})
    hook.script(410)
    server.run(
        server.add(reminder(), name=RARE, agent=RARE, paused=True, channels=["inbox", "hook"])
    )
    install.when_none("deliveries WHERE status = 'pending'")
    cancelled = server.start(server.add(script("sleep 60"), MANUAL))
    server.post(f"/runs/{cancelled['id']}/cancel")
    server.until(cancelled["id"])


def _make_unit(install: Install) -> None:
    server, schedules = install.server, far_off()
    kinds: list[tuple[Json, list[str]]] = [
        *[(reminder(), ["inbox"])] * 7,
        (reminder(), ["inbox", "hook"]),
        (script("echo done"), ["inbox"]),
        (agent(), ["inbox"]),
    ]
    unit = [
        task(number, schedules[number % len(schedules)], action, channels=channels)
        for number, (action, channels) in enumerate(kinds * (UNIT // len(kinds)))
    ]
    unit[0]["action"] = script("exit 1")
    for made in server.post("/tasks/batch", {"tasks": unit})["items"]:
        server.run(made)
    install.when_none("deliveries WHERE status = 'pending'")
    server.post("/inbox/read")
    install.change("UPDATE inbox SET read = false WHERE id = 1")


def _last_ids(install: Install) -> dict[str, int]:
    tables = ("tasks", *_INSTANTS)
    return {name: install.value(f"SELECT coalesce(max(id), 0) FROM {name}") for name in tables}


def _multiply(
    install: Install, rare: dict[str, int], task_units: int, run_units: int, days: tuple[int, int]
) -> None:
    last = _last_ids(install)
    unit = {name: f"id BETWEEN {rare[name] + 1} AND {last[name]}" for name in last}
    shift = {name: f"n * {last[name] - rare[name]}" for name in last}
    of_task = f"n % {task_units} * {UNIT}"
    renamed = {name: f"{name} || '.' || n" for name in ("name", "folded_name")}
    renamed["spec"] = "json_set(spec, '$.name', name || '.' || n)"
    copy_rows(
        install, "tasks", unit["tasks"], task_units - 1, id=f"id + {shift['tasks']}", **renamed
    )
    step = (days[0] - days[1]) * DAY * MICROS // run_units
    moved = {"task": of_task, "run": shift["runs"], "chat": shift["chats"]}
    for table, instants in _INSTANTS.items():
        back = ", ".join(f"{name} = {name} - :ago" for name in instants)
        install.change(f"UPDATE {table} SET {back}", ago=days[0] * DAY * MICROS)
        changed = {name: f"{name} + n * {step}" for name in instants}
        changed |= {f"{to}_id": f"{to}_id + {moved[to]}" for to in _REFERENCES[table]}
        if table == "runs":
            changed |= {"scheduled_for": changed["created_at"], "occurrences": "1"}
            changed["trigger"] = "'schedule'"
        copy_rows(install, table, unit[table], run_units - 1, id=f"id + {shift[table]}", **changed)
    _meter(install)


def _meter(install: Install) -> None:
    install.change("DELETE FROM spending")
    install.change(
        "INSERT INTO spending (owner_id, day, payer_id, model, workspace_id, name, requests,"
        " input_tokens, output_tokens, cost)"
        f" SELECT owner_id, date(created_at / {MICROS}, 'unixepoch'), task_id, model, workspace_id,"
        " 'Task', count(*), sum(input_tokens), sum(output_tokens), 0"
        " FROM runs WHERE kind = 'agent' GROUP BY 1, 2, 3, 4"
    )
