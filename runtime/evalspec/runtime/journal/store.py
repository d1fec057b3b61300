"""A suite's folder of past runs: a report for each, and a journal for each that was cut short."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evalspec.errors import EvalspecError
from evalspec.plan import digest
from evalspec.results import StoredRows, load_report
from evalspec.runtime.journal.file import Header, Journal
from evalspec.runtime.journal.folders import run_folder
from evalspec.runtime.journal.locks import locked

DEFAULT_STORE = Path(".evalspec")
RUNS_KEPT = 50
_RUNS_REMEMBERED = 20


class _PastRun(msgspec.Struct):
    name: str
    header: Header
    rows: Callable[[], StoredRows]
    is_finished: bool = False
    """It reached its end without an error."""
    journal: Journal | None = None

    @property
    def started(self) -> datetime:
        """The earliest time for a file that was renamed."""
        with suppress(ValueError):
            return datetime.strptime(self.name[:22], "%Y%m%d-%H%M%S-%f").replace(tzinfo=UTC)
        return datetime.fromtimestamp(0, UTC)


def new_run_name() -> str:
    """Names sort by time, and the random part keeps commands that start together apart."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.urandom(2).hex()}"


class Store:
    def __init__(
        self, root: Path, suite: str, variant: str | None, file: Path | None = None, name: str | None = None
    ) -> None:
        self.unfinished_commands: set[str] = set()
        """The names of runs that count as unfinished, because another run of their command is."""
        try:
            self.folder = run_folder(root.absolute(), suite, variant, file)
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / ".gitignore").write_bytes(b"*\n")
        except OSError as error:
            raise EvalspecError(
                f"cannot keep the run in {root}: {error.strerror}. Give --store a folder that can be written."
            ) from None
        self.report_path = self.folder / f"{name or new_run_name()}.json"
        self._journal_path = self.report_path.with_suffix(".journal")

    def new_journal(self, header: Header) -> Journal:
        with locked(self.folder / ".lock"):
            return Journal.create(self._journal_path, header)

    def resumed_journal(self, header: Header, is_usable: Callable[[Header, datetime], bool]) -> Journal:
        """A new journal that holds the calls of the unfinished runs that are usable."""
        with locked(self.folder / ".lock"), ExitStack() as opened:
            runs = [run for run in self._unfinished(header, opened) if is_usable(run.header, run.started)]
            header = replace(header, partial=header.partial and all(run.header.partial for run in runs))
            lines = chain.from_iterable(run.rows().encoded() for run in reversed(runs))
            journal = Journal.create(self._journal_path, header, lines)
            for run in runs:
                if run.journal:
                    run.journal.discard()
            return journal

    def resumable(self, header: Header) -> list[Header]:
        """The headers of the runs that `resumed_journal` would take, unless it would refuse them."""
        with locked(self.folder / ".lock"), ExitStack() as opened, suppress(EvalspecError):
            return [run.header for run in self._unfinished(header, opened)]
        return []

    def prune(self) -> None:
        finished = [path for path in self._runs("*.json") if not path.with_suffix(".journal").exists()]
        for path in finished[RUNS_KEPT:]:
            with suppress(OSError):
                path.unlink()

    def latest(self) -> tuple[str, bool]:
        """The name of the last run, and whether it finished."""
        with ExitStack() as opened, suppress(EvalspecError):
            for run in self._past_runs(opened):
                return run.name, run.is_finished
        return "", True

    def last_failures(self) -> set[str]:
        """The rows that failed in the latest runs that reached them."""
        failed: set[str] = set()
        seen: set[str] = set()
        for path in self._runs("*.json")[:_RUNS_REMEMBERED]:
            with suppress(EvalspecError):
                report = load_report(path)
                outcomes = [
                    (row.id, any(s.status == "failed" for s in row.scores.values())) for row in report.rows
                ]
                failed.update(row_id for row_id, has_failed in outcomes if has_failed and row_id not in seen)
                seen.update(row_id for row_id, _ in outcomes)
                if not (report.stopped or report.partial or report.shard):
                    break
        return failed

    def _unfinished(self, header: Header, opened: ExitStack) -> list[_PastRun]:
        """Those with this target and params, newest first, back to the last one over all rows."""
        found: list[_PastRun] = []
        other_target = None
        for run in self._past_runs(opened):
            if run.header.shard != header.shard or run.header.params not in (None, header.params):
                continue
            if run.is_finished and run.header.partial:
                continue
            if run.header.target != header.target:
                other_target = other_target or run
                continue
            if run.journal and run.journal.is_in_use:
                raise EvalspecError(
                    f"the run {run.name} is still running. Wait for it or stop it, then resume."
                )
            if not run.is_finished:
                found.append(run)
            if not run.header.partial:
                break
        if not found and other_target and not other_target.is_finished:
            raise EvalspecError(
                f"cannot resume {other_target.name}: the target's options or code have changed. "
                "Run without --resume."
            )
        return found

    def _past_runs(self, opened: ExitStack) -> Iterator[_PastRun]:
        for path in self._runs("*.j*"):
            if path.suffix == ".journal":
                try:
                    journal = Journal(path)
                except msgspec.DecodeError:
                    continue
                opened.callback(journal.close)
                yield _PastRun(path.stem, journal.header, journal.recover, journal=journal)
            elif path.exists() and not path.with_suffix(".journal").exists():
                run = _reported_run(path)
                run.is_finished = run.is_finished and run.name not in self.unfinished_commands
                yield run

    def _runs(self, pattern: str) -> list[Path]:
        return sorted(self.folder.glob(f"[0-9]{pattern}"), reverse=True)


def resume_together(stores: Sequence[Store], *, are_all: bool) -> None:
    """While one run of a command is unfinished or never began, those that finished keep their calls."""
    latest = [store.latest() for store in stores]
    names = {name for name, _ in latest}
    unfinished = {name for name, is_finished in latest if not is_finished}
    if len(names) > 1 or not are_all:
        unfinished.add(max(names, default=""))
    for store in stores:
        store.unfinished_commands = unfinished


def _reported_run(path: Path) -> _PastRun:
    report = load_report(path)
    rows = report.rows
    assert isinstance(rows, StoredRows)
    header = Header(
        report.fingerprints.target,
        report.shard,
        params=digest(report.params),
        partial=report.partial,
        project_files=report.project_files,
    )
    return _PastRun(path.stem, header, lambda: rows, is_finished=not (report.stopped or report.errors))
