"""The client's side. It keeps one batch in flight for each unit of concurrency, so limits hold overall."""

import asyncio
import logging
import os
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count, islice
from time import monotonic

import msgspec
from distributed import Client, KilledWorker

from evalspec.errors import FatalError
from evalspec.plan import Budget, Plan
from evalspec.results import RowResult
from evalspec.results.storage import decode_row
from evalspec.runtime.budget import Spending
from evalspec.runtime.crew import Crew
from evalspec.runtime.dask.collector import Collector
from evalspec.runtime.dask.messages import Batch, Outcome, batch_seconds
from evalspec.runtime.dask.worker import SuitePlugin, evaluate_batch
from evalspec.runtime.journal.earlier_calls import EarlierCalls
from evalspec.runtime.options import FilePath
from evalspec.runtime.row import Record
from evalspec.runtime.stop import Stop

_LARGEST_BATCH = 1000
_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60
_ROLL_CALL_SECONDS = 0.5
_LOST_SCHEDULER = "lost the Dask scheduler. Go on with --resume."


class Cluster:
    def __init__(
        self, plan: Plan, earlier: EarlierCalls, spending: Spending, record: Record, stop: Stop
    ) -> None:
        self._plan = plan
        self._earlier = earlier
        self._spending = spending
        self._record = record
        self._stop = stop
        self._name = f"evalspec-{os.urandom(6).hex()}"
        self._workers: list[str] = []
        self._in_flight: Counter[str] = Counter()
        self._batches = 0
        self._numbers = count()
        self._handed_back: deque[RowResult] = deque()
        self._reserved_calls = 0
        self._batch_ended = asyncio.Event()

    async def evaluate(
        self, address: str, due: Iterable[RowResult], python: FilePath | None, scorer_files: str
    ) -> None:
        # Dask logs tracebacks for the faults that we report ourselves.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        plugin = SuitePlugin(self._plan, python, scorer_files, self._earlier)
        try:
            self._client = await Client(
                address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise FatalError(f"cannot reach the Dask scheduler: {error}. Check the address.") from None
        self._due = iter(due)
        self._collector = Collector(self._client, self._name, self._record)
        try:
            await self._install(plugin)
            crew = Crew(self._stop)
            supervisor = crew.start(self._supervise(crew))
            if self._plan.is_paid:
                collecting = crew.start(self._collector.keep_collecting())
                supervisor.add_done_callback(lambda _: collecting.cancel())
            await crew.finish()
            if self._plan.is_paid:
                await self._collector.collect()
        finally:
            with suppress(Exception):
                await asyncio.wait_for(self._client.unregister_worker_plugin(self._name), _CONNECT_SECONDS)
            await self._client.close()

    async def _install(self, plugin: SuitePlugin) -> None:
        try:
            await self._client.register_plugin(plugin, name=self._name)
        except Exception as error:
            raise FatalError(f"the workers cannot load the suite: {error}. Install evalspec there.") from None

    async def _supervise(self, crew: Crew) -> None:
        lanes: set[asyncio.Task[None]] | None = None
        last_seen = monotonic()
        while lanes is None or lanes:
            try:
                self._workers = list(await self._client.nthreads())
            except (OSError, AttributeError):
                raise FatalError(_LOST_SCHEDULER) from None
            if self._workers:
                last_seen = monotonic()
                lanes = lanes or {crew.start(self._lane()) for _ in range(self._plan.run.concurrency)}
            elif monotonic() - last_seen > _WORKER_WAIT_SECONDS:
                raise FatalError("the Dask cluster has no workers. Start some, then go on with --resume.")
            if lanes:
                _, lanes = await asyncio.wait(lanes, timeout=_ROLL_CALL_SECONDS)
            else:
                await asyncio.sleep(_ROLL_CALL_SECONDS)

    async def _lane(self) -> None:
        size = 1
        while self._stop.reason is None:
            due = [self._handed_back.popleft() for _ in range(min(size, len(self._handed_back)))]
            if due := due or list(islice(self._due, size)):
                started = monotonic()
                taken = await self._evaluate_batch(due)
                # With a budget, rows go one by one, so that no more overshoot it than in a local run.
                if self._plan.run.budget == Budget():
                    fitting = int(taken * batch_seconds(self._plan) / (monotonic() - started))
                    size = max(1, min(fitting, size * 4, _LARGEST_BATCH))
            elif self._batches:
                # One of them may hand back slow rows.
                size = 1
                await self._next_batch_end()
            else:
                return

    async def _evaluate_batch(self, due: list[RowResult]) -> int:
        """Returns how many of the rows a worker took."""
        self._batches += 1
        reserved = 0
        try:
            calls, reserved = await self._reserve_calls(len(due))
            self._take(outcome := await self._submit(due, calls))
            self._handed_back.extend(due[outcome.taken :])
            return outcome.taken
        finally:
            self._batches -= 1
            self._reserved_calls -= reserved
            self._batch_ended.set()

    async def _next_batch_end(self) -> None:
        self._batch_ended.clear()
        await self._batch_ended.wait()

    async def _reserve_calls(self, rows: int) -> tuple[int | None, int]:
        """The calls that a batch may make, and how many of them are held back from other batches.

        It may make all that are left: tool loops and conversations take more than the plan can count.
        """
        spending = self._spending
        spending.check()
        if (limit := spending.budget.calls) is None:
            return None, 0
        needed = rows * sum(step.calls for step in self._plan.steps)
        while True:
            left = limit - spending.target_calls - spending.judge_calls - self._reserved_calls
            if left >= needed or not self._reserved_calls:
                self._reserved_calls += (reserved := min(left, needed))
                return left, reserved
            await self._next_batch_end()

    async def _submit(self, due: list[RowResult], calls: int | None) -> Outcome:
        rate = self._plan.run.rate_limit
        earlier = [known for result in due for known in self._earlier.known(result.id, result.repeat)]
        share = rate and rate / max(len(self._workers), 1)
        batch = Batch(number=next(self._numbers), due=due, earlier=earlier, calls=calls, rate_limit=share)
        self._collector.collected[batch.number] = 0
        # Dask sees a worker that only waits as idle, and would give it everything.
        worker = min(self._workers, key=self._in_flight.__getitem__, default="")
        self._in_flight[worker] += 1
        try:
            placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
            encoded = msgspec.json.encode(batch)
            reply = await self._client.submit(evaluate_batch, self._name, encoded, pure=False, **placement)
        except KilledWorker:
            raise FatalError(f"row {due[0].id}, or one sent with it, keeps killing its worker.") from None
        except (CancelledError, OSError, RuntimeError):
            if self._client.status == "running":
                raise
            raise FatalError(_LOST_SCHEDULER) from None
        finally:
            self._in_flight[worker] -= 1
        del self._collector.collected[batch.number]
        return msgspec.json.decode(reply, type=Outcome)

    def _take(self, outcome: Outcome) -> None:
        spending = self._spending
        spending.target_calls += outcome.target_calls
        spending.judge_calls += outcome.judge_calls
        spending.add(outcome.usage, outcome.usage_by)
        spending.unpriced = spending.unpriced or outcome.unpriced
        self._earlier.count(outcome.oldest, outputs=outcome.reused_outputs, scores=outcome.reused_scores)
        self._earlier.not_reused.update(outcome.not_reused)
        results = [(decode_row(line.result), bytes(line.result), line.final) for line in outcome.lines]
        for entry in results:
            self._record(*entry)
        for result, _, final in results:
            if final:
                spending.check_measurable(result)
        if outcome.budget_spent:
            raise spending.spent_error("calls")
        if outcome.fatal:
            raise FatalError(f"on a Dask worker: {outcome.fatal}")
