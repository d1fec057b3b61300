"""What a suite asks of its dataset, and how the cells of each source are read."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from msgspec import UNSET

from evalspec.datasets.cells import converters
from evalspec.datasets.datapoints import flatten
from evalspec.datasets.model import DatasetError, Records, not_a_row
from evalspec.datasets.names import Names
from evalspec.plan.model import Dataset


class UnnamedReads(NamedTuple):
    """What a suite's steps take from a row beside the columns that the suite names."""

    columns: frozenset[str] = frozenset()
    whole_row: bool = False


class Reading:
    def __init__(self, dataset: Dataset, unnamed: UnnamedReads, trusted: bool) -> None:
        self.dataset, self.trusted = dataset, trusted
        self.option = dataset.options.get
        self.encoding: str = self.option("encoding") or "utf-8"
        named = list(filter(None, (dataset.id, dataset.trial, *dataset.reads)))
        self.names = Names([*named, *dataset.columns, "id"])
        self.needed = {*named, *unnamed.columns, dataset.id or "id"}
        """The columns in which a value that cannot be read must not pass for a blank."""
        self.needs_whole_row = unnamed.whole_row


class Source:
    """The records of one file, or of rows that are given directly."""

    def __init__(
        self, reading: Reading, records: Records, *, is_table: bool = False, semicolons: bool = False
    ) -> None:
        dataset = reading.dataset
        self.records = records
        # A header takes the suite's spelling, so the id column is `ID` if the suite reads `row.ID`.
        self.id_column = dataset.id or (reading.names.folded["id"] if is_table else "id")
        self.converters = converters(dataset.columns, reading.option("separators", {}), semicolons=semicolons)
        wants_text = "inputs" in dataset.reads or dataset.columns.get("inputs", "json") != "json"
        self.parse_inputs = is_table and not wants_text
        self.read_files: Callable[[dict[str, Any]], None] | None = None

    def values(self, record: dict[str, Any]) -> dict[str, Any]:
        """The record flattened, with its files read and its declared columns converted in place."""
        if "inputs" in record or "_id" in record:
            record = flatten(record, parse_text=self.parse_inputs)
        if self.read_files:
            self.read_files(record)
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
            raise not_a_row(row, number)
        yield number, dict(row)
