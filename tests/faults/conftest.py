import pytest

from tests.support.process import ServerProcess

pytest.register_assert_rewrite("tests.faults.load", "tests.faults.soak")


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path / "home") as running:
        yield running
