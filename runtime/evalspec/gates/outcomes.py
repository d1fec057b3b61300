"""What a result means to a gate: one outcome for each series that thresholds can read."""

import math
from typing import Any, NamedTuple

from evalspec.plan import ALL_SCORERS, Bounds, Threshold
from evalspec.results import RowResult, Rules

# A score, one of the three words below, or for `kappa` a pair of a label and a score.
Outcome = Any
SKIPPED, ERROR, NOT_PRODUCED = "skipped", "error", "not produced"

_WORDS = dict.fromkeys(("true", "yes", "pass", "passed"), 1) | dict.fromkeys(
    ("false", "no", "fail", "failed"), 0
)


class Series(NamedTuple):
    scorer: str
    labels: str | None = None

    @classmethod
    def of(cls, threshold: Threshold) -> "Series":
        return cls(threshold.scorer, threshold.labels if threshold.metric == "kappa" else None)


def is_boolean(rules: Rules, scorer: str) -> bool:
    return scorer == ALL_SCORERS or rules.scorers[scorer].returns == "boolean"


def score_range(rules: Rules, scorer: str) -> Bounds:
    return Bounds(0, 1) if is_boolean(rules, scorer) else rules.scorers[scorer].range or Bounds()


class OutcomeReader:
    """`series` lists the scorers, then `all_scorers`, then the scorers that `kappa` holds against labels."""

    def __init__(self, rules: Rules) -> None:
        self._scorers = [(name, is_boolean(rules, name)) for name in rules.scorers]
        self.booleans = {name for name, boolean in self._scorers if boolean}
        plain = [Series(name) for name in (*rules.scorers, ALL_SCORERS)]
        labelled = [series for series in dict.fromkeys(map(Series.of, rules.thresholds)) if series.labels]
        self.series = plain + labelled
        self._labelled = [
            (plain.index(Series(scorer)), labels or "", is_boolean(rules, scorer))
            for scorer, labels in labelled
        ]

    def read(self, result: RowResult) -> tuple[Outcome, ...]:
        if result.error is not None:
            return (ERROR,) * len(self.series)
        scores = result.scores
        outcomes: list[Outcome] = []
        together: Outcome = SKIPPED
        for name, boolean in self._scorers:
            score = scores.get(name)
            outcome: Outcome
            if score is None or score.status == "error":
                outcome = ERROR
            elif score.not_produced:
                outcome = NOT_PRODUCED
            elif score.status == "skipped":
                outcome = SKIPPED
            elif boolean:
                outcome = score.status == "passed"
            else:
                outcome = ERROR if score.value is None else score.value
            outcomes.append(outcome)
            if boolean and _PRECEDENCE[outcome] > _PRECEDENCE[together]:
                together = outcome
        if result.unasked and not self.booleans.isdisjoint(result.unasked):
            together = SKIPPED
        outcomes.append(together)
        for index, labels, boolean in self._labelled:
            outcome = outcomes[index]
            if result.labels is not None and labels not in result.labels:
                outcome = SKIPPED  # The row is in no group that holds the scorer against these labels.
            elif outcome not in (SKIPPED, ERROR):
                label = _category((result.labels or {}).get(labels), boolean)
                outcome = ERROR if label is None else (label, outcome)
            outcomes.append(outcome)
        return tuple(outcomes)


# Which of a row's boolean outcomes decides `all_scorers`.
_PRECEDENCE: dict[Outcome, int] = {SKIPPED: 0, True: 1, NOT_PRODUCED: 2, False: 3, ERROR: 4}


def _category(label: Any, boolean: bool) -> float | None:
    """The score that a label stands for, if any: spreadsheets write true as 1, "1", "TRUE" or "yes"."""
    try:
        number = float(_WORDS.get(label.strip().lower(), label) if isinstance(label, str) else label)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if (number in (0, 1) if boolean else math.isfinite(number)) else None
