"""The places where a suite searches or bans a column that may be a list written as text."""

import re
from collections.abc import Iterator

from evalspec.compiler.checks.languages import expressions
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.datasets import Row
from evalspec.datasets.list_lookalikes import ListLookalike
from evalspec.language.expr.row_uses import searched_columns
from evalspec.plan import Dataset
from evalspec.schemas import allowed_types

_ONE_COLUMN = re.compile(r"\{\{\s*row\.(\w+)\s*\}\}")


class UndeclaredLists:
    def __init__(self, root: Node, dataset: Dataset) -> None:
        uses = [(node, name, is_ban) for node, name, is_ban in _uses(root) if name not in dataset.columns]
        self.searched = tuple(sorted({(name, is_ban) for _, name, is_ban in uses}))
        self._suspects = [(node, ListLookalike(name, is_ban=is_ban)) for node, name, is_ban in uses]

    def check_rows(self, rows: list[Row]) -> None:
        self._suspects = [(node, each) for node, each in self._suspects if each.may_be_list(rows)]

    def report(self, workspace: Workspace) -> None:
        for node, suspect in self._suspects:
            if suspect.example:
                error = suspect.error()
                workspace.report(node, "near-miss", error.message, error.fix)


def _uses(root: Node) -> Iterator[tuple[Node, str, bool]]:
    """Each with its column, and whether it is a ban."""
    for node in expressions(root):
        yield from ((node, column, False) for column in searched_columns(node.value))
    for scorer in root.section("scorers").values():
        for option in scorer.entries.values() if scorer.get("negate") else ():
            column = _ONE_COLUMN.fullmatch(option.value) if option.checked else None
            is_sought = option.schema.get("x-not-blank") and allowed_types(option.schema) == {
                "string",
                "array",
            }
            if column and is_sought:
                yield option, column[1], True
