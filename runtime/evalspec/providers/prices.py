"""The cost of a reply whose provider reports only tokens."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from evalspec.kinds import Context
from evalspec.plan import Price
from evalspec.results import Metered, Output, Usage, whole_usage
from evalspec.services.timing import Timing

_listings: dict[tuple[str, str | None], Any] = {}
"""By a model's name and host, its provider and entry in the bundled table, or None."""


class Prices:
    def __init__(self, context: Context, base_url: str | None = None) -> None:
        self._mask = context.environment.redact
        self._own = context.plan.prices
        self._base_url = base_url

    async def load(self, parts: Sequence[Metered], timing: Timing) -> None:
        """Loading the table takes long enough to spoil the latency of other rows, so a thread does it."""
        names = [name for part in parts if self._needs_table(part) for name in part.models]
        for name in names:
            if (name, self._base_url) not in _listings:
                import asyncio

                started = perf_counter()
                await asyncio.to_thread(_listing, name, self._base_url)
                timing.waited += perf_counter() - started

    def apply(self, output: Output) -> None:
        """Prices an output by the suite's `prices` as they are now, whenever it was made."""
        if output.metered:
            output.usage = self.usage(output.metered)

    def usage(self, parts: Sequence[Metered]) -> Usage | None:
        usage = whole_usage([self._priced(part) for part in parts])
        return None if usage == Usage() else usage

    def _priced(self, part: Metered) -> Usage:
        usage = Usage(part.input_tokens, part.output_tokens, part.cost)
        if self._needs_table(part):
            part.listed_cost = _listed_cost(part, self._base_url)
        if _has_only_tokens(part):
            price = self._own_price(part)
            usage.cost = part.listed_cost if price is None else _cost(part, price)
            usage.estimated = usage.cost is not None
        # A name that is a secret is masked here, which leaves the output itself fit for reuse.
        part.models = tuple(map(self._mask, part.models))
        return usage

    def _needs_table(self, part: Metered) -> bool:
        return _has_only_tokens(part) and part.listed_cost is None and self._own_price(part) is None

    def _own_price(self, part: Metered) -> Price | None:
        for model in part.models if self._own else ():
            for name, price in self._own.items():
                if model in (name, self._mask(name)):
                    return price
        return None


def _has_only_tokens(part: Metered) -> bool:
    return part.cost is None and part.input_tokens is not None and part.output_tokens is not None


def _cost(part: Metered, price: Price) -> float:
    inputs, outputs = part.input_tokens or 0, part.output_tokens or 0
    cached = min(part.cache_read, inputs)
    cached_price = price.input if price.cached_input is None else price.cached_input
    return round(((inputs - cached) * price.input + cached * cached_price + outputs * price.output) / 1e6, 12)


def _listed_cost(part: Metered, base_url: str | None) -> float | None:
    # The name in the reply is the more exact.
    listing = next(filter(None, (_listing(name, base_url) for name in reversed(part.models))), None)
    if listing is None:
        return None
    from genai_prices import Usage as Tokens

    counts = {
        "cache_read_tokens": part.cache_read,
        "cache_write_tokens": part.cache_write,
        "cache_write_1h_tokens": part.cache_write_1h,
    }
    cache = {name: count for name, count in counts.items() if count}
    provider, model = listing
    try:
        tokens = Tokens(input_tokens=part.input_tokens, output_tokens=part.output_tokens, **cache)
        return float(model.calc_price(tokens, provider).total_price)
    except ValueError:
        # The counts contradict each other.
        return None


def _listing(name: str, base_url: str | None) -> Any:
    if (name, base_url) not in _listings:
        _listings[name, base_url] = _look_up(name, base_url)
    return _listings[name, base_url]


def _look_up(name: str, base_url: str | None) -> Any:
    """By the host if the table knows it, else by the name, which may begin with its provider's."""
    from genai_prices.data_snapshot import get_snapshot

    prefix, _, bare = name.replace(":", "/", 1).partition("/")
    places = [
        (name, None, base_url),
        (name, None, None),
        (bare, prefix, None) if bare else (name, "openai", None),
    ]
    for model, provider_id, url in places:
        try:
            return get_snapshot().find_provider_model(model, None, provider_id, url)
        except LookupError:
            continue
    return None
