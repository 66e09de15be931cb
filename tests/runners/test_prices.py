import pytest

from hourhand.domain.backend import Model
from hourhand.domain.outcome import Usage
from hourhand.runners.prices import cost_of, has_price

SONNET = "anthropic:claude-sonnet-4-5"
USAGE = Usage(1000, 100, cache_read_tokens=10_000)


def test_published_prices_count_cache_reads_and_writes():
    assert cost_of(Model(SONNET), USAGE) == pytest.approx(0.003 + 0.0015 + 0.003)
    assert cost_of(Model(SONNET), USAGE, cache_writes=1000) == pytest.approx(0.00825)


def test_configured_prices_come_first():
    assert cost_of(Model(SONNET, input_price=1, output_price=2), USAGE) == pytest.approx(0.0112)
    assert cost_of(Model(SONNET, input_price=0), USAGE) == pytest.approx(0.0015)
    assert cost_of(Model("openai-chat:local", input_price=0, output_price=0), USAGE) == 0


@pytest.mark.parametrize(
    "model",
    [
        Model("openai-chat:gpt-4o"),
        Model("google:gemini-2.5-flash"),
        Model("openai-chat:deepseek-chat", "https://api.deepseek.com/v1"),
    ],
)
def test_known_models_have_a_price(model):
    assert has_price(model)


@pytest.mark.parametrize(
    "model",
    [
        Model("openai-chat:mystery"),
        Model("openai-chat:mystery", input_price=1),
        Model("openai-chat:gpt-4o", "http://127.0.0.1:11434/v1"),
        Model("nonsense"),
    ],
)
def test_an_unknown_price_is_never_zero(model):
    assert cost_of(model, USAGE) is None
    assert not has_price(model)
