import pytest


@pytest.fixture
def database_url(both_databases):
    return both_databases
