"""Journals, counts and times the steps of a paid call."""

from collections.abc import Awaitable, Callable
from functools import partial
from time import perf_counter, time
from typing import Any, TypeVar

import msgspec

from evalspec.errors import RowError
from evalspec.kinds import Call, Finding, PartialOutputError
from evalspec.kinds.call import Sender
from evalspec.providers.prices import Prices
from evalspec.results import KeptStep, Output, RowResult, Score, Usage, total_usage
from evalspec.runtime.budget import Spending
from evalspec.runtime.journal.earlier_calls import EarlierCalls
from evalspec.runtime.loaded_suite import LoadedSuite
from evalspec.transcripts.usage import model_named

T = TypeVar("T")


class Books(msgspec.Struct):
    """What all the calls of a run share."""

    suite: LoadedSuite
    earlier: EarlierCalls
    spending: Spending
    journal: Callable[..., None]
    """Takes a row. With `final=True`, that is also its last word in the report."""


class PaidCall(Call):
    """Its kept steps are in `row.steps`, under keys that begin with the call's own."""

    def __init__(self, books: Books, row: RowResult, scorer: str | None, key: str, planned: int) -> None:
        """`planned` is how many requests it takes, at least."""
        self._planned = planned
        self._books = books
        self._row = row
        self._scorer = scorer
        self._key = key
        self._has_paid = False
        self._is_agents_step = True
        self.may_go_on = False
        """A step failed in a way that may pass. After any other error, its steps would lead there again."""

    async def make(self, kind: Sender[T], request: Any, narrow: Callable[[T], None] | None = None) -> T:
        if kind.takes_steps:
            result: Any = await kind.send(request, self)
        else:
            try:
                result = await self.step(partial(kind.send, request, self), object)
            except PartialOutputError as error:
                await self._spend_on(error.output)
                raise
        if narrow is not None:
            narrow(result)
        if not kind.takes_steps:
            await self._spend_on(result)
        return result  # type: ignore[no-any-return]

    async def step(
        self, ask: Callable[[], Awaitable[T]], shape: type[T], *, key: Any = None, is_latency: bool = True
    ) -> T:
        books, row = self._books, self._row
        if key is not None:
            key = f"{self._key}/{books.suite.request_key(self._scorer, row.repeat, key)}"
            if row.steps and key in row.steps:
                kept = row.steps[key]
                self.waited -= kept.latency
                books.earlier.count(kept.called_at)
                return msgspec.convert(kept.reply, shape)
        self._count()
        started = perf_counter() - self.waited
        self._is_agents_step = is_latency
        try:
            reply = await ask()
        except RowError as error:
            status = getattr(error, "status", 500)
            self.may_go_on = status in (408, 429) or status >= 500
            raise
        finally:
            self._is_agents_step = True
            if not is_latency:
                self.waited = perf_counter() - started
        if key is not None:
            latency = max(perf_counter() - self.waited - started, 0) if is_latency else 0
            new = {key: KeptStep(msgspec.to_builtins(reply), round(latency, 6), round(time(), 3))}
            row.steps = (row.steps or {}) | new
            books.journal(RowResult(row.id, row.repeat, row.position, {}, None, {}, steps=new))
        return reply

    def spend(self, usage: Usage | None, model: str | None = None) -> None:
        if usage is None and model is None:
            return
        self.usage = total_usage((self.usage, usage))
        spender = "judges" if self._scorer else "target" if self._is_agents_step else "simulated user"
        spending = self._books.spending
        spending.add(usage, {spender: usage or Usage()})
        if usage is None or usage.cost is None:
            spending.unpriced = model or self._scorer or "the target"

    def pay_again(self) -> None:
        self._books.spending.check(1)
        self._add_call()

    def void(self, reason: str) -> None:
        row = self._row
        row.error, row.voids, row.request, row.steps = reason, self._key, None, None
        row.scores = dict.fromkeys(row.scores, Score("error", None, reason))
        self._books.journal(row, final=True)

    def forget(self) -> None:
        if steps := self._row.steps:
            self._row.steps = {key: each for key, each in steps.items() if not self._owns(key)} or None

    async def _spend_on(self, result: Output | Finding) -> None:
        model = None
        if isinstance(result, Output) and result.metered:
            prices = Prices(self._books.suite.context)
            await prices.load(result.metered, self)
            prices.apply(result)
            model = model_named(result.metered)
        self.spend(result.usage, model)

    def _count(self) -> None:
        """Only the first step can be refused: a call that has begun is left to finish."""
        spending = self._books.spending
        if not self._has_paid:
            kept = sum(map(self._owns, self._row.steps or ()))
            spending.check(max(self._planned - kept, 1))
            self._has_paid = True
        self._add_call()

    def _add_call(self) -> None:
        spending = self._books.spending
        if self._scorer is None:
            spending.target_calls += 1
        else:
            spending.judge_calls += 1

    def _owns(self, key: str) -> bool:
        return key.startswith(self._key)
