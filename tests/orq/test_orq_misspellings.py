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
