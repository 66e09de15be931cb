"""A REST client for tests. A call fails the test unless it gets the status that it expects."""

import time

import httpx

FINAL = ("succeeded", "failed", "skipped", "cancelled", "interrupted")


def eventually(read, timeout=60):
    """The first truthy value that `read` gives."""
    deadline = time.monotonic() + timeout
    while not (value := read()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def reminder(text="Tea is ready", **more):
    return {"kind": "reminder", "text": text, **more}


def script(source, **more):
    return {"kind": "script", "language": "bash", "source": source, **more}


def agent(prompt="Summarise the news", **more):
    return {"kind": "agent", "prompt": prompt, **more}


def every(interval, **more):
    return {"kind": "every", "every": interval, **more}


def daily(*times):
    return {"kind": "daily", "times": times}


def at(time):
    return {"kind": "at", "at": time}


MANUAL = {"kind": "manual"}


class Api:
    def __init__(self, url, token):
        self.url, self.token = url, token
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(
            base_url=f"{url}/api/v1", headers=headers, timeout=120, trust_env=False, verify=False
        )

    def call(self, method, path, body=None, expect=None, **params):
        response = self.http.request(method, path, json=body, params=params)
        good = response.status_code == expect if expect else response.is_success
        assert good, f"{method} {path}: {response.status_code} {response.text[:2000]}"
        return response.json() if response.content else None

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def patch(self, path, body, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def items(self, path, **params):
        """Every page of a list, oldest first."""
        found, params = [], {"limit": 1000, **params}
        while True:
            page = self.get(path, **params)
            found += page["items"]
            if not page["next_cursor"]:
                return found[::-1]
            params["cursor"] = page["next_cursor"]

    def add(self, action, schedule=MANUAL, expect=None, **fields):
        task = {"name": "Task", "timezone": "UTC", "schedule": schedule, "action": action, **fields}
        return self.post("/tasks", task, expect=expect)

    def task(self, task):
        return self.get(f"/tasks/{task['id']}")

    def runs(self, task):
        return self.items(f"/tasks/{task['id']}/runs")

    def inbox(self):
        return self.items("/inbox")

    def until(self, run_id, *statuses):
        """The run, once it has one of these statuses; by default, once it has ended."""

        def read():
            run = self.get(f"/runs/{run_id}")
            return run if run["status"] in (statuses or FINAL) else None

        return eventually(read)

    def start(self, task):
        return self.post(f"/tasks/{task['id']}/run-now")

    def run(self, task):
        return self.until(self.start(task)["id"])

    def say(self, chat, text):
        """The finished run that answers a typed message."""
        return self.until(self.post(f"/chats/{chat['id']}/messages", {"text": text})["run_id"])

    def user(self, name, **fields):
        """A client for a new user."""
        self.post("/users", {"name": name, **fields})
        return Api(self.url, self.post("/tokens", {"user": name, "name": "test"})["token"])
