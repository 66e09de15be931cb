import pytest

from tests.cli.terminal import Cli


@pytest.fixture
def cli(world):
    return Cli(world.folder.root)


@pytest.fixture
def offline(tmp_path):
    return Cli(tmp_path / "no-server")
