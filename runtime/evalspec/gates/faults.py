"""The errors of one result."""

from collections.abc import Iterator

from evalspec.gates.outcomes import ERROR, Outcome, Series, is_boolean
from evalspec.plan import ALL_SCORERS
from evalspec.results import ErrorEntry, RowResult, Rules


def errors_of(result: RowResult, outcomes: dict[Series, Outcome], rules: Rules) -> Iterator[ErrorEntry]:
    if result.error is not None:
        yield ErrorEntry(result.id, None, result.error)
        return
    for (scorer, labels), outcome in outcomes.items():
        if outcome != ERROR:
            continue
        if labels is None and scorer != ALL_SCORERS:
            score = result.scores.get(scorer)
            yield ErrorEntry(result.id, scorer, (score and score.reason) or "the scorer gave no score")
        elif labels is not None and outcomes[Series(scorer)] != ERROR:
            label = repr((result.labels or {}).get(labels))[:80]
            wanted = "true or false (or 1/0, yes/no, pass/fail)" if is_boolean(rules, scorer) else "a number"
            message = f"the label `{labels}` is {label}, which no score can equal. Make it {wanted}."
            yield ErrorEntry(result.id, scorer, message)
