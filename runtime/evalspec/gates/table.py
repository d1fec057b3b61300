"""Results, gathered into rows and counted into a cell for each series and group."""

from collections import Counter
from collections.abc import Iterator, Mapping

from evalspec.gates.cell import Cell
from evalspec.gates.outcomes import NOT_PRODUCED, Outcome, Series
from evalspec.plan.metrics import is_percentile
from evalspec.results import Rules

Repeat = tuple[tuple[str, ...], tuple[Outcome, ...]]
"""A result's groups, and its outcome in each series."""

_BATCH = 4096


def definition(group: str | None) -> str | None:
    """The name in the suite of a group `NAME` or `NAME=VALUE`."""
    return group and group.partition("=")[0]


class Table:
    """Most rows look alike to a gate, so equal rows are counted first and reach the cells in batches."""

    def __init__(self, rules: Rules, series: list[Series]) -> None:
        self._rules = rules
        self._series = series
        self._ranked = {(Series.of(t), t.group) for t in rules.thresholds if is_percentile(t.metric)}
        self._single = rules.repeats == 1 and not rules.trials
        self._open: dict[str, list[Repeat]] = {}
        self._batch: dict[tuple[Repeat, ...], int] = {}
        self.cells: dict[str | None, dict[Series, Cell]] = {None: self.new_cells(None)}
        self.changed: set[str | None] = set()
        """The groups whose cells have changed since a reader last took them out."""
        self.unasked: Counter[tuple[Series, str | None]] = Counter()
        """How many of a cell's skipped results are those of a judge that was not asked."""
        self.flipped: dict[Series, list[str]] = {each: [] for each in series}

    def new_cells(self, group: str | None) -> dict[Series, Cell]:
        name = definition(group)
        return {each: Cell(self._rules, each, keeps=(each, name) in self._ranked) for each in self._series}

    def add(self, row_id: str, repeat: Repeat) -> None:
        if self._single:
            row: tuple[Repeat, ...] = (repeat,)
        else:
            repeats = self._open.setdefault(row_id, [])
            repeats.append(repeat)
            # Nothing says how many recorded repeats a row has, so those stay open to the end.
            if len(repeats) < self._rules.repeats or self._rules.trials:
                return
            row = self._close(row_id)
        batch = self._batch
        batch[row] = batch.get(row, 0) + 1
        if len(batch) > _BATCH:
            self.flush()

    def remaining(self, series: Series, group: str | None, expected: Mapping[str | None, int]) -> int:
        """How many of the results that are due a cell lacks."""
        cells = self.cells.get(group)
        absent = max(expected.get(group, 0) - (cells[series].results if cells else 0), 0)
        return absent + self.unasked[series, group]

    def close_row(self, row_id: str) -> None:
        """No more of its repeats will come."""
        if row_id in self._open:
            row = self._close(row_id)
            self._batch[row] = self._batch.get(row, 0) + 1

    def close_rows(self) -> None:
        for row_id in list(self._open):
            self.close_row(row_id)
        self.flush()

    def flush(self) -> None:
        """Brings the cells up to date with every row that has all its repeats."""
        by_group: dict[str | None, tuple[list[tuple[tuple[Outcome, ...], ...]], list[int]]] = {}
        for row, count in self._batch.items():
            for group, columns in split_by_group(row):
                rows, counts = by_group.get(group) or by_group.setdefault(group, ([], []))
                rows.append(columns)
                counts.append(count)
        self._batch.clear()
        self.changed.update(by_group)
        for group, (rows, counts) in by_group.items():
            cells = self.cells.get(group) or self.cells.setdefault(group, self.new_cells(group))
            for cell, column in zip(cells.values(), zip(*rows, strict=True), strict=True):
                alike: dict[tuple[Outcome, ...], int] = {}
                for outcomes, count in zip(column, counts, strict=True):
                    alike[outcomes] = alike.get(outcomes, 0) + count
                for outcomes, count in alike.items():
                    cell.add(outcomes, count)

    def _close(self, row_id: str) -> tuple[Repeat, ...]:
        row = tuple(self._open.pop(row_id))
        if row.count(row[0]) < len(row):
            columns = zip(*(outcomes for _, outcomes in row), strict=True)
            for (series, cell), column in zip(self.cells[None].items(), columns, strict=True):
                if cell.boolean and True in column and (False in column or NOT_PRODUCED in column):
                    self.flipped[series].append(row_id)
        return row


def split_by_group(row: tuple[Repeat, ...]) -> Iterator[tuple[str | None, tuple[tuple[Outcome, ...], ...]]]:
    """For all rows (None) and each group of this row: the outcomes of its repeats, series by series."""
    groups = row[0][0]
    columns = tuple(zip(*[outcomes for _, outcomes in row], strict=True))
    yield None, columns
    if len(row) == 1 or all(each == groups for each, _ in row):
        for group in dict.fromkeys(groups):
            yield group, columns
        return
    # Recorded repeats have their own columns, so they can fall into different groups.
    for group in dict.fromkeys(group for each, _ in row for group in each):
        yield group, tuple(zip(*[outcomes for each, outcomes in row if group in each], strict=True))
