import pytest

from tests.support.conversation import Conversation


@pytest.fixture
def talk(world, model):
    return Conversation(world, model)
