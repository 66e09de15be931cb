"""What tokens cost. The first look-up loads the price list, so make it in a thread."""

from functools import lru_cache

from hourhand.domain.backend import Model
from hourhand.domain.outcome import Usage

_MILLION = 1_000_000


def cost_of(model: Model, usage: Usage, *, cache_writes: int = 0) -> float | None:
    """US dollars, or None if unknown. `cache_writes` are those of the input tokens that cost more.

    A configured input price applies to cached input too, as no discount is known.
    """
    if model.input_price is None and model.output_price is None:
        return _published(model, usage, cache_writes)
    sent = Usage(usage.input_tokens + usage.cache_read_tokens)
    received = Usage(output_tokens=usage.output_tokens)
    input_cost = _at(model.input_price, model, sent)
    output_cost = _at(model.output_price, model, received)
    return None if input_cost is None or output_cost is None else input_cost + output_cost


def has_price(model: Model) -> bool:
    return cost_of(model, Usage(1, 1)) is not None


def is_listed(model: Model) -> bool:
    """Whether this is a provider's published model, at that provider."""
    return _listing(model.name, model.base_url) is not None


def _at(price: float | None, model: Model, usage: Usage) -> float | None:
    return _published(model, usage, 0) if price is None else usage.tokens * price / _MILLION


def _published(model: Model, usage: Usage, cache_writes: int) -> float | None:
    listing = _listing(model.name, model.base_url)
    if listing is None:
        return None
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=usage.input_tokens + usage.cache_read_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=min(cache_writes, usage.input_tokens),
    )
    provider, name = listing
    return float(genai_prices.calc_price(counted, name, provider_id=provider).total_price)


@lru_cache(maxsize=1024)
def _listing(full_name: str, base_url: str | None) -> tuple[str, str] | None:
    """The price list's provider and model. A model's own URL decides who is charging."""
    import genai_prices

    provider, _, name = full_name.partition(":")
    sample = genai_prices.Usage(input_tokens=1, output_tokens=1)
    try:
        if base_url:
            found = genai_prices.calc_price(sample, name, provider_api_url=base_url)
        else:
            found = genai_prices.calc_price(sample, name, provider_id=provider.partition("-")[0])
    except LookupError:
        return None
    # The list also holds models whose prices are left blank.
    return (found.provider.id, name) if found.total_price else None
