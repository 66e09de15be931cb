import pytest

from hourhand.runners.process import sandbox_problem
from tests.support import needs


@pytest.fixture
def ann(world):
    """A member."""
    return world.user("ann")


@pytest.fixture
def sandbox():
    if problem := sandbox_problem():
        needs.lacking(problem)
