"""The files that rows name: they belong to the suite, and are read only where `files` says so."""

import os
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace

from evalspec.compiler.build.dataset import is_remote, report_no_file_cell
from evalspec.compiler.checks.columns import ColumnsRead
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace, settled
from evalspec.datasets import DatasetError, Row, RowReader
from evalspec.datasets.row_files import RowFiles, named_file
from evalspec.plan import Dataset


class FileCells:
    def __init__(self, workspace: Workspace, block: Node, dataset: Dataset, columns: ColumnsRead) -> None:
        self._workspace, self._block, self._dataset = workspace, block, dataset
        self._listed = block["files"].items if "files" in dataset.options else []
        is_stated = "files" in block or "rows" in block or is_remote(block)
        read = () if is_stated else sorted(columns.named | columns.unnamed.columns)
        self._in_doubt = [
            name
            for name in read
            if dataset.columns.get(name) != "json" and not columns.reads_field(name, "file")
        ]

    def check_rows(self, rows: list[Row], present: Collection[str], cells: dict[str, list[Any]]) -> None:
        """Without `files`, a cell that names a real file would be sent or looked for as `{"file": …}`."""
        for column in [each for each in self._in_doubt if each in present]:
            may_name_one = b"file" in encode(cells.get(column) or [row.values.get(column) for row in rows])
            for row in rows if may_name_one else ():
                name = named_file(row.values.get(column))
                if name and os.path.isfile((self._workspace.folder / (row.file or "")).parent / name):
                    self._in_doubt.remove(column)
                    message = f"in the row `{row.id}`, `{column}` names the file `{name}`, which is not read"
                    fix = f"add `files: [{column}]` to read it, or `files: []` to keep the cell as data"
                    self._workspace.report(self._block.label, "dataset", message, fix)
                    break

    def finish(self, files: RowFiles) -> None:
        self._workspace.files.update(map(settled, files.paths))
        for column in self._listed:
            if column.value not in files.columns:
                report_no_file_cell(self._workspace, column)

    def gather_paths(self) -> None:
        """After an error. `diff` fetches the files that are missing, and needs all their names at once."""
        if self._listed:
            files = _UnreadFiles(self._workspace.folder)
            dataset = replace(self._dataset, columns={})
            with suppress(DatasetError):
                deque(RowReader(dataset, self._workspace.folder, trusted=True, row_files=files), maxlen=0)
            self._workspace.files.update(map(settled, files.paths))


class _UnreadFiles(RowFiles):
    def read(self, path: Path, name: str) -> str:
        return ""
