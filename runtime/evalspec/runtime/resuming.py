"""Opens a run's journal, and finds the earlier calls that `--resume` and `--reuse` may take."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from pathlib import Path

from evalspec.kinds import Context
from evalspec.plan import STATE_FUNCTIONS, Step, digest, fingerprints
from evalspec.results import Report
from evalspec.runtime.journal.earlier_calls import EarlierCalls
from evalspec.runtime.journal.file import Header, Journal
from evalspec.runtime.journal.store import Store
from evalspec.runtime.options import RunOptions
from evalspec.runtime.siblings import Siblings

_CODE_OPTIONS = ("function", "argv", *STATE_FUNCTIONS)


class Resumption:
    def __init__(
        self, context: Context, options: RunOptions, outputs: Iterable[Path], siblings: Siblings
    ) -> None:
        plan, environment = context.plan, context.environment
        self.earlier = EarlierCalls()
        self.files = None
        if _runs_users_code(plan.target):
            from evalspec.runtime.journal.project_files import ProjectFiles

            written = [*outputs, *siblings.outputs]
            self.files = ProjectFiles(siblings.with_their_files(plan), environment.settings, written)
        self.scorer_files = self.files.scorer_files if self.files else ""
        self.notes: list[str] = []
        self.has_resumed = False
        self._options = options
        self._header = Header(
            fingerprints(plan).target,
            options.get("shard"),
            params=digest(environment.redact(plan.params)),
            partial=bool(options.get("where") or options.get("limit")),
            project_files=self.files.digests if self.files else None,
        )

    def check_files(self, store: Store, reusable: Report | None) -> None:
        """Refuses as `open_journal` would if the project's files have changed, and opens nothing."""
        if reusable is not None and reusable.fingerprints.target == self._header.target:
            self._check_files(reusable.project_files, "--reuse")
        if self._options.get("resume"):
            for header in store.resumable(self._header):
                self._check_files(header.project_files, "--resume")

    def open_journal(
        self, store: Store, reusable: Report | None, ids: Callable[[], Collection[str]]
    ) -> Journal:
        if reusable is not None:
            if reusable.fingerprints.target == self._header.target:
                self._check_files(reusable.project_files, "--reuse")
            else:
                self.earlier.target_has_changed = True
            if self._is_fresh(reusable.project_files, reusable.started):
                self.earlier.add(reusable.rows, ids())
        if not self._options.get("resume"):
            return store.new_journal(self._header)
        journal = store.resumed_journal(self._header, self._is_resumable)
        if not (self.has_resumed or self.notes):
            self.notes.append(
                "no run with this target and these params was unfinished, so this one began afresh"
            )
        self.earlier.add(journal.recover())
        return journal

    def _is_resumable(self, header: Header, started: datetime) -> bool:
        self._check_files(header.project_files, "--resume")
        is_fresh = self._is_fresh(header.project_files, started)
        self.has_resumed |= is_fresh
        return is_fresh

    def _check_files(self, earlier: dict[str, str] | None, option: str) -> None:
        if self.files and earlier is not None and not self._options.get("assume_unchanged"):
            self.files.check_unchanged(earlier, option)

    def _is_fresh(self, earlier: dict[str, str] | None, started: datetime) -> bool:
        """A run may have no record of the files. A checkout renews their times, so this is no refusal."""
        if self.files is None or earlier is not None or self._options.get("assume_unchanged"):
            return True
        edited = self.files.edited_since(started)
        if edited:
            self.notes.append(
                f"no call was kept, since {edited[0]} is newer than the earlier run, which did not record "
                "the project's files. --assume-unchanged would keep them"
            )
        return not edited


def _runs_users_code(target: Step) -> bool:
    blocks = [target.options, *target.options.get("tools", ())]
    return bool(target.code) or any(key in block for key in _CODE_OPTIONS for block in blocks)
