"""The worker's side: loads the suite once, then evaluates batches with the same code as a local run."""

import asyncio
import threading
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import msgspec
from distributed import Worker, WorkerPlugin, get_worker, secede

from evalspec.errors import EvalspecError
from evalspec.kinds import Context
from evalspec.plan import Budget, Plan
from evalspec.results import RowResult
from evalspec.results.version import VERSION
from evalspec.runtime.concurrency import evaluate_concurrently
from evalspec.runtime.dask.messages import Batch, Line, Outcome, batch_seconds
from evalspec.runtime.dask.shipment import pack, unpack
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.recall import Recall
from evalspec.runtime.spending import Spending
from evalspec.runtime.steps import Steps
from evalspec.runtime.stop import Stop


class SuitePlugin(WorkerPlugin):
    """Dask gives a plugin to every worker, also to one that joins or restarts midway."""

    def __init__(self, plan: Plan) -> None:
        plan, self.archive = pack(plan)
        self.plan = msgspec.json.encode(plan)
        self.version = VERSION

    def setup(self, worker: Worker) -> None:
        self.session = _Session(self)

    async def teardown(self, worker: Worker) -> None:
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self.session.close(), self.session.loop))
        self.session.loop.call_soon_threadsafe(self.session.loop.stop)


def evaluate_batch(plugin_name: str, batch: bytes) -> bytes:
    session = _session(get_worker(), plugin_name)
    # The client limits concurrency, so a batch that waits must not hold one of the worker's few threads.
    secede()
    work = session.evaluate(msgspec.json.decode(batch, type=Batch))
    return msgspec.json.encode(asyncio.run_coroutine_threadsafe(work, session.loop).result())


def lines_so_far(plugin_name: str, collected: dict[int, int], dask_worker: Worker) -> dict[int, list[bytes]]:
    """What each batch in progress has recorded beyond the lines that the client has."""
    batches = _session(dask_worker, plugin_name).in_progress.copy()
    return {
        number: [bytes(line.result) for line in batches[number][collected[number] :]]
        for number in batches.keys() & collected.keys()
    }


def _session(worker: Worker, plugin_name: str) -> "_Session":
    plugin = worker.plugins[plugin_name]
    assert isinstance(plugin, SuitePlugin)
    return plugin.session


class _Session:
    def __init__(self, plugin: SuitePlugin) -> None:
        self._plugin = plugin
        self._folder = TemporaryDirectory(prefix="evalspec-")
        self._context: Context | None = None
        self._loading: asyncio.Future[Steps] | None = None
        self._stops: set[Stop] = set()
        self.in_progress: dict[int, list[Line]] = {}
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name="evalspec-rows", daemon=True).start()

    async def evaluate(self, batch: Batch) -> Outcome:
        self._loading = self._loading or asyncio.ensure_future(self._load())
        try:
            steps = await self._loading
        except EvalspecError as error:
            return Outcome(fatal=str(error))
        context, recall, stop = steps.context, Recall(), Stop()
        context.pacer.set_rate(batch.rate_limit)
        recall.add(batch.earlier)
        spending = Spending(Budget(calls=batch.calls))
        lines: list[Line] = []
        taken, deadline = 0, monotonic() + 2 * batch_seconds(context.plan)

        def while_there_is_time() -> Iterator[RowResult]:
            nonlocal taken
            for result in batch.due:
                taken += 1
                yield result
                if monotonic() > deadline:
                    return

        def record(result: RowResult, line: bytes, final: bool) -> None:
            lines.append(Line(msgspec.Raw(line), final))

        self.in_progress[batch.number] = lines
        self._stops.add(stop)
        evaluator = Evaluator(steps, recall, spending, record)
        try:
            await evaluate_concurrently(evaluator, while_there_is_time(), stop, concurrency=1, backlog=1)
        finally:
            self._stops.discard(stop)
            del self.in_progress[batch.number]
        return Outcome(
            lines=lines,
            taken=taken,
            target_calls=spending.target_calls,
            judge_calls=spending.judge_calls,
            usage=spending.usage,
            reused_outputs=recall.outputs,
            reused_scores=recall.scores,
            oldest=recall.oldest,
            budget_spent=stop.budget_spent,
            fatal=stop.reason and context.environment.redact_message(stop.reason),
        )

    async def close(self) -> None:
        for stop in self._stops:
            stop.request("the run ended", grace=0)
        while self._stops:
            await asyncio.sleep(0.01)
        if self._context:
            await self._context.close()
        self._folder.cleanup()

    async def _load(self) -> Steps:
        if self._plugin.version != VERSION:
            raise EvalspecError(f"it has evalspec {VERSION}. Install {self._plugin.version} there.")
        plan = msgspec.json.decode(self._plugin.plan, type=Plan)
        self._context = Context(unpack(plan, self._plugin.archive, Path(self._folder.name).resolve()))
        with self._context.environment.redacting():
            steps = Steps(self._context)
            await steps.prepare()
        return steps
