"""Scripts that a test holds in mid-run."""

from tests.support.api import eventually, script


def held_until(release):
    """Prints `begun`, waits for the file, and prints `done`."""
    return script(f"echo begun; until [ -e {release} ]; do sleep 0.05; done; echo done")


def begin(api, task):
    """Start such a script, and give its run's id once it has printed."""
    run_id = api.start(task)["id"]
    eventually(lambda: "begun" in api.get(f"/runs/{run_id}/output")["text"])
    return run_id
