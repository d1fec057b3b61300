"""Whether a row is right on every count. Harm that is spread over many scorers shows only here."""

from collections.abc import Sequence

from evalspec.gates.baseline import RowOutcomes
from evalspec.gates.outcomes import SKIPPED, Outcome

Check = tuple[RowOutcomes, RowOutcomes, bool]
"""A boolean scorer's old and new outcomes, and the outcome that is the good one."""


def whole_rows(checks: Sequence[Check]) -> tuple[RowOutcomes, RowOutcomes]:
    """The old and new outcomes. A scorer counts only where both runs had it judge the row."""
    old: RowOutcomes = {}
    new: RowOutcomes = {}
    wanted = [good for _, _, good in checks]
    known: dict[object, tuple[tuple[Outcome, ...], tuple[Outcome, ...]]] = {}
    for row_id in checks[0][1]:
        row = tuple([(before.get(row_id, ()), after[row_id]) for before, after, _ in checks])
        # Most rows look alike.
        if row not in known:
            known[row] = _row(row, wanted)
        old[row_id], new[row_id] = known[row]
    return old, new


def _row(
    row: Sequence[tuple[tuple[Outcome, ...], tuple[Outcome, ...]]], wanted: list[bool]
) -> tuple[tuple[Outcome, ...], tuple[Outcome, ...]]:
    old, new = [], []
    for (before, after), good in zip(row, wanted, strict=True):
        if set(before) - {SKIPPED} and set(after) - {SKIPPED}:
            old.append([each if each == SKIPPED else each is good for each in before])
            new.append([each if each == SKIPPED else each is good for each in after])
    return tuple(map(_repeat, zip(*old, strict=True))), tuple(map(_repeat, zip(*new, strict=True)))


def _repeat(rights: tuple[Outcome, ...]) -> Outcome:
    if False in rights:
        return False
    return True if True in rights else SKIPPED
