"""Running CLI agents in tests.

@with_loopback_only
def test_something(tmp_path):
    with ScriptedModel() as model:
        agent = opencode(tmp_path / "user", model)
"""

import json
import os
import subprocess
import sys

import psutil

from hourhand.domain.backend import CliAgent
from tests.support import needs

INSIDE = "TEST_HAS_LOOPBACK_ONLY"


def with_loopback_only(test):
    """Run a test in a new pytest, with an empty environment and no network but its own loopback.

    Whatever the test starts is in there with it, so servers and models must be its own.
    """
    if os.environ.get(INSIDE):
        assert [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"]
        return test

    def outside(request):
        confine = [needs.program("bwrap"), "--dev-bind", "/", "/", "--unshare-net"]
        confine += ["--unshare-pid", "--proc", "/proc", "--die-with-parent"]
        kept = {name: os.environ[name] for name in ("PATH", "CI") if name in os.environ}
        scratch = request.getfixturevalue("tmp_path")
        pytest = [sys.executable, "-m", "pytest", "-q", f"--basetemp={scratch}/inside"]
        ran = subprocess.run(
            [*confine, *pytest, f"{request.path}::{test.__name__}"],
            env={**kept, "HOME": str(scratch), "PYTHONHASHSEED": "0", INSIDE: "1"},
            cwd=needs.ROOT,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        if " passed" not in ran.stdout:
            needs.lacking(ran.stdout)

    return outside


def opencode(home, model):
    """Real opencode with a fresh home, talking to a scripted model. Its own settings allow all."""
    assert os.environ.get(INSIDE), "opencode runs only in a test marked @with_loopback_only"
    home.mkdir(exist_ok=True)
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": model.url, "apiKey": "dummy"},
        "models": {"scripted": {}},
    }
    settings = {
        "model": "test/scripted",
        "provider": {"test": provider},
        "permission": {"*": "allow", "bash": "allow"},
    }
    env = {
        "HOME": str(home),
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
    }
    return CliAgent("opencode", (needs.program("opencode"), "acp"), env)


def processes_marked(mark):
    """Living processes with `mark` in their command line."""
    everyone = psutil.process_iter(["cmdline"])
    return [each for each in everyone if mark in " ".join(each.info["cmdline"] or ())]


class Witness:
    """Records a turn, and gives `approves` as the person's answer."""

    def __init__(self, approves=False):
        self.approves = approves
        self.text, self.steps, self.asked, self.reserved, self.spent = "", [], [], [], []

    def write(self, text):
        self.text += text

    def step(self, step):
        self.steps.append(step)

    async def reserve(self, model, estimate):
        self.reserved.append(estimate)

    async def spend(self, model, usage):
        self.spent.append(usage)

    async def approve(self, tool, detail):
        self.asked.append(detail)
        return self.approves
