"""The suite's side of its rows' checks: which columns hold them, and that none goes unread."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from evalspec.compiler.build.dataset import is_remote
from evalspec.compiler.checks.languages import fields_read
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.datasets import Row
from evalspec.datasets.unread_checks import holds_checks, is_read_by_code, unread_columns, unread_message
from evalspec.plan import Dataset, Scorer

if TYPE_CHECKING:
    from evalspec.compiler.row_checks.column import CheckColumn
    from evalspec.compiler.row_checks.forms import Surroundings


class RowsWithChecks:
    """Keeps what is needed of the rows as the dataset is scanned, since checks need the columns' types."""

    def __init__(self, root: Node, dataset: Dataset) -> None:
        self._root = root
        self._keeps_all = bool(dataset.checks)
        self._rows: list[Row] = []
        self._count = 0
        self._dataset = dataset
        self._first_unread: dict[str, tuple[Row, int]] = {}

    def take(self, batch: list[Row], columns: Iterable[str]) -> None:
        if self._keeps_all:
            self._rows += batch
        for name in unread_columns(columns, self._dataset):
            if name not in self._first_unread:
                for number, row in enumerate(batch, self._count):
                    if holds_checks(row.values.get(name)):
                        self._first_unread.setdefault(name, (row, number))
        self._count += len(batch)

    @property
    def are_present(self) -> bool:
        """Whether a scorer asks for checks, or a row has some."""
        return bool(_scorer_blocks(self._root) or self._first_unread)

    def compile(self, suite: "Surroundings", scorers: dict[str, Scorer]) -> "dict[str, CheckColumn]":
        """Gives each `row_checks` scorer what its checks need."""
        from evalspec.compiler.row_checks.column import CheckColumn
        from evalspec.compiler.row_checks.places import Places

        places = Places(suite.workspace, self._root["dataset"])
        columns = {
            name: CheckColumn(suite, places, block) for name, block in _scorer_blocks(self._root).items()
        }
        for name, column in columns.items():
            column.compile(self._rows)
            scorers[name] = column.with_needs(scorers[name])
        for name, (row, number) in self._first_unread.items():
            if not is_read_by_code(name, scorers.values(), suite.workspace.folder):
                option = "" if name == "checks" else f", column: {name}"
                message = unread_message(row, name)
                fix = f"add the scorer `{{type: row_checks{option}}}`, or give the column another name"
                suite.workspace.report(places.row_start(row, number), "unread-checks", message, fix)
        return columns


def with_check_columns(workspace: Workspace, root: Node, dataset: Dataset) -> Dataset:
    """The dataset, with the columns that hold checks marked, and read as JSON where they are text."""
    blocks = _scorer_blocks(root)
    names = tuple(sorted({block.get("column") for block in blocks.values()}))
    if not names:
        return dataset
    if is_remote(root["dataset"]):
        message = "a row's checks are compiled with the suite, so they cannot come from a remote dataset"
        for block in blocks.values():
            workspace.report(block["type"], "conflict", message, "keep the rows in a file")
        return dataset
    for _, node in root["target"].walk() if "target" in root else ():
        for name in fields_read(node, "row") if node.checked else ():
            if name in names:
                message = f"`{name}` holds the row's checks, which the target never sees"
                workspace.report(node, "conflict", message, "put what it needs in a column of its own")
    return replace(
        dataset,
        checks=names,
        columns=dataset.columns | dict.fromkeys(names, "json"),
        reads=tuple(sorted({*dataset.reads, *names})),
    )


def _scorer_blocks(root: Node) -> dict[str, Node]:
    blocks = root.section("scorers").items()
    return {name: each for name, each in blocks if each.get("type") == "row_checks" and "column" in each}
