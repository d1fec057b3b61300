"""One run, from its options to its report."""

from collections.abc import Coroutine, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from evalspec.datasets import RowReader
from evalspec.errors import EvalspecError, FatalError
from evalspec.gates import Tally, check_baseline, check_pairing, rules_of
from evalspec.kinds import Context
from evalspec.plan import Plan, fingerprints
from evalspec.results import DatasetInfo, ErrorEntry, Report, RowResult, Stoppage, load_report
from evalspec.results.report import FORMAT
from evalspec.results.version import VERSION
from evalspec.runtime.budget import Spending, gates_on_cost
from evalspec.runtime.journal.store import DEFAULT_STORE, Store
from evalspec.runtime.loaded_suite import LoadedSuite
from evalspec.runtime.loops import run_in_loop
from evalspec.runtime.open_files import affordable_concurrency
from evalspec.runtime.options import RunOptions, apply_options
from evalspec.runtime.publishing import upload_and_write, writable_paths, write_reports
from evalspec.runtime.recorder import Recorder
from evalspec.runtime.redaction import refuse_keys_in_names
from evalspec.runtime.resuming import Resumption
from evalspec.runtime.row import RowRunner
from evalspec.runtime.selection import Selection, census
from evalspec.runtime.siblings import Siblings
from evalspec.runtime.stop import Stop

if TYPE_CHECKING:
    from evalspec.runtime.early_stop import EarlyStop

_BACKLOG_PER_SLOT = 8


class Run:
    """Constructing one checks and loads all that it can without the network or the suite's code."""

    report: Report

    def __init__(self, plan: Plan, options: RunOptions, siblings: Siblings | None = None) -> None:
        self._siblings = siblings = siblings or Siblings()
        self._plan = plan = apply_options(plan, options)
        self._options = options
        self._progress = options.get("progress")
        self._started = datetime.now(UTC)
        self._rules = rules_of(plan)
        self.baseline = _load(options.get("baseline"))
        waive = bool(options.get("no_baseline"))
        if options.get("shard") is None:
            check_baseline(self.baseline, self._rules, waive=waive)
        self._reusable = _load(options.get("reuse"))
        paths = writable_paths(options.get("reports", ()), inputs=_inputs(plan))
        root = Path(options.get("store") or DEFAULT_STORE)
        self.store = Store(root, plan.name, plan.variant, Path(plan.folder, plan.file), siblings.run_name)
        self.report_path = self.store.report_path
        self._paths = [self.report_path, *paths]
        self.stop = Stop()
        self._new_tally = partial(Tally, self._rules, self.baseline, waive=waive)
        self._tally = self._new_tally()
        self._spending = Spending(plan.run.budget, gates_on_cost(plan))
        self._dataset = DatasetInfo(source=", ".join(plan.dataset.files) or "the suite", rows=0)
        self._records: list[dict[str, Any]] | None = None
        self._expected: dict[str | None, int] = {}
        self._early: EarlyStop | None = None
        self.notes: list[str] = []
        if plan.withheld:
            columns = ", ".join(plan.withheld)
            self.notes.append(
                f"the target was not given {columns}. To pass one, name it in `args` or `input`"
            )
        self._context = context = Context(plan, options.get("python"), options.get("echo"))
        self.environment = context.environment
        siblings.share_with(context)
        with context.environment.redacting():
            if plan.orq.upload and options.get("shard") is None:
                from evalspec.providers.orq import Account

                Account(context.environment)  # A missing key is found before a call is paid for.
            # On a cluster, only its workers need the code and its secrets.
            self._suite = None if options.get("dask") else LoadedSuite(context)
        self._resumption = Resumption(context, options, [self.store.folder.parent, *paths], siblings)

    @property
    def waits(self) -> bool:
        """Whether it needs an event loop."""
        is_online = self._plan.orq.upload or self._plan.dataset.row_count is None
        return is_online or self._suite is None or self._suite.waits

    def check_project_files(self) -> None:
        """A run does this as it starts, which for one of many may be after others have paid for calls."""
        if self._plan.is_paid:
            with self.environment.redacting():
                self._resumption.check_files(self.store, self._reusable)

    def execute(self) -> Report:
        if self.waits or self._suite is None:
            return run_in_loop(self.execute_async())
        with self.environment.redacting(), self._recording() as due:
            rows = self._row_runner(self._suite)
            for result in due:
                if self.stop.reason:
                    break
                rows.replay(result)
        return self.report

    async def execute_async(self) -> Report:
        with self.environment.redacting():
            try:
                await self._unless_stopped(self._prepare())
                with self._recording() as due:
                    await self._evaluate(due)
            finally:
                await self._context.close()
            if self._plan.orq.upload and self.report.shard is None and not self.stop.is_error:
                await upload_and_write(self.report, self.environment, self._paths)
        return self.report

    async def _unless_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        from evalspec.runtime.crew import Crew

        crew = Crew(self.stop)
        crew.start(work)
        await crew.finish()
        if self.stop.reason:
            raise EvalspecError(self.stop.reason)

    async def _prepare(self) -> None:
        if self._plan.dataset.row_count is None:
            from evalspec.orq.datasets import fetch_dataset

            self._dataset, self._records = await fetch_dataset(self._context)
        if self._suite:
            wanted = self._plan.run.concurrency
            runs = self._siblings.at_once
            self._concurrency = max(affordable_concurrency(wanted * runs, self._suite.open_files) // runs, 1)
            if self._concurrency < wanted:
                self.notes.append(
                    f"the limit on open files allows a concurrency of {self._concurrency}, not {wanted}. "
                    "Raise it with `ulimit -n`"
                )
            await self._suite.prepare()
            if any(each.needs_one_thread for each in self._context.workers):
                self.notes.append(
                    "rows went one at a time, since sync and async code share a `threading.local`. "
                    "Use a `ContextVar`, or make the agent and its scorers both sync"
                )

    async def _evaluate(self, due: Iterable[RowResult]) -> None:
        if self._suite:
            from evalspec.runtime.scheduler import Scheduler

            self._suite.limit_judges(self._concurrency)
            # If the run may stop early, each row that waits for a judge may have been called in vain.
            backlog = self._concurrency * (1 if self._early else _BACKLOG_PER_SLOT)
            rows = self._row_runner(self._suite)
            await Scheduler(rows, self.stop, concurrency=self._concurrency, backlog=backlog).run(due)
            await self._context.await_late_spans()
            return
        try:
            from evalspec.runtime.dask.client import Cluster
        except ModuleNotFoundError:
            raise FatalError("--dask needs Dask. Install it with `pip install distributed`.") from None
        cluster = Cluster(
            self._plan, self._resumption.earlier, self._spending, self._recorder.record, self.stop
        )
        python = self._options.get("python")
        await cluster.evaluate(str(self._options["dask"]), due, python, self._resumption.scorer_files)

    def _row_runner(self, suite: LoadedSuite) -> RowRunner:
        suite.scorer_files = self._resumption.scorer_files
        return RowRunner(suite, self._resumption.earlier, self._spending, self._recorder.record)

    @contextmanager
    def _recording(self) -> Iterator[Iterable[RowResult]]:
        """Gives the rows that are due. However the run then ends, its report is written."""
        selection, journal = self._select(), None
        if self._plan.is_paid:
            journal = self._resumption.open_journal(self.store, self._reusable, selection.ids)
        try:
            self._recorder = Recorder(self.store.folder, self._tally, journal, self._after_row)
            try:
                yield self._early or selection
            except FatalError as error:
                self.stop.because_of(error)
            except BaseException as error:
                self.stop.request(f"the run was broken off ({type(error).__name__})")
                raise
            finally:
                self.report = self._report(selection)
                write_reports(self.report, self._paths)
            # The report has every call in it, unless the run left out rows that the journal knows.
            left_out = self._resumption.has_resumed and (selection.partial or self.report.stopped)
            if journal and not (self.stop.is_error or left_out):
                journal.discard()
        finally:
            if journal:
                journal.close()
        self.store.prune()

    def _select(self) -> Selection:
        plan, options, records = self._plan, self._options, self._records
        folder = Path(plan.folder)
        selection = Selection(
            plan, options, lambda: RowReader(plan.dataset, folder, records, trusted=records is None)
        )
        if self.baseline and not any(options.get(name) for name in ("where", "limit", "no_baseline")):
            check_pairing(self.baseline, selection.ids())
        if plan.is_paid:
            refuse_keys_in_names(selection, self.environment)
        if records is not None or any(options.get(name) for name in ("where", "limit", "shard")):
            self._expected = dict(census(selection))
        else:
            self._expected = {None: selection.row_count * plan.run.repeats}
        if options.get("settle") or options.get("fail_fast"):
            from evalspec.runtime.early_stop import EarlyStop

            self._early = EarlyStop(plan, options, selection, self._tally, self.store, self.stop)
        return selection

    def _after_row(self, result: RowResult) -> None:
        if self._progress:
            self._progress(self._recorder.done, self._expected[None])
        if self._early:
            self._early.take(result)

    def _report(self, selection: Selection) -> Report:
        plan, options, stop = self._plan, self._options, self.stop
        secrets, resumption = self.environment, self._resumption
        done, due = self._recorder.done, self._expected.get(None, 0)
        early = None if stop.is_error else self._early
        stoppage = settled = None
        if stop.is_error or (done != due and not early):
            reason = secrets.redact_message(stop.reason or "rows went missing")
            stoppage = Stoppage(f"after {done} of {due} rows", reason)
        rows = self._recorder.rows()
        if self._recorder.has_replaced:
            self._tally = self._new_tally()
            for row in rows:
                self._tally.add(row)
        judgement = self._tally.judge(
            partial=selection.partial,
            shard=options.get("shard") is not None,
            errors=[ErrorEntry(None, None, str(stoppage))] if stoppage else [],
            expected=early.expected if early else None,
            settled=early.settled if early else None,
        )
        if early:
            stoppage, settled = early.ending(judgement.verdict)
        cuts = [f"--{name} {options.get(name)}" for name in ("where", "limit") if options.get(name)]
        return Report(
            format=FORMAT,
            suite=plan.name,
            verdict=judgement.verdict,
            partial=selection.partial,
            gates=judgement.gates,
            errors=judgement.errors,
            summaries=judgement.summaries,
            uncalled_tools=judgement.uncalled_tools,
            rules=self._rules,
            params=secrets.redact(plan.params),
            fingerprints=replace(fingerprints(plan), dataset=selection.fingerprint),
            dataset=replace(self._dataset, rows=selection.row_count),
            evalspec_version=VERSION,
            started=self._started,
            ended=datetime.now(UTC),
            label=secrets.redact(options.get("label")),
            variant=plan.variant,
            git_commit=self._siblings.git_commit(plan.folder),
            selection=secrets.redact(" ".join(cuts)) if selection.partial else None,
            shard=options.get("shard"),
            stopped=str(stoppage) if stoppage else None,
            stoppage=stoppage,
            settled=settled,
            target_calls=self._spending.target_calls,
            judge_calls=self._spending.judge_calls,
            usage=self._spending.usage,
            usage_by=self._spending.by_spender,
            reused=resumption.earlier.summary(),
            not_reused=dict(resumption.earlier.not_reused),
            notes=tuple(dict.fromkeys([*self.notes, *resumption.notes])),
            project_files=resumption.files.digests if resumption.files else None,
            orq=plan.orq,
            rows=rows,
        )


def _load(path: Any) -> Report | None:
    return load_report(path) if path else None


def _inputs(plan: Plan) -> list[Path]:
    return [Path(plan.folder, name) for name in (plan.file, *plan.dataset.files)]
