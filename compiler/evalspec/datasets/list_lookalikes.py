"""Columns of text that look like lists, where the suite would quietly do the wrong thing with a list as text.

On the text `A10, A11`, `"A1" in …` is true, and a ban on it misses both items.
"""

import re

from evalspec.datasets.model import DatasetError, Row

_SEPARATOR = re.compile(r"[;|]|,(?!\d{3}(?![^\s,.]))")
_ARRAY = re.compile(r"""\[\s*(["'\d].*)?\]""", re.DOTALL)
_LONGEST_CELL = 2_000


class ListLookalike:
    """A column looks like a list if some cell has several items, and none is prose."""

    def __init__(self, column: str, *, is_ban: bool) -> None:
        self.column, self._is_ban = column, is_ban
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

    def error(self) -> DatasetError:
        return DatasetError(
            f"`{self.column}` is read as one text, and {self.example!r:.60} looks like a list",
            f"give the dataset `columns: {{{self.column}: list}}`, or `text` if that is meant",
        )

    def _is_prose(self, item: str) -> bool:
        return len(item.split()) > self._most_words or item.endswith((".", "?", "!"))
