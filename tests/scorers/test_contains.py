import pytest

from evalspec.compiler import InvalidSuiteError
from support.scoring import assert_outcomes, score_rows

CONTAINS = {"type": "contains", "expected": "{{ row.expected }}"}


def test_all_must_appear_by_default(project):
    table = [
        (["30 days", "receipt"], "Within 30\u202fdays.", "failed"),
        (["30 days", "receipt"], "A receipt, within 30 days.", "passed"),
        ("Refund", "refund", "failed"),
        ("cafe", "cafe\u0301", "failed"),
        (0, "0 left", "passed"),
        ("", "anything", "error"),
        ([], "anything", "error"),
        (["any", " "], "any thing", "error"),
        ({"a": 1}, "anything", "error"),
    ]
    reasons = assert_outcomes(project, CONTAINS, table)
    assert reasons[:2] == ['does not contain "receipt"', 'contains "30 days" and "receipt"']


def test_banning_any_of_several(project):
    banned = ["can't", "promise"]
    table = [(banned, "I CAN’T.", "failed"), (banned, "Done.", "passed"), (banned, None, "not produced")]
    scorer = CONTAINS | {"match": "any", "ignore_case": True, "negate": True}
    assert assert_outcomes(project, scorer, table)[0] == (
        'contains "can\'t", in another spelling that `exact: true` would tell apart'
    )


@pytest.mark.parametrize("expected", ["", [], ["a", ""]])
def test_a_blank_literal_is_rejected(project, expected):
    with pytest.raises(InvalidSuiteError, match="expected"):
        score_rows(project, CONTAINS | {"expected": expected}, [{"answer": "a"}])


def test_a_list_left_as_text_does_not_pass_a_ban(project):
    table = [(cell, "I promise", "error") for cell in ('["promise"]', "['promise', 'swear']", "[]")]
    reasons = assert_outcomes(project, CONTAINS | {"negate": True}, [*table, ("[1]", "a [1]", "failed")])
    assert "`dataset.columns`" in reasons[0]
    assert_outcomes(project, CONTAINS | {"expected": ["{{ row.expected }}"]}, [('["a"]', '["a"]', "passed")])


@pytest.mark.parametrize(("options", "outcome"), [({}, "failed"), ({"match": "all"}, "passed")])
def test_a_negated_list_bans_each_text_unless_told_otherwise(project, options, outcome):
    table = [(["promise", "swear"], "I promise", outcome), (["promise", "swear"], "No", "passed")]
    assert_outcomes(project, CONTAINS | {"negate": True} | options, table)


@pytest.mark.parametrize(
    ("banned", "lookalike"), [("“", '"'), ("\n", " "), ("\u00a0", " "), ("\r\n", "\n"), ("e\u0301", "é")]
)
def test_exact_bans_one_spelling(project, banned, lookalike):
    table = [(banned, f"a{banned}b", "failed"), (banned, f"a{lookalike}b", "passed")]
    for expected in (banned, ["x", banned], CONTAINS["expected"]):
        assert_outcomes(project, CONTAINS | {"expected": expected, "negate": True, "exact": True}, table)


def test_a_ban_on_white_space_names_exact(project):
    with pytest.raises(InvalidSuiteError, match="exact: true"):
        score_rows(project, CONTAINS | {"expected": ["a", "\n"]}, [{"answer": "a"}])
    assert "exact: true" in assert_outcomes(project, CONTAINS, [("\u00a0", "a", "error")])[0]


def test_part_of_a_longer_number_is_neither_found_nor_absent(project):
    cut = [("30 days", "130 days"), (7, "0.7"), (7, "7.5"), ("$7", "$7,000"), (250, "1,250"), ("A10", "A100")]
    whole = [(7, "17, or 7."), ("$7", "$7.00"), (39.9, "$39.90"), (7, "1,7,8"), (7, "5-7"), ("a", "1a1")]
    assert_outcomes(
        project, CONTAINS, [(*pair, "not produced") for pair in cut] + [(*pair, "passed") for pair in whole]
    )
    assert_outcomes(project, CONTAINS | {"exact": True}, [(*pair, "passed") for pair in cut])
    assert_outcomes(project, CONTAINS | {"match": "any"}, [(["7", "seven"], "17 seven", "passed")])


def test_a_pile_of_accents_is_refused(project):
    assert_outcomes(project, CONTAINS, [("a", "a" + "\u0301\u0316" * 250_000, "error")])


def test_too_long_a_search_is_refused(project):
    assert_outcomes(project, CONTAINS, [(["b"] * 2001, "a" * 1_000_000, "error")])
