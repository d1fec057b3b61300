"""One streaming pass over the rows: their columns and types, their count, and how each row test fares."""

from itertools import islice
from typing import Any

from msgspec.structs import replace

from evalspec.compiler.build.dataset import is_remote
from evalspec.compiler.checks.columns import ColumnsRead
from evalspec.compiler.checks.file_cells import FileCells
from evalspec.compiler.checks.row_tests import row_tests
from evalspec.compiler.checks.undeclared_lists import UndeclaredLists
from evalspec.compiler.diagnostics import Diagnostic
from evalspec.compiler.row_checks.suite import RowsWithChecks
from evalspec.compiler.source.nodes import Node, display_path
from evalspec.compiler.workspace import Workspace, settled
from evalspec.datasets import DatasetError, Row, RowReader
from evalspec.datasets.misspellings import misspelt
from evalspec.datasets.near_labels import NearLabelError
from evalspec.errors import EvalspecError
from evalspec.language.expr import ANY, BOOLEAN, NULL, NUMBER, TEXT, ListOf, Record, Type, infer_type, unify
from evalspec.language.expr.types import OBJECT
from evalspec.plan import Dataset

_BATCH = 128
_MOST_COLUMNS = 10_000
_DECLARED = {"text": TEXT, "number": NUMBER, "boolean": BOOLEAN, "list": ListOf(ANY), "json": ANY}


class DatasetScan:
    def __init__(self, workspace: Workspace, root: Node, dataset: Dataset) -> None:
        self._workspace = workspace
        self._block = root["dataset"]
        self._is_remote = is_remote(self._block)
        # A remote dataset may have been edited since it was created, so its file only tells the columns.
        self._tests = [] if self._is_remote else list(row_tests(root, workspace.params))
        self._columns_read = ColumnsRead(root)
        self._lists = UndeclaredLists(root, dataset)
        self._file_cells = FileCells(workspace, self._block, dataset, self._columns_read)
        self.with_checks = RowsWithChecks(root, dataset)
        self._columns: dict[str, Any] = {}
        self._types = dict.fromkeys(dataset.reads, NULL)
        self.dataset = replace(dataset, searched=self._lists.searched) if self._is_remote else dataset
        self.row_type: Type = OBJECT
        if self._is_remote and not dataset.files:
            self.row_type = Record(self._declared()) if dataset.columns else OBJECT
        elif not self._read():
            self._tests = []

    def report_tests(self) -> None:
        """After the type check, whose message is the better one where both object."""
        for row_test in self._tests:
            if row_test.node.checked and row_test.node.checked.problems:
                continue
            if row_test.failure is None:
                if row_test.unmatched and not row_test.matched:
                    fix = f"check it against the {self.dataset.row_count:,} rows, or remove it"
                    self._workspace.report(row_test.node, *row_test.unmatched, fix)
            elif not row_test.until_match:
                row, error = row_test.failure
                place = f" ({self._display(row.file)}:{row.line})" if row.file else ""
                if isinstance(error, NearLabelError):
                    code, message = "near-miss", f"on row `{row.id}`{place}, {error.message}"
                else:
                    code, message = "row", f"this fails on row `{row.id}`{place}: {error.message}"
                self._workspace.report(row_test.node, code, message, error.fix)

    def _declared(self) -> dict[str, Type]:
        return {name: _DECLARED[kind] for name, kind in self.dataset.columns.items()}

    def _read(self) -> bool:
        reader = RowReader(self.dataset, self._workspace.folder, unnamed=self._columns_read.unnamed)
        rows = iter(reader)
        try:
            while batch := list(islice(rows, _BATCH)):
                cells = self._note_columns(batch)
                self._run_tests(batch)
                self.with_checks.take(batch, self._columns)
                self._lists.check_rows(batch)
                self._file_cells.check_rows(batch, self._columns, cells)
        except DatasetError as error:
            self._file_cells.gather_paths()
            self._report(error)
            return False
        self._file_cells.finish(reader.row_files)
        self._lists.report(self._workspace)
        if not reader.count:
            self._workspace.report(
                self._block.label, "no-rows", "the dataset has no rows", "add at least one"
            )
            return False
        found = {name: self._types.get(name, ANY) for name in self._columns}
        declared = {
            name: each for name, each in self._declared().items() if found.get(name, NULL) in (NULL, ANY)
        }
        self.row_type = Record(found | declared, open=len(found) > _MOST_COLUMNS)
        if not self._is_remote:
            self.dataset = replace(self.dataset, row_count=reader.count, fingerprint=reader.fingerprint)
            for name, node in self._block.section("columns").items():
                if name not in found:
                    self._workspace.report_unknown(node.label, "column", name, list(found))
            self._check_spellings(found)
        return True

    def _check_spellings(self, columns: dict[str, Type]) -> None:
        dataset = self.dataset
        declared = {*dataset.columns, dataset.id or "id", dataset.trial or ""}
        suspects = self._columns_read.suspects(columns, declared)
        for error in misspelt(suspects, RowReader(dataset, self._workspace.folder, trusted=True)):
            self._report(error, "near-miss")

    def _note_columns(self, batch: list[Row]) -> dict[str, list[Any]]:
        """Gives the cells of each column that the suite reads."""
        if len(self._columns) <= _MOST_COLUMNS:
            for row in batch:
                self._columns.update(row.values)
        cells = {name: [row.values.get(name) for row in batch] for name in self._types}
        for name, known in self._types.items():
            self._types[name] = unify(known, infer_type(cells[name]))
        return cells

    def _run_tests(self, batch: list[Row]) -> None:
        scope: dict[str, Any] = {"params": self._workspace.params}
        for row_test in self._tests:
            if row_test.failure or (row_test.matched and row_test.until_match):
                continue
            test = row_test.test
            for row in batch:
                scope["row"] = row.values
                try:
                    if test(scope):
                        row_test.matched = True
                except EvalspecError as error:
                    row_test.failure = (row, error)
                    break

    def _report(self, error: DatasetError, code: str = "dataset") -> None:
        message, fix = error.message, error.fix
        if error.file is None:
            rows = self._block["rows"].items if "rows" in self._block else []
            place = rows[error.index] if error.index is not None and rows else self._block.label
            self._workspace.report(place, code, message, fix)
            return
        file, line, column = self._display(error.file), error.line or 1, error.column or 1
        self._workspace.add(
            Diagnostic(file=file, line=line, column=column, code=code, message=message, fix=fix)
        )

    def _display(self, file: str) -> str:
        return display_path(settled(self._workspace.folder / file))
