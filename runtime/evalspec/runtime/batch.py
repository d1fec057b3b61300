"""Several runs on one event loop. Whatever befalls one of them, the others go on."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.plan import Fingerprints
from evalspec.plan.planned_run import PlannedRun
from evalspec.reports.formats import check_path
from evalspec.results import DatasetInfo, ErrorEntry, Report, Rules, save_report
from evalspec.results.report import FORMAT
from evalspec.results.version import VERSION
from evalspec.runtime.journal.store import resume_together
from evalspec.runtime.loops import run_in_loop
from evalspec.runtime.open_files import affordable_concurrency
from evalspec.runtime.options import RunOptions
from evalspec.runtime.publishing import writable_paths
from evalspec.runtime.report_folders import options_for_each
from evalspec.runtime.run import Run
from evalspec.runtime.siblings import Siblings

MOST_AT_ONCE = 16
"""Each may have worker processes of its own."""
_FILES_KEPT_OPEN = 4


class Member:
    """A run, and what became of it. One that could not start has a report that says why."""

    report: Report

    def __init__(self, planned: PlannedRun, options: RunOptions) -> None:
        self.planned = planned
        self.options = options
        self.run: Run | None = None
        self.path = next(map(Path, options["reports"]), None)
        """Of its JSON report."""
        self.has_started = False

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except EvalspecError as error:
            self._fail(self.planned.public_problem or str(error))
        except Exception:
            crash = f"evalspec crashed. This is a bug in evalspec.\n{traceback.format_exc()}"
            self._fail(self.run.environment.redact_message(crash) if self.run else crash)
        else:
            self._take_report()

    def _take_report(self) -> None:
        if self.run and hasattr(self.run, "report"):
            self.report, self.has_started = self.run.report, True
            self.path = self.path or self.run.report_path

    def _fail(self, message: str) -> None:
        self.report = _empty_report(self.planned)
        self._take_report()
        errors = [ErrorEntry(None, None, message), *self.report.errors]
        self.report = replace(self.report, verdict="error", errors=errors)
        # Last time's report must not pass for this one's, unless this run was to read it.
        inputs = [Path(each) for each in (self.options["baseline"], self.options["reuse"]) if each]
        if self.path and self.path.resolve() not in map(Path.resolve, inputs):
            try:
                save_report(self.report, self.path)
            except EvalspecError:
                self.path = None


class Batch:
    """Constructing one checks all the runs, so that what cannot start is known before a call is paid for."""

    def __init__(self, runs: Sequence[PlannedRun], options: RunOptions, folder: Path | None) -> None:
        if options.get("shard"):
            raise EvalspecError(
                f"--shard needs a single run, and this command makes {len(runs)}. "
                "Give one suite, and one --variant."
            )
        plans = [run.plan for run in runs if run.plan]
        self.documents = _documents(options, runs)
        own_options = options_for_each(runs, options | RunOptions(reports=()), folder)
        self.members = [Member(run, own) for run, own in zip(runs, own_options, strict=True)]
        self._progress = options.get("progress")
        self._counts = [(0, _rows_due(run, options)) for run in runs]
        # A cluster paces each run by itself.
        self._at_once = 1 if options.get("dask") else min(len(runs), MOST_AT_ONCE)
        affordable_concurrency(len(runs), _FILES_KEPT_OPEN)
        outputs = [*self.documents, *(member.path for member in self.members if member.path)]
        siblings = Siblings(plans, outputs, self._at_once)
        for index, member in enumerate(self.members):
            with member.guarded():
                progress = RunOptions(progress=partial(self._count, index))
                member.run = Run(member.planned.checked_plan(), member.options | progress, siblings)
                for name in ("baseline", "reuse"):
                    if options.get(name) and not member.options.get(name):
                        member.run.notes.append(f"the folder of --{name} has no report of this run")
            if member.run is None:
                self._counts[index] = (0, 0)
        if options.get("resume"):
            stores = [member.run.store for member in self.members if member.run]
            resume_together(stores, are_all=len(stores) == len(runs))
        for member in self.members:
            if member.run:
                member.run.check_project_files()

    def interrupt(self, reason: str) -> None:
        for member in self.members:
            if member.run:
                member.run.stop.request(reason, grace=0)

    def execute(self, on_failed_start: Callable[[Member], None]) -> None:
        waiting = []
        for member in self.members:
            if member.run is None:
                on_failed_start(member)
            elif member.run.waits:
                waiting.append((member, member.run))
            else:
                # It never yields, so on the loop it would add to the latency of the others' calls.
                with member.guarded():
                    member.run.execute()
        if waiting:
            run_in_loop(self._together(waiting))

    async def _together(self, runs: list[tuple[Member, Run]]) -> None:
        import asyncio

        places = asyncio.Semaphore(self._at_once)

        async def execute(member: Member, run: Run) -> None:
            async with places:
                with member.guarded():
                    await run.execute_async()

        await asyncio.gather(*(execute(*each) for each in runs))

    def _count(self, index: int, done: int, due: int) -> None:
        self._counts[index] = done, due
        if self._progress:
            self._progress(*map(sum, zip(*self._counts, strict=True)))


def _documents(options: RunOptions, runs: Sequence[PlannedRun]) -> list[Path]:
    """The paths of `--report`, each of which covers all the runs."""
    for path in options.get("reports", ()):
        if check_path(path) in ("json", "csv"):
            raise EvalspecError(
                f"{path} can hold one run, and this command makes {len(runs)}. Use --report-dir for a JSON "
                "report of each, and --report for .html, .md or .xml."
            )
    inputs = [run.file.parent / name for run in runs for name in (run.plan.files if run.plan else ())]
    return writable_paths(options.get("reports", ()), inputs)


def _rows_due(run: PlannedRun, options: RunOptions) -> int:
    """A first guess, until the run has counted them."""
    if run.plan is None:
        return 0
    rows = run.plan.dataset.row_count or 0
    return min(rows, options.get("limit") or rows) * (options.get("repeats") or run.plan.run.repeats)


def _empty_report(run: PlannedRun) -> Report:
    now = datetime.now(UTC)
    return Report(
        format=FORMAT,
        suite=run.suite,
        variant=run.variant,
        verdict="error",
        partial=False,
        gates=[],
        errors=[],
        summaries=[],
        rules=Rules(scorers={}, groups={}, thresholds=(), repeats=1),
        params={},
        fingerprints=Fingerprints(plan="", dataset=None, target="", scorers={}),
        dataset=DatasetInfo(source=run.file.name, rows=0),
        evalspec_version=VERSION,
        started=now,
        ended=now,
    )
