"""Columns that a kind reads without being told to count as read."""

import pytest

from evalspec.diff import diff_since
from support.git import commit

RECORDED = {"type": "recorded", "answer": "row.said"}
PLAIN = {"type": "no_pii"}
JUDGE = {"type": "judge", "model": "m"}


@pytest.mark.parametrize(
    ("target", "scorer", "read"),
    [
        (RECORDED, PLAIN, set()),
        (RECORDED, JUDGE | {"rubric": "Kind?"}, {"question", "expected"}),
        (RECORDED, JUDGE | {"rubric": "Kind?", "expected": ""}, {"question"}),
        (RECORDED, JUDGE | {"prompt": "{{ output.answer }}"}, set()),
        (RECORDED, {"type": "orq_evaluator", "key": "k", "query": "{{ row.said }}"}, {"expected"}),
        ({"type": "orq_agent", "agent": "a"}, PLAIN, {"messages"}),
        ({"type": "orq_deployment", "deployment": "d"}, PLAIN, {"messages"}),
        ({"type": "command", "argv": ["cat"]}, PLAIN, {"question", "expected", "messages"}),
    ],
)
def test_an_edit_to_a_default_column_needs_review(project, target, scorer, read):
    def write(**edit):
        row = {"id": "r", "said": "x", "question": "q", "expected": "e", "messages": [{"role": "user"}]}
        project.suite([row | edit], {"s": scorer}, target, thresholds={"s": 1})

    write()
    commit(project.folder)
    for column, value in {"question": "other", "expected": "other", "messages": [{"role": "tool"}]}.items():
        write(**{column: value})
        assert diff_since("main").has(["review"]) == (column in read), column
