"""One scorer on a few recorded rows, through the compiler and the runtime."""

from evalspec.compiler import compile_suite
from evalspec.runtime import run


def score_rows(project, scorer, rows, field="answer"):
    """The score of each row. The output's `field` is the column of that name."""
    rows = [{"id": str(number)} | row for number, row in enumerate(rows)]
    suite = project.suite(rows, {"it": scorer}, {"type": "recorded", field: f"row.{field}"})
    return [row.scores["it"] for row in run(compile_suite(suite)).rows]


def outcome(score):
    """The status, with a failure that `negate` cannot turn told apart."""
    return "not produced" if score.not_produced else score.status


def assert_outcomes(project, scorer, table, field="answer"):
    """Each line of the table is the row's `expected`, its `field` and the outcome. Returns the reasons."""
    scores = score_rows(project, scorer, [{"expected": line[0], field: line[1]} for line in table], field)
    assert [(*line[:2], outcome(score)) for line, score in zip(table, scores, strict=True)] == table
    return [score.reason for score in scores]
