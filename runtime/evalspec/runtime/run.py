"""One run, from its options to its report."""

import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalspec.datasets import RowReader
from evalspec.errors import FatalError
from evalspec.gates import Tally, check_baseline, check_pairing, rules_of
from evalspec.kinds import Context
from evalspec.plan import Plan, fingerprints
from evalspec.results import DatasetInfo, ErrorEntry, Report, RowResult, load_report
from evalspec.results.report import FORMAT
from evalspec.results.version import VERSION
from evalspec.runtime.dispatch import dispatch, needs_loop
from evalspec.runtime.evaluator import Evaluator
from evalspec.runtime.journal import Header
from evalspec.runtime.loops import run_in_loop, run_without_loop
from evalspec.runtime.publishing import upload_and_write, writable_paths, write_reports
from evalspec.runtime.recall import Recall
from evalspec.runtime.redaction import refuse_keys_in_names
from evalspec.runtime.schedule import Schedule
from evalspec.runtime.settings import RunOptions, apply_options
from evalspec.runtime.spending import Spending
from evalspec.runtime.steps import Steps
from evalspec.runtime.stop import Stop
from evalspec.runtime.store import DEFAULT_STORE, Store


class Run:
    """Constructing one checks and loads all that it can without the network."""

    def __init__(
        self,
        plan: Plan,
        options: RunOptions,
        guard_imports: Callable[[Context], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._plan = plan = apply_options(plan, options)
        self._options = options
        self._started = datetime.now(UTC)
        self._rules = rules_of(plan)
        self.baseline = load_report(path) if (path := options.get("baseline")) else None
        if self.baseline:
            check_baseline(self.baseline, self._rules)
        self._reusable = load_report(path).rows if (path := options.get("reuse")) else None
        self._paths = writable_paths(options.get("reports", ()), inputs=_inputs(plan))
        self._store = Store(Path(options.get("store", DEFAULT_STORE)), plan.name)
        self.report_path = self._store.report_path
        self.stop = Stop()
        self._tally = Tally(self._rules, self.baseline)
        self._recall = Recall()
        self._spending = Spending(plan.run.budget)
        self._paid = plan.is_paid
        self._fail_fast = bool(options.get("fail_fast"))
        self._progress = options.get("progress")
        self._dataset = DatasetInfo(source=", ".join(plan.dataset.files) or "the suite", rows=0)
        self._expected: dict[str | None, int] = {}
        self._done = 0
        self._context = Context(plan)
        with self._context.environment.redacting(), guard_imports(self._context):
            try:
                if plan.orq.upload and options.get("shard") is None:
                    from evalspec.providers.orq import Account

                    Account(self._context.environment)  # A missing key is found before a call is paid for.
                # On a cluster, only the workers need the code and its secrets.
                self._steps = None if options.get("dask") else Steps(self._context)
            except BaseException:
                run_in_loop(self._context.close())
                raise
        self._in_loop = True

    def execute(self) -> Report:
        is_online = self._plan.orq.upload or self._plan.dataset.row_count is None
        self._in_loop = is_online or self._steps is None or needs_loop(self._steps)
        return (run_in_loop if self._in_loop else run_without_loop)(self.execute_async())

    async def execute_async(self) -> Report:
        with self._context.environment.redacting():
            try:
                return await self._execute()
            finally:
                await self._context.close()

    async def _execute(self) -> Report:
        schedule = await self._schedule()
        if self._steps:
            await self._steps.prepare()
        header = Header(fingerprints(self._plan).target, self._options.get("shard"))
        resume = self._options.get("resume")
        self._journal = self._store.resumed_journal(header) if resume else self._store.new_journal(header)
        try:
            if self._reusable is not None:
                self._recall.add(self._reusable, schedule.ids())
            self._recall.add(self._journal.recover())
            try:
                await self._evaluate(schedule)
            except FatalError as error:
                self.stop.because_of(error)
            except BaseException as error:
                self.stop.request(f"the run was broken off ({type(error).__name__})")
                raise
            finally:
                report = self._report(schedule)
                write_reports(report, [self.report_path, *self._paths])
        finally:
            self._journal.close()
        # The report has every call in it, unless the run left out rows that the journal knows.
        if not self._paid or not (report.stopped or (resume and report.partial)):
            self._journal.discard()
        if self._plan.orq.upload and report.shard is None and not self.stop.is_error:
            await upload_and_write(report, self._context.environment, [self.report_path, *self._paths])
        return report

    async def _schedule(self) -> Schedule:
        plan, options = self._plan, self._options
        records: list[dict[str, Any]] | None = None
        if plan.dataset.row_count is None:
            from evalspec.orq.datasets import fetch_dataset

            self._dataset, records = await fetch_dataset(self._context)
        folder = Path(plan.folder)
        schedule = Schedule(
            plan, options, lambda: RowReader(plan.dataset, folder, records, trusted=records is None)
        )
        if self.baseline and not (options.get("where") or options.get("limit")):
            check_pairing(self.baseline, schedule.ids())
        if self._paid:
            refuse_keys_in_names(schedule, self._context.environment)
        if records is not None or any(options.get(name) for name in ("where", "limit", "shard", "fail_fast")):
            self._expected = dict(schedule.census())
        else:
            self._expected = {None: schedule.row_count * plan.run.repeats}
        return schedule

    async def _evaluate(self, schedule: Schedule) -> None:
        due = schedule.starting_with(self._store.last_failures()) if self._fail_fast else schedule
        books = self._recall, self._spending, self._record
        if steps := self._steps:
            evaluator = Evaluator(steps, *books)
            await dispatch(steps, evaluator, due, self.stop, in_loop=self._in_loop, fail_fast=self._fail_fast)
            return
        try:
            from evalspec.runtime.dask.client import Cluster
        except ModuleNotFoundError:
            raise FatalError("--dask needs Dask. Install it with `pip install distributed`.") from None
        await Cluster(self._plan, *books, self.stop).evaluate(str(self._options["dask"]), due)

    def _record(self, result: RowResult, line: bytes, final: bool) -> None:
        self._journal.append(line, result.position if final else None, paid=self._paid)
        if not final:
            return
        self._tally.add(result)
        self._done += 1
        if self._progress:
            self._progress(self._done, self._expected[None])
        if self._fail_fast and self._tally.doomed(self._expected):
            self.stop.request("a threshold can no longer be met", is_error=False)

    def _report(self, schedule: Schedule) -> Report:
        plan, options, stop = self._plan, self._options, self.stop
        secrets = self._context.environment
        due = self._expected.get(None, 0)
        stopped = None
        if stop.is_error or self._done != due:
            reason = secrets.redact_message(stop.reason or "rows went missing")
            stopped = f"stopped after {self._done} of {due} rows: {reason}"
        gave_up = stopped is not None and stop.reason is not None and not stop.is_error
        judgement = self._tally.judge(
            partial=schedule.partial,
            shard=options.get("shard") is not None,
            errors=[ErrorEntry(None, None, stopped)] if stopped and not gave_up else [],
            expected=self._expected if gave_up else None,
        )
        selection = [f"--{name} {value}" for name in ("where", "limit") if (value := options.get(name))]
        return Report(
            format=FORMAT,
            suite=plan.name,
            verdict=judgement.verdict,
            partial=schedule.partial,
            gates=judgement.gates,
            errors=judgement.errors,
            summaries=judgement.summaries,
            uncalled_tools=judgement.uncalled_tools,
            rules=self._rules,
            params=secrets.redact(plan.params),
            fingerprints=replace(fingerprints(plan), dataset=schedule.fingerprint),
            dataset=replace(self._dataset, rows=schedule.row_count),
            evalspec_version=VERSION,
            started=self._started,
            ended=datetime.now(UTC),
            label=secrets.redact(options.get("label")),
            git_commit=_git_commit(plan.folder),
            selection=secrets.redact(" ".join(selection)) if schedule.partial else None,
            shard=options.get("shard"),
            stopped=stopped,
            target_calls=self._spending.target_calls,
            judge_calls=self._spending.judge_calls,
            usage=self._spending.usage,
            reused=self._recall.summary(),
            orq=plan.orq,
            rows=self._journal.results(),
        )


def _inputs(plan: Plan) -> list[Path]:
    return [Path(plan.folder, name) for name in (plan.file, *plan.dataset.files)]


def _git_commit(folder: str) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "HEAD"]
        return subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL, text=True).strip()
    return None
