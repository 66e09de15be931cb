from dataclasses import dataclass, field

import pytest

from hourhand.domain.turn import OverBudget, Turn, Workplace
from hourhand.runners.builtin import Builtin
from hourhand.runners.process import Launcher
from tests.support.model import ScriptedModel


@dataclass
class Recorder:
    written: list = field(default_factory=list)
    steps: list = field(default_factory=list)
    reserved: list = field(default_factory=list)
    spent: list = field(default_factory=list)
    asked: list = field(default_factory=list)
    approves: bool = False
    requests_in_budget: float = float("inf")

    def write(self, text):
        self.written.append(text)

    def step(self, step):
        self.steps.append(step)

    async def reserve(self, model, estimate):
        if len(self.reserved) >= self.requests_in_budget:
            raise OverBudget("The daily budget is used up.")
        self.reserved.append((model, estimate))

    async def spend(self, model, usage):
        self.spent.append((model, usage))

    async def approve(self, tool, detail):
        self.asked.append((tool, detail))
        return self.approves


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI", "GOOGLE_GEMINI"):
        monkeypatch.delenv(f"{provider}_API_KEY", raising=False)
        monkeypatch.delenv(f"{provider}_BASE_URL", raising=False)


@pytest.fixture(params=["openai-chat", "openai", "anthropic", "google"])
def provider(request):
    return request.param


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def witness():
    return Recorder()


@pytest.fixture
def waits():
    return []


@pytest.fixture
async def builtin(tmp_path, waits):
    async def sleep(seconds):
        waits.append(seconds)

    async with Launcher(tmp_path / "data") as launcher:
        backend = Builtin(launcher, sleep=sleep)
        yield backend
        await backend.aclose()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "data" / "homes" / "main"


@pytest.fixture
def run(builtin, model, witness, folder, home):
    def run_turn(prompt="Hello", *, provider="openai-chat", grants=(), place=None, **fields):
        place = {"folder": folder, "home": home, "grants": frozenset(grants), **(place or {})}
        fields.setdefault("backend", [model.model(f"{provider}:scripted")])
        turn = Turn(prompt, "Be brief.", workplace=Workplace(**place), witness=witness, **fields)
        return builtin.run_turn(turn)

    return run_turn
