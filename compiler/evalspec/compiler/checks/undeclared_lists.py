"""Columns of text that look like lists, where the suite would quietly do the wrong thing with a list as text.

On the text `A10, A11`, `"A1" in …` is true, and a ban on it misses both items.
"""

import re
from collections.abc import Iterator

from evalspec.compiler.checks.languages import expressions
from evalspec.compiler.source.nodes import Node
from evalspec.compiler.workspace import Workspace
from evalspec.datasets import Row
from evalspec.language.expr.row_uses import searched_columns
from evalspec.plan import Dataset
from evalspec.schemas import allowed_types

_ONE_COLUMN = re.compile(r"\{\{\s*row\.(\w+)\s*\}\}")
_SEPARATOR = re.compile(r"[;|]|,(?!\d{3}(?![^\s,.]))")
_ARRAY = re.compile(r"""\[\s*(["'\d].*)?\]""", re.DOTALL)
_LONGEST_CELL = 2_000


class _Use:
    def __init__(self, node: Node, column: str, *, is_ban: bool) -> None:
        self.node, self.column, self._is_ban = node, column, is_ban
        # Prose is searched all the time, and seldom banned.
        self._most_words = 4 if is_ban else 1
        self.example: str | None = None

    def may_be_list(self, rows: list[Row]) -> bool:
        for row in rows:
            value = row.values.get(self.column)
            if type(value) is not str:
                continue
            text = value.strip()
            items = _SEPARATOR.split(text)
            is_array = _ARRAY.fullmatch(text) is not None
            if is_array and self._is_ban:  # The scorer refuses that itself, with its own remedy.
                continue
            if not is_array and (len(text) > _LONGEST_CELL or any(map(self._is_prose, items))):
                return False
            if is_array or len(items) > 1:
                self.example = self.example or text
        return True

    def _is_prose(self, item: str) -> bool:
        return len(item.split()) > self._most_words or item.endswith((".", "?", "!"))


class UndeclaredLists:
    """A column looks like a list if some cell has several items, and none is prose."""

    def __init__(self, root: Node, dataset: Dataset) -> None:
        self._uses = [use for use in _uses(root) if use.column not in dataset.columns]

    def check_rows(self, rows: list[Row]) -> None:
        self._uses = [use for use in self._uses if use.may_be_list(rows)]

    def report(self, workspace: Workspace) -> None:
        for use in self._uses:
            if use.example:
                message = f"`{use.column}` is read as one text, and {use.example!r:.60} looks like a list"
                fix = f"give the dataset `columns: {{{use.column}: list}}`, or `text` if that is meant"
                workspace.report(use.node, "near-miss", message, fix)


def _uses(root: Node) -> Iterator[_Use]:
    for node in expressions(root):
        yield from (_Use(node, column, is_ban=False) for column in searched_columns(node.value))
    for scorer in root.section("scorers").values():
        for option in scorer.entries.values() if scorer.get("negate") else ():
            column = _ONE_COLUMN.fullmatch(option.value) if option.checked else None
            is_sought = option.schema.get("x-not-blank") and allowed_types(option.schema) == {
                "string",
                "array",
            }
            if column and is_sought:
                yield _Use(option, column[1], is_ban=True)
