import pytest


@pytest.fixture
def other_database(request):
    """For `parametrize(..., indirect=True)`: an empty database of that kind."""
    if request.param == "postgres":
        return request.getfixturevalue("cluster").new_database()
    return None
