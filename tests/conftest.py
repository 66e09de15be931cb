import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.model import ScriptedModel
from tests.support.postgres import Cluster
from tests.support.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture(autouse=True, scope="session")
def _own_environment():
    """Tests never see the developer's install, keys or desktop."""
    prefixes = ("HOURHAND_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "DBUS_")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(prefixes) or name in ("DISPLAY", "WAYLAND_DISPLAY"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as running:
        yield running


@pytest.fixture
def database_url():
    """SQLite. A suite that runs on both databases uses `both_databases` in its place."""


@pytest.fixture(params=["sqlite", "postgres"])
def both_databases(request):
    if request.param == "postgres":
        return request.getfixturevalue("cluster").new_database()
    return None


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as scripted:
        for name, value in scripted.env().items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture
def world(request, tmp_path, database_url):
    """Its default model is the scripted one, in a test that also asks for `model`."""
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    with World(tmp_path / "home", database_url=database_url) as running:
        running.patch("/me/preferences", {"timezone": "UTC"})
        yield running
