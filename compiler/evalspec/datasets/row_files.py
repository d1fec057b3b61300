"""Cells that name a file, as `{file: policy.md}`, in the columns that `files` lists."""

import os
import re
from pathlib import Path
from typing import Any

from evalspec.datasets.media import data_url, is_media
from evalspec.datasets.model import DatasetError
from evalspec.datasets.private_files import may_hold_credentials
from evalspec.datasets.text import read_text

MAX_BYTES = 4_000_000
_MOST_KEPT = 16
_IN_A_CELL = re.compile(r"""\s*\{\s*["']?file["']?\s*:\s*+["']?([^"'{}\n]*[^"'{}\s])["']?\s*\}\s*""")


def named_file(value: Any) -> str | None:
    """A table's cell holds the mapping as text."""
    if type(value) is dict:
        return value["file"] if len(value) == 1 and type(value.get("file")) is str else None
    written = _IN_A_CELL.fullmatch(value) if type(value) is str else None
    return written[1] if written else None


class RowFiles:
    """Reads the files for the rows of one suite. `paths` gathers them, found or not."""

    def __init__(self, suite_folder: Path) -> None:
        self._suite_folder = suite_folder
        self._texts: dict[Path, str] = {}
        self.paths: set[Path] = set()
        self.columns: set[str] = set()
        """Those in which some row named a file."""

    def fill(self, record: dict[str, Any], columns: list[str], folder: Path) -> None:
        for column in columns:
            name = named_file(record.get(column))
            if name is not None:
                self.columns.add(column)
                self.paths.add(folder / name)
                record[column] = self.read(folder / name, name)

    def read(self, path: Path, name: str) -> str:
        if path not in self._texts:
            if len(self._texts) == _MOST_KEPT:
                self._texts.clear()
            self._texts[path] = self._text(path, name)
        return self._texts[path]

    def _text(self, path: Path, name: str) -> str:
        if not os.path.isfile(path):
            raise DatasetError(
                f"there is no file {name!r:.200}", "a path is relative to the file that names it"
            )
        if may_hold_credentials(path, self._suite_folder):
            message = f"{name!r:.200} is in a place that holds credentials, so a row may not read it"
            raise DatasetError(message, "copy what you need to a file in the repository")
        try:
            return data_url(path) if is_media(path) else read_text(path, limit=MAX_BYTES)
        except DatasetError as error:
            raise DatasetError(f"{name!r:.200}: {error.message}", error.fix) from None
