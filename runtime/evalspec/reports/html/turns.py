"""The rows that `compare` lists as worse or better, for each run against an earlier one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from evalspec.gates.baseline import RowOutcomes, outcomes_by_row, shared_scorers, why_incomplete
from evalspec.gates.outcomes import ERROR, Series
from evalspec.reports.pairing import Move, Paired, moves, pair
from evalspec.results import Report


class Turn(Struct, gc=False):
    scorer: str
    kind: Literal["red", "green", "worse", "better"]
    """A number gets worse or better. Numbers wander, so they are kept apart from what turns red."""
    text: str


def turns_of(reports: Sequence[Report], befores: Sequence[int | None]) -> Iterator[dict[str, list[Turn]]]:
    """For each run, by row id. `befores` has the index of the run that each is held against, if any."""
    outcomes = lru_cache(maxsize=2)(lambda index: outcomes_by_row(reports[index]))
    for index, before in enumerate(befores):
        if before is None:
            yield {}
        else:
            yield _turns(reports[before], outcomes(before), reports[index], outcomes(index))


def _turns(
    old: Report, before: dict[Series, RowOutcomes], new: Report, after: dict[Series, RowOutcomes]
) -> dict[str, list[Turn]]:
    turns: dict[str, list[Turn]] = {}
    for name in shared_scorers(old.rules, new.rules):
        rows = before[Series(name)], after[Series(name)]
        if why_incomplete(old) or why_incomplete(new):
            rows = _complete_rows(*rows)
        for paired in pair(name, *rows, old.rules, new.rules):
            for move in moves(paired) if paired.direction else ():
                turns.setdefault(move.id, []).append(_turn(paired, move))
    return turns


def _complete_rows(before: RowOutcomes, after: RowOutcomes) -> tuple[RowOutcomes, RowOutcomes]:
    """An error says nothing of a row, nor do some of its repeats."""
    whole = [
        row_id
        for row_id, outcomes in after.items()
        if len(before.get(row_id, ())) == len(outcomes) and ERROR not in before[row_id] + outcomes
    ]
    return {row_id: before[row_id] for row_id in whole}, {row_id: after[row_id] for row_id in whole}


def _turn(paired: Paired, move: Move) -> Turn:
    values = f"{move.old:.4g} → {move.new:.4g}"
    if paired.measure == "number":
        kind: Literal["worse", "better"] = "better" if move.is_better else "worse"
        return Turn(paired.scorer, kind, f"got {kind}: {values}")
    colour: Literal["red", "green"] = "green" if move.is_better else "red"
    is_single = all(len(scores) == 1 for scores in paired.rows[move.id])
    return Turn(
        paired.scorer, colour, f"turned {colour}" + ("" if is_single else f": {values} over its repeats")
    )
