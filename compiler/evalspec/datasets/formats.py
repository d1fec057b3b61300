"""The formats of dataset files. Each is a function that opens a file as a `Source`."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from evalspec.datasets import json_file
from evalspec.datasets.model import DatasetError
from evalspec.datasets.sources import Reading, Source
from evalspec.datasets.storage import is_packed, open_seekable
from evalspec.datasets.table import Table
from evalspec.datasets.text import open_text, read_text


def open_source(reading: Reading, path: Path, stack: ExitStack) -> Source:
    """The source is readable until `stack` closes."""
    name = reading.option("format") or _format_by_name(path)
    if name not in FORMATS:
        raise DatasetError(f"there is no format {name!r}", f"use one of {', '.join(FORMATS)}")
    for option in ("header", "rows_key"):
        if reading.option(option) is not None and option not in FORMATS[name].options:
            raise DatasetError(f"a {name} file takes no `{option}`", "remove it, or set `format`")
    return FORMATS[name].open(reading, path, stack)


def _format_by_name(path: Path) -> str:
    suffix = (path.with_suffix("") if is_packed(path) else path).suffix.lower()
    for name, kind in FORMATS.items():
        if suffix in kind.suffixes:
            return name
    fix = f"set `format` to one of {', '.join(FORMATS)}"
    raise DatasetError("the file's name does not tell its format", fix)


def _jsonl(reading: Reading, path: Path, stack: ExitStack) -> Source:
    stream = stack.enter_context(open_text(path, reading.encoding))
    return Source(reading, json_file.jsonl_records(stream, reading))


def _json(reading: Reading, path: Path, stack: ExitStack) -> Source:
    if reading.option("rows_key") is None:
        with open_text(path, reading.encoding) as stream:
            if json_file.is_one_object_a_line(stream):
                return _jsonl(reading, path, stack)
    text = read_text(path, reading.encoding, limit=json_file.MAX_BYTES)
    return Source(reading, json_file.json_records(text, reading))


def _csv(reading: Reading, path: Path, stack: ExitStack, usual: str = ",") -> Source:
    from evalspec.datasets.csv_file import CsvLines

    stream = stack.enter_context(open_text(path, reading.encoding))
    header = reading.option("header")
    lines = CsvLines(stream, reading.names, reading.option("delimiter"), usual, header)
    records = Table(lines, reading.names, header).records()
    return Source(reading, records, is_table=True, semicolons=lines.delimiter == ";")


def _tsv(reading: Reading, path: Path, stack: ExitStack) -> Source:
    return _csv(reading, path, stack, usual="\t")


def _yaml(reading: Reading, path: Path, stack: ExitStack) -> Source:
    from evalspec.datasets.yaml_file import MAX_BYTES, yaml_records

    return Source(reading, yaml_records(read_text(path, reading.encoding, limit=MAX_BYTES), reading))


def _xlsx(reading: Reading, path: Path, stack: ExitStack) -> Source:
    from evalspec.datasets.xlsx_file import xlsx_records

    return Source(reading, xlsx_records(stack.enter_context(open_seekable(path)), reading), is_table=True)


def _parquet(reading: Reading, path: Path, stack: ExitStack) -> Source:
    from evalspec.datasets.parquet_file import parquet_records

    return Source(reading, parquet_records(stack.enter_context(open_seekable(path)), reading))


def _otlp(reading: Reading, path: Path, stack: ExitStack) -> Source:
    from evalspec.datasets.otlp_file import otlp_records

    return Source(reading, otlp_records(stack.enter_context(open_text(path, reading.encoding))))


class Format(NamedTuple):
    open: Callable[[Reading, Path, ExitStack], Source]
    suffixes: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


FORMATS = {
    "jsonl": Format(_jsonl, (".jsonl", ".ndjson")),
    "json": Format(_json, (".json",), ("rows_key",)),
    "csv": Format(_csv, (".csv",), ("header",)),
    "tsv": Format(_tsv, (".tsv",), ("header",)),
    "yaml": Format(_yaml, (".yaml", ".yml"), ("rows_key",)),
    "xlsx": Format(_xlsx, (".xlsx", ".xlsm"), ("header",)),
    "parquet": Format(_parquet, (".parquet",)),
    "otlp": Format(_otlp),
}
SUFFIXES = tuple(suffix for kind in FORMATS.values() for suffix in kind.suffixes)
