import os
import plistlib
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from hourhand.config import DataFolder
from hourhand.server.upkeep.units import Unit
from hourhand.settings import Settings, load_settings
from tests.support.api import agent
from tests.support.needs import program
from tests.support.process import ServerProcess
from tests.support.world import World
from tests.upkeep.helpers import files, hourhand

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it installs a systemd unit")

AWKWARD = 'my "data" 100%h $HOME \\ 茶'


@pytest.fixture
def system(tmp_path):
    """Stand-ins for systemctl and loginctl, so that no real service is touched. Gives the PATH."""
    (tmp_path / "bin").mkdir()
    for name in ("systemctl", "loginctl"):
        path = tmp_path / "bin" / name
        path.write_text(f'#!/bin/sh\necho {name} "$@" >> ~/calls\n! grep -qxFs -- "$2" ~/refused\n')
        path.chmod(0o700)
    return str(tmp_path / "bin") + os.pathsep + os.environ["PATH"]


def test_systemd_accepts_the_unit_and_reads_it_as_meant(tmp_path):
    python = tmp_path / "my env 100% $x" / "python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    shell = {"PATH": f".:{tmp_path}/node bin", "HOURHAND_PORT": "5000", "OPENAI_API_KEY": "private"}
    shell |= {"HOURHAND_SECRET_KEY": "private", "https_proxy": "http://me:private@proxy"}
    unit = Unit.for_shell(DataFolder(tmp_path / AWKWARD), Settings(grace_seconds=60), shell)
    file = tmp_path / "hourhand.service"
    file.write_text(replace(unit, command=[str(python), *unit.command[1:]]).for_systemd())
    assert "private" not in file.read_text()

    def verify(**env):
        command = [program("systemd-analyze"), "--user", "verify", file]
        env |= {"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path)}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    checked = verify()
    assert (checked.returncode, "hourhand" in checked.stderr) == (0, False), checked.stderr
    understood = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"Environment: HOURHAND_HOME={tmp_path / AWKWARD}\n" in understood
    assert f"Environment: PATH={tmp_path}/node bin:" in understood
    assert "Environment: HOURHAND_PORT=5000" in understood
    assert "TimeoutStopSec: 1min 20s" in understood


def test_the_launchd_agent(tmp_path):
    folder = DataFolder(tmp_path / "R&D <data>")
    unit = Unit.for_shell(folder, Settings(grace_seconds=60), {"PATH": "/opt/homebrew/bin"})
    agent = plistlib.loads(unit.for_launchd().encode())
    assert agent["EnvironmentVariables"]["HOURHAND_HOME"] == str(folder.root)
    assert agent["EnvironmentVariables"]["PATH"].startswith("/opt/homebrew/bin:")
    assert agent["ExitTimeOut"] > 60


def test_install_saves_the_shells_keys_and_uninstall_keeps_the_data(tmp_path, system, model):
    home, unit = tmp_path / "home", tmp_path / ".config/systemd/user/hourhand.service"
    shell = {**model.env(), "OPENAI_API_KEY": "sk-only-in-the-shell", "PATH": system}
    with ServerProcess(home) as server:
        assert "no model keys" in hourhand(home, "service", "install", **shell).stderr
        assert not server.items("/models")
        assert (
            "is running at" in hourhand(home, "service", "install", "--save-keys", **shell).stdout
        )
        task = server.add(agent(model=shell["HOURHAND_MODEL"]))
        assert server.run(task)["status"] == "succeeded"
    assert not any(b"sk-only-in-the-shell" in content for content in files(tmp_path).values())
    (start,) = [line for line in unit.read_text().splitlines() if line.startswith("ExecStart=")]
    subprocess.run(
        [*shlex.split(start.partition("=")[2]), "--help"], check=True, capture_output=True
    )

    hourhand(home, "service", "uninstall", PATH=system)
    assert not unit.exists()
    assert (home / "hourhand.db").exists()
    calls = (tmp_path / "calls").read_text()
    for call in ("enable hourhand", "restart hourhand", "enable-linger", "disable --now hourhand"):
        assert call in calls


def test_install_says_what_it_could_not_do(tmp_path, system):
    home, refused = tmp_path / "home", tmp_path / "refused"
    shell = {"PATH": system, "HOURHAND_SECRET_KEY": "only in the shell"}
    refused.write_text("show\n")
    assert "cannot be reached" in hourhand(home, "service", "install", expect=1, **shell).stderr
    refused.write_text("enable-linger\nis-active\n")
    assert "HOURHAND_SECRET_KEY" in hourhand(home, "service", "install", expect=1, **shell).stderr
    assert not (tmp_path / ".config").exists()
    with World(home, secret_key="only in the shell") as world:
        done = hourhand(home, "service", "install", "--save-keys", **shell)
    assert "sudo loginctl enable-linger" in done.stderr
    assert "running already" in done.stdout
    assert "restart" not in (tmp_path / "calls").read_text()
    assert load_settings(world.folder).secret_key == "only in the shell"
