"""A suite's folder of past runs: a report for each, and a journal for each that is unfinished."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from evalspec.errors import EvalspecError
from evalspec.results import StoredRows, load_report, write_atomically
from evalspec.runtime.journal import Header, InUseError, Journal

DEFAULT_STORE = Path(".evalspec")
_RUNS_REMEMBERED = 20


class Store:
    def __init__(self, root: Path, suite: str) -> None:
        self._folder = root.absolute() / (re.sub(r"[^\w-]+", "-", suite)[:100] or "suite")
        if not (ignore := self._folder / ".gitignore").exists():
            write_atomically(ignore, [b"*\n"])
        # Names sort by time, and the random part keeps runs that start together apart.
        name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.urandom(2).hex()}"
        self.report_path = self._folder / f"{name}.json"
        self._journal_path = self.report_path.with_suffix(".journal")

    def new_journal(self, header: Header) -> Journal:
        return Journal.create(self._journal_path, header)

    def resumed_journal(self, header: Header) -> Journal:
        """The latest run's journal, or an earlier unfinished one of this target. With no runs, a new one."""
        other_target = None
        for path in self._runs("*.j*"):
            if path.suffix == ".journal":
                try:
                    journal = Journal(path)
                except (InUseError, FileNotFoundError, msgspec.DecodeError):
                    continue
                if journal.header == header:
                    return self._take_over(journal)
                journal.close()
                found = journal.header
            elif path.with_suffix(".journal").exists():
                continue
            else:
                report = load_report(path)
                found = Header(report.fingerprints.target, report.shard)
                if found == header:
                    if other_target:
                        break
                    assert isinstance(report.rows, StoredRows)
                    return Journal.create(self._journal_path, header, report.rows.encoded())
            if found.shard == header.shard:
                other_target = other_target or path
        if other_target:
            raise EvalspecError(
                f"cannot resume {other_target.name}: the target's options, params or code have changed. "
                "Run without --resume."
            )
        return self.new_journal(header)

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

    def _runs(self, pattern: str) -> list[Path]:
        return sorted(self._folder.glob(f"[0-9]{pattern}"), reverse=True)

    def _take_over(self, journal: Journal) -> Journal:
        journal.path = journal.path.rename(self._journal_path)
        return journal
