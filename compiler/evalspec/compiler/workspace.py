"""What the passes over one suite share: its folder, the files read so far, and the problems found."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalspec.compiler.diagnostics import Diagnostic, suggestion
from evalspec.compiler.source.nodes import Node, Source, display_path
from evalspec.compiler.source.offsets import span
from evalspec.datasets import DatasetError
from evalspec.datasets.media import data_url, is_media
from evalspec.datasets.private_files import may_hold_credentials
from evalspec.datasets.text import read_text
from evalspec.language.expr.suggest import did_you_mean

if TYPE_CHECKING:
    from evalspec.compiler.row_checks.column import CheckColumn

MAX_FILE_BYTES = 4_000_000
MAX_DIAGNOSTICS = 200
PATHS_ARE_RELATIVE = "a path is relative to the file that names it"


class TooManyProblemsError(Exception):
    pass


class Workspace:
    def __init__(self, path: Path) -> None:
        self.path = settled(path)
        self.folder = self.path.parent
        self.files = {self.path}
        self.diagnostics: list[Diagnostic] = []
        self.reported = 0
        """Counts repeats too."""
        self.check_columns: dict[str, CheckColumn] = {}
        self.params: dict[str, Any] = {}
        self.param_spellings: dict[str, str] = {}
        """How a number such as `1.10` was written, where its value would print otherwise."""

    def report(
        self, node: Node, code: str, message: str, fix: str | None = None, part: tuple[int, int] | None = None
    ) -> None:
        """`part` is a range of the node's text."""
        start, end = span(node, *part) if part else (node.start, node.end)
        position = node.source.position(start)
        if position.line in node.source.muted:
            return
        line = node.source.line(position.line)
        length = max(min(end - start, len(line) - position.column + 1), 1)
        self.add(
            Diagnostic(**position._asdict(), code=code, message=message, fix=fix, source=line, length=length)
        )

    def add(self, diagnostic: Diagnostic) -> None:
        self.reported += 1
        if diagnostic not in self.diagnostics:
            self.diagnostics.append(diagnostic)
        if len(self.diagnostics) >= MAX_DIAGNOSTICS:
            raise TooManyProblemsError

    @contextmanager
    def trial(self) -> Iterator[list[Diagnostic]]:
        """Gives what is reported meanwhile, which is then forgotten."""
        kept, self.diagnostics = self.diagnostics, []
        try:
            yield self.diagnostics
        finally:
            self.diagnostics = kept

    def has_problem_at(self, node: Node) -> bool:
        file, line, _ = node.source.position(node.start)
        return any((each.file, each.line) == (file, line) for each in self.diagnostics)

    def report_unknown(self, node: Node, what: str, name: str, known: list[str]) -> None:
        self.report(node, f"unknown-{what}", f"unknown {what} `{name}`", suggestion(name, known))

    def find(self, node: Node, name: str) -> Path | None:
        """A file that must exist, relative to the file that names it."""
        path = settled(node.source.path.parent / name)
        self.files.add(path)
        if os.path.isfile(path):
            return path if self.may_read(node, path) else None
        self._report_missing(node, path)
        return None

    def may_read(self, node: Node, path: Path) -> bool:
        if private := may_hold_credentials(path, self.folder):
            message = (
                f"`{display_path(path)}` is in a place that holds credentials, so a suite may not read it"
            )
            self.report(node, "private-file", message, "copy what you need to a file in the repository")
        return not private

    def _report_missing(self, node: Node, path: Path) -> None:
        try:
            close = did_you_mean(path.name, sorted(set(os.listdir(path.parent)) - {path.name}))
        except (OSError, ValueError):
            close = None
        fix = f"did you mean `{close}`?" if close else PATHS_ARE_RELATIVE
        if os.path.isdir(path):
            fix = "that is a folder; name a file in it, or for a dataset several, as in `folder/*.jsonl`"
        elif "\\" in path.name:
            fix = "write paths with `/`, which works on every system"
        self.report(node, "missing-file", f"there is no file `{display_path(path)}`", fix)

    def read(self, path: Path, named_at: Node) -> Source | None:
        self.files.add(path)
        try:
            return Source(path, data_url(path) if is_media(path) else read_text(path, limit=MAX_FILE_BYTES))
        except DatasetError as error:
            self.report(named_at, "unreadable-file", f"`{display_path(path)}`: {error.message}", error.fix)
            return None

    def read_named(self, node: Node) -> Source | None:
        path = self.find(node, node.value)
        return self.read(path, node) if path else None

    def relative(self, path: Path) -> str:
        """The path as a plan has it."""
        return Path(os.path.relpath(path, self.folder)).as_posix()


def settled(path: Path) -> Path:
    """An absolute path through real folders. The file keeps its name, even if it is a link."""
    if "\0" in str(path):
        return path
    if path.name in ("", ".."):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent), path.name)
