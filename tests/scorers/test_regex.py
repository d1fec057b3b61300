import pytest

from evalspec.compiler import InvalidSuiteError
from support.scoring import assert_outcomes, score_rows

REGEX = {"type": "regex", "pattern": "{{ row.expected }}"}


def test_patterns_from_rows(project):
    table = [
        (r"RMA-\d{3}\b", "Use RMA-123.", "passed"),
        (r"RMA-\d{3}\b", "Use rma-123.", "failed"),
        (r"^yes$", "yes, but", "failed"),
        ("a", None, "not produced"),
        ("", "a", "error"),
        ("(", "a", "error"),
    ]
    reasons = assert_outcomes(project, REGEX, table)
    assert reasons[:2] == [r'"RMA-123" matches /RMA-\d{3}\b/', r"nothing matches /RMA-\d{3}\b/"]


def test_ignore_case_goes_with_the_patterns_own_flags(project):
    assert_outcomes(project, REGEX | {"ignore_case": True}, [("(?s)a.b", "A\nB", "passed")])


@pytest.mark.parametrize("pattern", ["(", r"\\d+", "/sorry/i"])
def test_a_bad_literal_pattern_is_rejected(project, pattern):
    with pytest.raises(InvalidSuiteError, match="pattern"):
        score_rows(project, {"type": "regex", "pattern": pattern}, [{"answer": "a"}])
