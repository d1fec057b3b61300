"""Finds the paid calls of an earlier run by their request, for `--resume` and `--reuse`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

import msgspec

from evalspec.results import KeptStep, Reuse, RowResult, Score
from evalspec.results.row import check_name
from evalspec.transcripts.tool_results import unwrap_result

UNPINNED = "~"
"""Begins the request key of a call that `--resume` may take and `--reuse` may not."""

_Place = tuple[Sequence[RowResult], int]


class EarlierCalls:
    def __init__(self) -> None:
        self._by_row: defaultdict[str, dict[str, _Place]] = defaultdict(dict)
        self._spare: defaultdict[str, dict[str, _Place]] = defaultdict(dict)
        self._steps: defaultdict[tuple[str, int], list[_Place]] = defaultdict(list)
        self._reusable: Sequence[RowResult] | None = None
        self.outputs = 0
        self.scores = 0
        self.oldest: float | None = None
        self.is_reusing = False
        self.target_has_changed = False
        self.not_reused: Counter[str] = Counter()
        """How many calls were made again, for each reason."""
        self._answered: set[tuple[str, int]] = set()

    def add(self, results: Sequence[RowResult], current_ids: Collection[str] | None = None) -> None:
        """`--reuse` gives `current_ids`. A call for a row that is gone may then serve one with its request.

        That is the row's own call when its id is a hash and only its expectations were edited. Two rows never
        share a call, since an agent may answer the same request in two ways.
        """
        if current_ids is not None:
            self._reusable, self.is_reusing = results, True
        for index, result in enumerate(results):
            # A line without scores adds a step to its row. Any other has all the steps that still count.
            if result.scores:
                self._steps.pop((result.id, result.repeat), None)
            if result.steps:
                self._steps[result.id, result.repeat].append((results, index))
            if result.voids:
                self._by_row[result.id].pop(result.voids, None)
            if result.request:
                self._answered.add((result.id, result.repeat))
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
        earlier = self.output(request, row_id)
        scores = earlier.scores if earlier else {}
        matching = {
            name: score
            for name, score in scores.items()
            if score.request == request and score.status != "error"
        }
        if not matching and self.is_reusing:
            reason = (
                "its version is not pinned" if request[0] == UNPINNED else "it or its input is new or changed"
            )
            self.not_reused[f"for the judge {scorer}: {reason}"] += 1
        return matching.get(scorer) or next(iter(matching.values()), None)

    def note_missing(self, result: RowResult) -> None:
        """Says why there is no earlier output, where one could be expected."""
        if self.is_reusing and (result.request or "").startswith(UNPINNED):
            reason = "its version is not pinned, so it may answer otherwise now"
        elif self.target_has_changed:
            reason = "its options, params or code changed"
        elif (result.id, result.repeat) in self._answered:
            reason = "the row's request changed, or a variable in it"
        elif self.is_reusing:
            reason = "the earlier run has no output for the row"
        else:
            return
        self.not_reused[f"for the target: {reason}"] += 1

    def note_unscorable(self, earlier: RowResult, scorer: str) -> None:
        if earlier.redacted:
            masks = re.findall(r"\[(?:env|params)\.\w+\]", msgspec.json.encode(earlier.output).decode())
            reason = (
                f"{masks[0] if masks else 'a secret'} is masked in the output, so it cannot be scored anew. "
                "If it is no secret, pass it as a param"
            )
        else:
            reason = (
                f"the scorer {scorer} may read the agent's state and has no score to keep, so it needs the "
                "agent to run. To keep the calls, have it read only the output"
            )
        self.not_reused[f"for the target: {reason}"] += 1

    def steps(self, row_id: str, repeat: int) -> dict[str, KeptStep] | None:
        places = self._steps.get((row_id, repeat))
        if places is None:
            return None
        return {key: step for place in places for key, step in (self._at(*place).steps or {}).items()}

    def known(self, row_id: str, repeat: int) -> list[RowResult]:
        """Every call of one row, the latest last, for a worker to look through."""
        places = {(id(results), index): results for results, index in self._by_row.get(row_id, {}).values()}
        found = (self._at(results, index) for (_, index), results in places.items())
        calls = [result for result in found if result.repeat == repeat]
        for result in calls:
            result.steps = None
        return [*calls, RowResult(row_id, repeat, 0, {}, None, {}, steps=self.steps(row_id, repeat))]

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
        result = self._usable(results, results[index])
        # An older version stored results in their wrappers, which would hide them from a ban.
        for call in (result.output and result.output.tool_calls) or ():
            unwrap_result(call)
        return result

    def _usable(self, results: Sequence[RowResult], result: RowResult) -> RowResult:
        for name, score in list(result.scores.items()):
            for index, check in enumerate(score.checks or ()):
                result.scores[check_name(name, index)] = check.score
        if results is self._reusable:
            calls: list[RowResult | Score] = [result, *result.scores.values()]
            for call in calls:
                if call.request and call.request.startswith(UNPINNED):
                    call.request = None
            if result.steps:
                result.steps = {key: step for key, step in result.steps.items() if key[0] != UNPINNED}
        return result


def _requests(result: RowResult) -> Iterator[str]:
    if result.request:
        yield result.request
    yield from (score.request for score in result.scores.values() if score.request)
