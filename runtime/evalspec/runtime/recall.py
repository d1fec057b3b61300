"""Finds the paid calls of an earlier run by their request, for `--resume` and `--reuse`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from evalspec.results import Reuse, RowResult, Score

UNPINNED = "~"
"""Begins the request key of a call that `--resume` may take and `--reuse` may not."""

_Place = tuple[Sequence[RowResult], int]


def step_prefix(repeat: int) -> str:
    """Begins the request key of one reply within a tool loop or a conversation."""
    return f"step/{repeat}/"


class Recall:
    def __init__(self) -> None:
        self._by_row: defaultdict[str, dict[str, _Place]] = defaultdict(dict)
        self._spare: defaultdict[str, dict[str, _Place]] = defaultdict(dict)
        self._reusable: Sequence[RowResult] | None = None
        self.outputs = 0
        self.scores = 0
        self.oldest: float | None = None

    def add(self, results: Sequence[RowResult], current_ids: Collection[str] | None = None) -> None:
        """`--reuse` gives `current_ids`. A call for a row that is gone may then serve one with its request.

        That is the row's own call when its id is a hash and only its expectations were edited. Two rows never
        share a call, since an agent may answer the same request in two ways.
        """
        if current_ids is not None:
            self._reusable = results
        for index, result in enumerate(results):
            if result.error is not None and (calls := self._by_row.get(result.id)):
                # The same replies would lead to the same error, so the row begins again.
                for step in [key for key in calls if key.startswith(step_prefix(result.repeat))]:
                    del calls[step]
            for request in _requests(self._usable(results, result)):
                if current_ids is None or result.id in current_ids:
                    calls = self._by_row[result.id]
                    calls.pop(request, None)  # Keeps them in order of age, for `known`.
                    calls[request] = results, index
                else:
                    self._spare[request][result.id] = results, index

    def output(self, request: str, row_id: str) -> RowResult | None:
        if place := self._by_row.get(row_id, {}).get(request):
            return self._at(*place)
        if spare := self._spare.get(request):
            return self._at(*spare.pop(next(iter(spare))))
        return None

    def score(self, request: str, row_id: str, scorer: str) -> Score | None:
        if (earlier := self.output(request, row_id)) is None:
            return None
        matching = {name: score for name, score in earlier.scores.items() if score.request == request}
        return matching.get(scorer) or next(iter(matching.values()))

    def known(self, row_id: str, repeat: int) -> list[RowResult]:
        """Every call of one row, the latest last, for a worker to look through."""
        places = {(id(results), index): results for results, index in self._by_row.get(row_id, {}).values()}
        found = (self._at(results, index) for (_, index), results in places.items())
        return [result for result in found if result.repeat == repeat]

    def count(self, called_at: float | None, *, outputs: int = 0, scores: int = 0) -> None:
        self.outputs += outputs
        self.scores += scores
        if called_at is not None:
            self.oldest = min(called_at, self.oldest or called_at)

    def summary(self) -> Reuse | None:
        if self.oldest is None:
            return None
        return Reuse(
            outputs=self.outputs, scores=self.scores, oldest=datetime.fromtimestamp(self.oldest, UTC)
        )

    def _at(self, results: Sequence[RowResult], index: int) -> RowResult:
        return self._usable(results, results[index])

    def _usable(self, results: Sequence[RowResult], result: RowResult) -> RowResult:
        if results is self._reusable:
            calls: list[RowResult | Score] = [result, *result.scores.values()]
            for call in calls:
                if call.request and call.request.startswith(UNPINNED):
                    call.request = None
        return result


def _requests(result: RowResult) -> Iterator[str]:
    if result.request:
        yield result.request
    yield from (score.request for score in result.scores.values() if score.request)
