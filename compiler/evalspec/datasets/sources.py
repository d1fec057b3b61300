"""Where a dataset's records come from, and how the cells of each source are read."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from msgspec import UNSET

from evalspec.datasets import json_file
from evalspec.datasets.cells import converters
from evalspec.datasets.datapoints import flatten
from evalspec.datasets.model import DatasetError, Records
from evalspec.datasets.names import Names
from evalspec.datasets.table import table_records
from evalspec.datasets.text import open_text, read_text
from evalspec.plan.model import Dataset

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".yaml", ".yml", ".xlsx", ".xlsm")


class Source:
    """The records of one file, or of rows that are given directly."""

    def __init__(
        self, dataset: Dataset, records: Records, *, header: Names | None = None, semicolons: bool = False
    ) -> None:
        self.records = records
        # A header takes the suite's spelling, so the id column is `ID` if the suite reads `row.ID`.
        self.id_column = dataset.id or (header.folded["id"] if header else "id")
        self.converters = converters(dataset.columns, semicolons=semicolons)
        wants_text = "inputs" in dataset.reads or dataset.columns.get("inputs", "json") != "json"
        self.parse_inputs = header is not None and not wants_text

    def values(self, record: dict[str, Any]) -> dict[str, Any]:
        """The record flattened, with its declared columns converted in place."""
        if "inputs" in record or "_id" in record:
            record = flatten(record, parse_text=self.parse_inputs)
        for name, convert in self.converters:
            if name in record:
                try:
                    value = convert(record[name])
                except DatasetError as error:
                    error.message = f"{record[name]!r:.80} in the column `{name}` {error.message}"
                    raise
                if value is UNSET:
                    del record[name]
                else:
                    record[name] = value
        return record


def given_records(rows: Iterable[Any]) -> Records:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise json_file.not_a_row(row, number)
        yield number, dict(row)


@contextmanager
def open_source(dataset: Dataset, path: Path, trusted: bool) -> Iterator[Source]:
    suffix = path.suffix.lower()
    option = dataset.options.get
    encoding = option("encoding") or "utf-8"
    names = Names(filter(None, (dataset.id, dataset.trial, *dataset.reads, *dataset.columns, "id")))
    with ExitStack() as stack:
        if suffix in (".jsonl", ".ndjson"):
            stream = stack.enter_context(open_text(path, encoding))
            yield Source(dataset, json_file.jsonl_records(stream, trusted))
        elif suffix == ".json":
            text = read_text(path, encoding, limit=json_file.MAX_BYTES)
            yield Source(dataset, json_file.json_records(text, trusted))
        elif suffix in (".csv", ".tsv"):
            from evalspec.datasets.csv_file import CsvLines

            stream = stack.enter_context(open_text(path, encoding))
            lines = CsvLines(stream, names, option("delimiter"), "," if suffix == ".csv" else "\t")
            yield Source(
                dataset, table_records(lines, names), header=names, semicolons=lines.delimiter == ";"
            )
        elif suffix in (".yaml", ".yml"):
            from evalspec.datasets.yaml_file import MAX_BYTES, yaml_records

            text = read_text(path, encoding, limit=MAX_BYTES)
            text_columns = {name for name, kind in dataset.columns.items() if kind == "text"}
            yield Source(dataset, yaml_records(text, text_columns, dataset.id or "id"))
        elif suffix in (".xlsx", ".xlsm"):
            from evalspec.datasets.xlsx_file import sheet_lines

            sheet = None if option("sheet") is None else str(option("sheet"))
            yield Source(dataset, table_records(sheet_lines(path, names, sheet), names), header=names)
        else:
            raise DatasetError(
                "the file's name does not tell its format", f"save it as {', '.join(SUFFIXES)}"
            )
