import pytest

from evalspec.errors import EvalspecError


@pytest.mark.parametrize(
    ("row", "expected"),
    [({"team": "Billing"}, "only in case or spacing"), ({"taem": "billing"}, "`taem`, which nothing reads")],
)
def test_a_stored_row_does_not_skip_its_check_for_a_typo(orq, write, run, row, expected):
    orq.add_dataset("rows", [{"team": "billing", "answer": "good"}, row | {"answer": "bad"}])
    good = {"type": "equals", "expected": "good", "when": 'get(row, "team") == "billing"'}
    write(dataset={"type": "orq", "name": "rows"}, scorers={"good": good})
    with pytest.raises(EvalspecError, match=expected):
        run()


@pytest.mark.parametrize(
    "scorer",
    [
        {"type": "contains", "expected": "{{ row.ids }}", "negate": True},
        {"type": "expr", "assert": "output.answer in row.ids"},
    ],
)
def test_a_stored_list_must_be_declared(orq, write, run, scorer):
    orq.add_dataset("rows", [{"ids": "A10, A11", "answer": "A1"}])
    write(dataset={"type": "orq", "name": "rows"}, scorers={"good": scorer})
    with pytest.raises(EvalspecError, match="looks like a list"):
        run()
    write(
        dataset={"type": "orq", "name": "rows", "columns": {"ids": "list", "answer": "text"}},
        scorers={"good": scorer},
    )
    assert run().verdict == ("passed" if scorer.get("negate") else "failed")


@pytest.mark.parametrize("column", ["checks", "assert", "Checks"])
def test_stored_checks_that_nothing_reads_are_refused(orq, project, write, run, column):
    checks = '[{"type": "contains", "expected": "30 days"}]'
    orq.add_dataset("rows", [{"answer": "a", column: "[]"}, {"answer": "b", column: checks}])
    write(dataset={"type": "orq", "name": "rows"})
    with pytest.raises(EvalspecError, match=f"has a list under `{column}`, which nothing reads"):
        run()
    project.write("own.py", f"def fine(row, output):\n    return bool(row['{column}'])\n")
    own = {"type": "python", "function": "own.py:fine"}
    write(dataset={"type": "orq", "name": "rows"}, scorers={"own": own})
    assert run().verdict == "passed"
