"""The records of a calibration."""

from msgspec import Struct

from evalspec.plan import Threshold

RISK = 0.05


class Suggestion(Struct, kw_only=True):
    today: Threshold
    chance: float | None
    """That a fresh run of the good version misses today's threshold. None if the runs cannot tell."""
    suggested: Threshold
    supported: bool
    """If not, every limit that could fail is too risky, and `suggested` is today's as a warning."""
    kept: bool
    """It is all-or-nothing, which is policy, so `suggested` is today's whatever its chance."""


class Calibration(Struct, kw_only=True):
    rows: int
    runs: int
    repeats: int
    """How many times the runs together scored each row."""
    repeats_needed: int | None
    """None when the evidence is enough, or when more of it would not help."""
    chance: float
    """That a fresh run of the good version fails today's thresholds."""
    suggested_chance: float
    calibrated_chance: float
    """The same without the thresholds that were kept. This is what stays under RISK."""
    catch_chance: float | None
    """That a fresh run of the bad version fails today's thresholds, at least."""
    suggested_catch_chance: float | None
    suggestions: list[Suggestion]
    notes: list[str]

    @property
    def thresholds(self) -> tuple[Threshold, ...]:
        return tuple(each.suggested for each in self.suggestions)

    @property
    def usable(self) -> bool:
        """Some suggested threshold can fail a run."""
        return any(each.level == "error" for each in self.thresholds)
