import os
import shlex
import subprocess

import psutil
import pytest

from hourhand.domain.turn import Workplace
from hourhand.runners.commands import command_tools
from hourhand.runners.process import Launcher
from tests.support import needs

pytestmark = pytest.mark.anyio


@pytest.fixture
def call(tmp_path):
    needs.program("bwrap")
    data = tmp_path / "data"
    data.mkdir()
    (data / "token").write_text("private")
    (tmp_path / "key").write_text("private")

    async def call(tool, command, folder=data / "tasks" / "one", **more):
        workplace = Workplace(folder, data / "home", secrets={"TOKEN": "named"})
        async with Launcher(data, hidden=[tmp_path / "key"]) as launcher:
            return await command_tools(launcher, workplace)[tool].call({"command": command, **more})

    return call


@pytest.mark.parametrize("tool", ["shell", "host"])
async def test_a_command_gets_its_secrets_and_no_model_key(call, tool, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    answer = await call(tool, "echo $TOKEN $OPENAI_API_KEY; echo oops >&2; echo on; exit 2")
    assert answer == "[secret]\noops\non\n[It ended with exit code 2.]"


@pytest.mark.parametrize("tool", ["shell", "host"])
@pytest.mark.parametrize("folder", ["data/tasks/one", ".", "link"])
async def test_hourhands_own_files_are_hidden(call, tmp_path, tool, folder):
    (tmp_path / "link").symlink_to(tmp_path)
    seen = f"grep -qF {shlex.quote(psutil.Process().name())} /proc/{os.getpid()}/comm"
    command = f"cat {tmp_path}/data/token {tmp_path}/key; {seen} && echo private"
    answer = await call(tool, command + "; echo kept > note", tmp_path / folder)
    assert "private" not in answer
    assert (tmp_path / folder / "note").read_text() == "kept\n"


async def test_host_edits_tests_and_pushes(call, tmp_path):
    git, remote = needs.program("git"), tmp_path / "remote.git"
    subprocess.run([git, "init", "-q", "--bare", remote], check=True)
    command = f"""set -e
        git clone -q {remote} . && echo 'exit 0' > check.sh && bash check.sh && git add .
        git -c user.name=Test -c user.email=test@example.com commit -qm 'Add a check'
        git push -q origin HEAD:refs/heads/nightly"""
    assert "exit code 0" in await call("host", command, tmp_path / "project")
    log = subprocess.check_output([git, "-C", remote, "log", "--format=%s", "nightly"], text=True)
    assert log == "Add a check\n"


async def test_long_output_is_capped(call):
    answer = await call("shell", "yes | head -c 10000000")
    assert len(answer) < 31_000
    assert "bytes cut" in answer


async def test_an_endless_command_is_timed_out(call):
    assert "timed out" in await call("shell", "yes", timeout=0.5)
