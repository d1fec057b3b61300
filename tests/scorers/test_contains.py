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
    assert assert_outcomes(project, scorer, table)[0] == 'contains "can\'t"'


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
