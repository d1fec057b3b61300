import pytest

from evalspec.compiler import InvalidSuiteError
from support.scoring import assert_outcomes, score_rows

REGEX = {"type": "regex", "pattern": "{{ row.expected | pattern }}"}


def test_patterns_from_rows(project):
    table = [
        (r"RMA-\d{3}\b", "Use RMA-123.", "passed"),
        (r"RMA-\d{3}\b", "Use rma-123.", "failed"),
        (r"^yes$", "yes, but", "failed"),
        ("a", None, "not produced"),
        ("", "a", "error"),
        ("(", "a", "error"),
        ("/sorry/i", "Sorry", "error"),
        (r"\\d", "1", "error"),
    ]
    reasons = assert_outcomes(project, REGEX, table)
    assert reasons[:2] == [r'"RMA-123" matches /RMA-\d{3}\b/', r"nothing matches /RMA-\d{3}\b/"]


def test_ignore_case_goes_with_the_patterns_own_flags(project):
    assert_outcomes(project, REGEX | {"ignore_case": True}, [("(?s)a.b", "A\nB", "passed")])


@pytest.mark.parametrize("pattern", ["(", r"\\d+", "/sorry/i"])
def test_a_bad_literal_pattern_is_rejected(project, pattern):
    with pytest.raises(InvalidSuiteError, match="pattern"):
        score_rows(project, {"type": "regex", "pattern": pattern}, [{"answer": "a"}])


@pytest.mark.parametrize(
    "pattern",
    [
        "{{ row.expected | literal }}",
        "(?:is ){{ row.expected }}",
        "is {{ row['expected'] | trim }}",
        "{% for each in [row.expected] %}{{ each }}{% endfor %}",
        "{{ [row.expected, 'x'] | map('literal') | join('|') | pattern }}",
    ],
)
def test_a_rows_value_is_literal_text(project, pattern):
    table = [(text, f"It is {text}", "failed") for text in ("$50", "C++ (new)", r"C:\d", "/a/i", "[", "a|b")]
    table += [("1.5", "It is 125", "passed"), ("a|b", "It is a", "passed"), ("", "It is 1", "error")]
    assert_outcomes(project, {"type": "regex", "pattern": pattern, "negate": True}, table)


@pytest.mark.parametrize("scorer", [{"type": "regex"}, {"type": "number", "expected": 1}])
@pytest.mark.parametrize(
    "pattern",
    [
        "{{ row.p }}",
        "(?i){{ row['p'] | trim }}\n",
        "a({{ row.p | replace(',', '|') }})",
        "a{{ row.p ~ '+' }}",
        "{% set p = row.p | pattern %}{{ p }}",
    ],
)
def test_a_value_that_may_be_meant_either_way_is_refused(project, scorer, pattern):
    with pytest.raises(InvalidSuiteError, match=r"(?s)\| pattern }}.*\| literal }}"):
        score_rows(project, scorer | {"pattern": pattern}, [{"answer": "a", "p": "a"}])


@pytest.mark.parametrize(
    "source",
    [
        "matches(output.answer, row.p)",
        'extract(output.answer, "a" + lower(row.p)) == "a"',
        "any(matches(output.answer, each) for each in [row.p])",
        "matches(output.answer, word)",
    ],
)
def test_an_expression_must_say_how_it_means_a_rows_value(project, source):
    scorer = {"type": "expr", "let": {"word": "row.p"}, "assert": source}
    with pytest.raises(InvalidSuiteError, match=r"(?s)`pattern\(.*`literal\("):
        score_rows(project, scorer, [{"answer": "a", "p": "a"}])


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ('matches(output.answer, "is " + literal(row.expected))', "failed"),
        ("matches(output.answer, pattern(row.expected))", "passed"),
        ('any(matches(output.answer, each) for each in ["x", "1.5"])', "passed"),
        ('matches(output.answer, join([literal(each) for each in [row.expected]], "|"))', "failed"),
        (r'extract(output.answer, "(\d+)") == "125"', "passed"),
        (r'extract(output.answer, "(\d*)", "last") == "7"', "passed"),
    ],
)
def test_patterns_in_expressions(project, source, outcome):
    assert_outcomes(project, {"type": "expr", "assert": source}, [("1.5", "It is 125, or 7.", outcome)])


@pytest.mark.parametrize(("exact", "outcome"), [(False, "not produced"), (True, "passed")])
def test_typography_does_not_get_past_a_ban(project, exact, outcome):
    table = [("can't", "I can’t", outcome), ("30 days", "30\u00a0days", outcome), ("“", '"Hi"', "passed")]
    assert_outcomes(project, REGEX | {"negate": True, "exact": exact}, [*table, ("“", "“Hi”", "failed")])
