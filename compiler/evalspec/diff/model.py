"""The result of a diff."""

from collections import Counter
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

Effect = Literal["weaker", "review", "stricter", "neutral"]
EFFECTS: tuple[Effect, ...] = ("weaker", "review", "stricter", "neutral")
"""The gravest first."""


class Change(Struct, frozen=True, kw_only=True):
    effect: Effect
    subject: str
    message: str
    details: tuple[str, ...] = ()
    reason: str | None = None
    """The `reason` of the threshold that it touches, as the old side gave it."""
    file: str
    line: int | None = None


class SuiteDiff(Struct, frozen=True, kw_only=True):
    name: str
    file: str
    changes: list[Change]
    not_checked: list[str] = []


class Diff(Struct, frozen=True, kw_only=True):
    base: str
    """The git ref or the old file, as it was given."""
    commit: str | None = None
    """The merge base."""
    suites: list[SuiteDiff]

    @property
    def counts(self) -> dict[Effect, int]:
        found = Counter(change.effect for suite in self.suites for change in suite.changes)
        return {effect: found[effect] for effect in EFFECTS}

    def has(self, effects: Collection[str]) -> bool:
        return any(change.effect in effects for suite in self.suites for change in suite.changes)
