"""Writes a report in the format that its path asks for."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evalspec.errors import EvalspecError
from evalspec.results import Report, save_report, write_atomically

if TYPE_CHECKING:
    from evalspec.reports.standings import Standings

FORMATS = {".json": "json", ".md": "markdown", ".xml": "junit", ".html": "html", ".csv": "csv"}


def check_path(path: str | os.PathLike[str]) -> str:
    """The format that the path's suffix names."""
    name = FORMATS.get(Path(path).suffix.lower())
    if name is None:
        raise EvalspecError(f"cannot tell the format of {path}. End its name in one of {', '.join(FORMATS)}.")
    return name


def write_report(report: Report, path: str | os.PathLike[str]) -> None:
    name = check_path(path)
    if name == "json":
        save_report(report, path)
    else:
        write_text(render([report], name), path)


def write_text(chunks: Iterable[str], path: str | os.PathLike[str]) -> None:
    write_atomically(Path(path), (chunk.encode(errors="replace") for chunk in chunks))


def render(reports: Sequence[Report], name: str, tables: "Sequence[Standings]" = ()) -> Iterable[str]:
    """The reports as one `markdown`, `junit`, `csv` or `html` document, in chunks.

    `tables` are the standings of those that are variants of one suite.
    """
    if name == "markdown":
        from evalspec.reports.markdown import markdown

        return [markdown(*reports, tables=tables)]
    if name == "junit":
        from evalspec.reports.junit import junit

        return junit(*reports)
    if name == "csv":
        from evalspec.reports.spreadsheet import spreadsheet

        if len(reports) > 1:
            raise EvalspecError("a CSV file holds the rows of one run. Write one for each report.")
        return spreadsheet(reports[0])
    from evalspec.reports.html import html

    return html(*reports, tables=tables)
