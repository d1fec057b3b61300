"""Which rows a run evaluates."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from evalspec.datasets import Row, RowReader
from evalspec.errors import EvalspecError, FatalError, RowError
from evalspec.gates.table import definition
from evalspec.language.expr import compile_condition, compile_expression
from evalspec.language.templates import as_text
from evalspec.plan import Plan, digest
from evalspec.results import RowResult
from evalspec.runtime.options import RunOptions

_READ_AHEAD = 128


class Selection:
    """Yields a blank result for each row and repeat. The rows are read anew for each pass, never held."""

    def __init__(self, plan: Plan, options: RunOptions, read: Callable[[], RowReader]) -> None:
        self._plan = plan
        self._read = read
        self._where = compile_condition(where) if (where := options.get("where")) else None
        self._limit = options.get("limit")
        self._shard = options.get("shard")
        self._groups = [
            (name, group.where and compile_condition(group.where), group.by and compile_expression(group.by))
            for name, group in plan.groups.items()
        ]
        self._labels = [
            (each.group, each.labels, compile_expression(each.labels))
            for each in plan.thresholds
            if each.labels
        ]
        self.partial = False
        self.row_count = plan.dataset.row_count or 0
        self.fingerprint = plan.dataset.fingerprint

    def __iter__(self) -> Iterator[RowResult]:
        # Reading a few rows at a time, not one between two evaluations, is kinder to the CPU's caches.
        results = self._results()
        while ahead := deque(islice(results, _READ_AHEAD)):
            # Each is let go, since it will hold an output of any size.
            while ahead:
                yield ahead.popleft()

    def _results(self) -> Iterator[RowResult]:
        repeats = self._plan.run.repeats
        for index, row in self._selected():
            error = None
            try:
                groups, labels = self._classify(row.values) if self._groups or self._labels else ((), None)
            except RowError as cause:
                groups, labels, error = (), None, f"cannot tell the row's groups: {cause}"
            for repeat in range(repeats):
                number, position = row.trial * repeats + repeat, index * repeats + repeat
                yield RowResult(row.id, number, position, row.values, None, {}, error, groups, labels)

    def ids(self) -> set[str]:
        return {row.id for row in self._read()}

    def _selected(self) -> Iterator[tuple[int, Row]]:
        reader = self._read()
        rows: Iterable[tuple[int, Row]] = enumerate(reader)
        if self._where or self._limit:
            rows = self._cut_down(rows)
        if shard := self._shard:
            rows = (each for each in rows if int(digest(each[1].id), 16) % shard.count == shard.index - 1)
        yield from rows
        if self.fingerprint not in (None, reader.fingerprint):
            raise FatalError("the dataset changed after the suite was compiled. Compile and run it again.")
        self.row_count, self.fingerprint = reader.count, reader.fingerprint

    def _cut_down(self, rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        taken: set[str] = set()
        for index, row in rows:
            has_room = not self._limit or len(taken) < self._limit or row.id in taken
            if has_room and self._matches(row):
                if self._limit:
                    taken.add(row.id)
                yield index, row
            else:
                self.partial = True

    def _matches(self, row: Row) -> bool:
        try:
            return self._where is None or self._where({"row": row.values, "params": self._plan.params})
        except RowError as error:
            raise EvalspecError(f"--where fails on row {row.id}: {error}") from None

    def _classify(self, row: dict[str, Any]) -> tuple[tuple[str, ...], dict[str, Any] | None]:
        scope = {"row": row, "params": self._plan.params}
        groups: list[str] = []
        for name, where, by in self._groups:
            if where and not where(scope):
                continue
            if by:
                values = value if isinstance(value := by(scope), list) else [value]
                groups += dict.fromkeys(f"{name}={_group_value(value)}" for value in values)
            else:
                groups.append(name)
        if not self._labels:
            return tuple(groups), None
        labels: dict[str, Any] = {}
        within = {None, *map(definition, groups)}
        for group, source, read in self._labels:
            if group in within:
                # A missing label is an error only if the scorer judges the row, which the gates know.
                labels[source] = None
                with suppress(RowError):
                    labels[source] = read(scope)
        return tuple(groups), labels


def census(results: Iterable[RowResult]) -> Counter[str | None]:
    """How many results are due in each group, and under None in all."""
    counts: Counter[str | None] = Counter()
    for result in results:
        if result.error:
            raise EvalspecError(f"row {result.id}: {result.error}")
        counts.update((None, *result.groups))
    return counts


def _group_value(value: Any) -> str:
    """One name for 1 and 1.0, and for a cell with a stray space."""
    if type(value) is float and value.is_integer():
        value = int(value)
    return "(blank)" if value is None else as_text(value).strip() or "(blank)"
