"""The worker's side: loads the suite once, then evaluates batches with the same code as a local run."""

import asyncio
import sys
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
from evalspec.runtime.budget import Spending
from evalspec.runtime.dask.messages import Batch, Line, Outcome, batch_seconds
from evalspec.runtime.dask.shipment import pack, unpack
from evalspec.runtime.journal.earlier_calls import EarlierCalls
from evalspec.runtime.loaded_suite import LoadedSuite
from evalspec.runtime.options import FilePath
from evalspec.runtime.row import RowRunner
from evalspec.runtime.scheduler import Scheduler
from evalspec.runtime.stop import Stop


class SuitePlugin(WorkerPlugin):
    """Dask gives a plugin to every worker, also to one that joins or restarts midway."""

    def __init__(self, plan: Plan, python: FilePath | None, scorer_files: str, earlier: EarlierCalls) -> None:
        # The client's own interpreter stands for each worker's own.
        self.python = None if python in (None, sys.executable) else str(python)
        self.scorer_files = scorer_files
        self.reuse_flags = earlier.is_reusing, earlier.target_has_changed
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
        self._loading: asyncio.Future[LoadedSuite] | None = None
        self._stops: set[Stop] = set()
        self.in_progress: dict[int, list[Line]] = {}
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name="evalspec-rows", daemon=True).start()

    async def evaluate(self, batch: Batch) -> Outcome:
        self._loading = self._loading or asyncio.ensure_future(self._load())
        try:
            suite = await self._loading
        except EvalspecError as error:
            return Outcome(fatal=str(error))
        context, earlier, stop = suite.context, EarlierCalls(), Stop()
        context.pacer.set_rate(batch.rate_limit)
        earlier.add(batch.earlier)
        earlier.is_reusing, earlier.target_has_changed = self._plugin.reuse_flags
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
        rows = RowRunner(suite, earlier, spending, record)
        try:
            await Scheduler(rows, stop, concurrency=1, backlog=1).run(while_there_is_time())
            await context.await_late_spans()
        finally:
            self._stops.discard(stop)
            del self.in_progress[batch.number]
        return Outcome(
            lines=lines,
            taken=taken,
            target_calls=spending.target_calls,
            judge_calls=spending.judge_calls,
            usage=spending.usage,
            usage_by=spending.by_spender,
            unpriced=spending.unpriced,
            reused_outputs=earlier.outputs,
            reused_scores=earlier.scores,
            not_reused=dict(earlier.not_reused),
            oldest=earlier.oldest,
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

    async def _load(self) -> LoadedSuite:
        if self._plugin.version != VERSION:
            raise EvalspecError(f"it has evalspec {VERSION}. Install {self._plugin.version} there.")
        plan = msgspec.json.decode(self._plugin.plan, type=Plan)
        plan = unpack(plan, self._plugin.archive, Path(self._folder.name).resolve())
        self._context = Context(plan, self._plugin.python or sys.executable)
        with self._context.environment.redacting():
            suite = LoadedSuite(self._context)
            suite.scorer_files = self._plugin.scorer_files
            await suite.prepare()
        return suite
