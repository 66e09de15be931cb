"""Tasks that fire every second while they are edited, and the audit of what became of them."""

import random
import secrets
import threading
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count

import httpx

from tests.support.api import at, eventually, every, reminder, script

SECOND = timedelta(seconds=1)
# It notes its start, leaves a child in a session of its own, and takes a while.
SCRIPT = """
echo "$$-$RANDOM-$RANDOM" | tee -a {starts}
setsid bash -c 'exec -a {mark} sleep 300' >/dev/null 2>&1 &
sleep {seconds}
"""


def now():
    return datetime.now(UTC)


def time_of(text):
    return datetime.fromisoformat(text)


class Load:
    """Edits go to any of `servers`, from a thread, and only acknowledged ones are remembered."""

    def __init__(self, servers, folder, receiver, seed, reminders=6, scripts=4):
        self.servers, self.folder, self.receiver = servers, folder, receiver
        self.mark = f"hourhand-load-{secrets.token_hex(4)}"
        self.one_shots, self.revisions, self.surprises = [], {}, []
        self._random, self._numbers = random.Random(seed), count()
        self._stop = threading.Event()
        self._editor = threading.Thread(target=self._keep_editing, daemon=True)
        api = servers[0]
        api.post("/channels", {"name": "hook", "url": receiver.url})
        self.steady = self._create(api, "steady", reminders, scripts)
        self.restless = self._create(api, "restless", 1, min(scripts, 1))

    def __enter__(self):
        self._editor.start()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        self._editor.join()

    def _create(self, api, group, reminders, scripts):
        """Spread over the second, so that any moment finds something in progress."""
        tasks = []
        for number in range(scripts + reminders):
            key, action = f"{group}-{number}", reminder()
            if number < scripts:
                seconds = self._random.choice([0, 0.3, 0.8, 1.5])
                source = SCRIPT.format(starts=self.folder / key, mark=self.mark, seconds=seconds)
                action = script(source)
            anchor = now() + SECOND * self._random.random()
            channels = ["inbox", "hook"] if number < scripts + 6 else ["inbox"]
            schedule = every("1s", anchor=anchor.isoformat())
            task = {"name": key, "key": key, "action": action, "channels": channels}
            tasks.append(task | {"schedule": schedule})
        return api.post("/tasks/batch", {"tasks": tasks})["items"]

    def _keep_editing(self):
        edits = (self._rename, self._save_again, self._reschedule, self._add_one_shot)
        while not self._stop.wait(self._random.uniform(0, 0.1)):
            with suppress(httpx.TransportError):
                self._random.choice(edits)()

    def _send(self, method, path, body=None):
        """The answer, if the server acknowledged the request."""
        response = self._random.choice(self.servers).http.request(
            method, path, json=body, timeout=2
        )
        if not response.is_success and response.status_code != 503:
            self.surprises.append(f"{method} {path}: {response.status_code} {response.text}")
        return response.json() if response.is_success else None

    def _edit(self, task, changes):
        if saved := self._send("PATCH", f"/tasks/{task['id']}", changes):
            self.revisions[task["id"]] = saved["revision"]

    def _rename(self):
        self._edit(self._random.choice(self.steady), {"name": f"Name {next(self._numbers)}"})

    def _save_again(self):
        self._edit(self._random.choice(self.steady), {"schedule": every("1s")})

    def _reschedule(self):
        task = self._random.choice(self.restless)
        match self._random.choice(["pause", "resume", "resume", "1s", "2s"]):
            case "pause" | "resume" as verb:
                self._send("POST", f"/tasks/{task['id']}/{verb}")
            case interval:
                self._edit(task, {"schedule": every(interval)})

    def _add_one_shot(self):
        task = {"name": "Once", "action": reminder(), "channels": ["inbox", "hook"]}
        if saved := self._send("POST", "/tasks", task | {"schedule": at("1s")}):
            self.one_shots.append(saved)

    def audit(self, api):
        """Stop the firing, wait for the rest, and check every promise. Gives some counts."""
        assert not self.surprises
        stopped_at = now()
        for task in (*self.steady, *self.restless):
            api.post(f"/tasks/{task['id']}/pause")
        eventually(lambda: _at_rest(api), timeout=120)
        runs, by_task = api.items("/runs"), defaultdict(list)
        for run in runs:
            by_task[run["task_id"]].append(run)
        self._check_tasks({task["id"]: task for task in api.items("/tasks")}, by_task)
        for task in self.steady:
            _check_every_second(task, by_task[task["id"]], stopped_at)
        for task in (*self.steady, *self.restless):
            self._check_once_each(task, by_task[task["id"]])
        _check_inbox(api.inbox(), runs)
        return {
            "occurrences": sum(run["occurrences"] for run in runs),
            **Counter(run["reason"] or run["status"] for run in runs),
            "acknowledged tasks": len(self.one_shots),
            "repeated deliveries": self._check_deliveries(runs),
        }

    def _check_tasks(self, saved, by_task):
        for task in self.one_shots:
            assert saved[task["id"]]["state"] == "completed", task
            assert [run["status"] for run in by_task[task["id"]]] == ["succeeded"], task
        for task_id, revision in self.revisions.items():
            assert saved[task_id]["revision"] >= revision, f"an edit of task {task_id} was lost"

    def _check_once_each(self, task, runs):
        due = [time for run in runs for time in {run["scheduled_for"], run["missed_until"]} if time]
        assert len(due) == len(set(due)), f"{task['key']} has a due time twice"
        assert {run["reason"] for run in runs} <= {None, "missed", "overlap", "crash"}, runs
        if task["action"]["kind"] == "script":
            file = self.folder / task["key"]
            starts = file.read_text().split() if file.exists() else []
            printed = [run["output"].strip() for run in runs if run["status"] == "succeeded"]
            assert not Counter(printed) - Counter(starts), "a result came from no start"
            begun = [run for run in runs if run["started_at"]]
            assert len(starts) <= len(begun), f"a run of {task['key']} started twice"

    def _check_deliveries(self, runs):
        """Gives how many arrived more than once."""
        ids = defaultdict(list)
        for request in self.receiver.accepted:
            # A server that is killed in mid-request leaves a part of one.
            whole = len(request.body) == int(request.headers.get("content-length", -1))
            if whole and request.json["type"] in ("result", "reminder"):
                ids[request.json["run"]["id"]].append(request.headers["webhook-id"])
        tasks = (*self.steady, *self.restless, *self.one_shots)
        sending = {task["id"] for task in tasks if "hook" in task["channels"]}
        for run in runs:
            if run["status"] == "succeeded" and run["task_id"] in sending:
                assert len(set(ids[run["id"]])) == 1, f"{run} arrived as {ids[run['id']]}"
        assert ids.keys() <= {run["id"] for run in runs if run["status"] == "succeeded"}
        return sum(len(arrivals) > 1 for arrivals in ids.values())


def _at_rest(api):
    status = api.get("/status")
    return not (
        status["tasks"].get("active") or any(status["runs"].values()) or status["undelivered"]
    )


def _check_every_second(task, runs, stopped_at):
    """The rows tile the time from the first due time to the pause, with no gap or overlap."""
    expected = time_of(task["next_run_at"])
    for run in sorted(runs, key=lambda run: time_of(run["scheduled_for"])):
        assert time_of(run["scheduled_for"]) == expected, f"{expected} is not next: {run}"
        expected += SECOND * run["occurrences"]
        assert time_of(run["missed_until"] or run["scheduled_for"]) == expected - SECOND, run
    assert expected > stopped_at, f"{task['key']} has nothing for {expected}"


def _check_inbox(inbox, runs):
    filed = Counter(item["run_id"] for item in inbox if item["kind"] in ("result", "reminder"))
    assert filed == Counter(run["id"] for run in runs if run["status"] == "succeeded")
