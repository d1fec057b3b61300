"""The cost of a reply whose provider reports only tokens."""

from collections.abc import Sequence
from time import perf_counter

from evalspec.kinds import Context
from evalspec.plan import Price
from evalspec.results import Metered, Output, Usage, whole_usage
from evalspec.services.timing import Timing
from evalspec.workers.price_table import Answer, Question, look_up

_unlisted: set[tuple[tuple[str, ...], str | None]] = set()
"""The names and hosts of models that the bundled table lacks."""


def expect_replies(model: str, context: Context) -> None:
    """Has the table loaded while the run is set up and the model thinks."""
    if model not in context.plan.prices:
        context.price_worker.start(context)


class Prices:
    def __init__(self, context: Context, base_url: str | None = None) -> None:
        self._context = context
        self._mask = context.environment.redact
        self._own = context.plan.prices
        self._base_url = base_url

    async def load(self, parts: Sequence[Metered], timing: Timing) -> None:
        """Does the looking up for `usage`, without holding up other calls."""
        for part in filter(self._needs_table, parts):
            started = perf_counter()
            worker = self._context.price_worker
            worker.start(self._context)
            self._note(part, await worker.look_up(self._question(part)))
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
            self._note(part, look_up(self._question(part)))
        if _has_only_tokens(part):
            price = self._own_price(part.models)
            usage.cost = part.listed_cost if price is None else _cost(part, price)
            usage.estimated = usage.cost is not None
        # A name that is a secret is masked here, which leaves the output itself fit for reuse.
        part.models = tuple(map(self._mask, part.models))
        return usage

    def _needs_table(self, part: Metered) -> bool:
        if part.listed_cost is not None or (part.models, self._base_url) in _unlisted:
            return False
        return bool(part.models) and _has_only_tokens(part) and self._own_price(part.models) is None

    def _question(self, part: Metered) -> Question:
        cached = {
            "cache_read_tokens": part.cache_read,
            "cache_write_tokens": part.cache_write,
            "cache_write_1h_tokens": part.cache_write_1h,
        }
        tokens = {"input_tokens": part.input_tokens or 0, "output_tokens": part.output_tokens or 0}
        tokens |= {name: count for name, count in cached.items() if count}
        return Question(part.models, self._base_url, tokens)

    def _note(self, part: Metered, answer: Answer) -> None:
        part.listed_cost = answer.cost
        if not answer.is_listed:
            # A later look at the output knows no host.
            _unlisted.update([(part.models, self._base_url), (part.models, None)])

    def _own_price(self, models: Sequence[str]) -> Price | None:
        for model in models if self._own else ():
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
