"""Opens a run's journal, and finds the earlier calls that `--resume` and `--reuse` may take."""

from collections.abc import Callable, Collection, Iterable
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
            self.earlier.add(reusable.rows, ids())
        if not self._options.get("resume"):
            return store.new_journal(self._header)
        journal = store.resumed_journal(self._header, self._check_resumable)
        if not self.has_resumed:
            self.notes.append(
                "no run with this target and these params was unfinished, so this one began afresh"
            )
        self.earlier.add(journal.recover())
        return journal

    def _check_resumable(self, header: Header) -> None:
        self.has_resumed = True
        self._check_files(header.project_files, "--resume")

    def _check_files(self, earlier: dict[str, str] | None, option: str) -> None:
        if self.files is None or self._options.get("assume_unchanged"):
            return
        if earlier is None:
            self.notes.append("the earlier run did not record the project's files, so they were not compared")
        else:
            self.files.check_unchanged(earlier, option)


def _runs_users_code(target: Step) -> bool:
    blocks = [target.options, *target.options.get("tools", ())]
    return bool(target.code) or any(key in block for key in _CODE_OPTIONS for block in blocks)
