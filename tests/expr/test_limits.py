import pytest

from evalspec.errors import RowError
from evalspec.language.expr import check, check_lets, compile_assertions, compile_expression
from evalspec.language.expr.patterns import pattern_problem
from support.scopes import NAMES, scope


@pytest.mark.parametrize(
    "source",
    [
        "[" * 5000 + "]" * 5000,
        "not " * 2000 + "true",
        "1" + "+1" * 5000,
        "1" + "<1" * 5000,
        "9" * 5000,
        "1e999",
        "x" * 30_000,
        "[1" + " for a in [1]" * 500 + "]",
    ],
    ids=lambda source: source[:8],
)
def test_oversized_source_is_refused(source):
    assert [problem.code for problem in check(source, NAMES).problems] == ["limit"]


def test_a_long_chain_of_lets_is_refused():
    lets = check_lets({f"n{i}": f"n{i + 1} + 1" for i in range(150)} | {"n150": "1"}, NAMES)
    assert {problem.code for let in lets.values() for problem in let.problems} == {"limit"}


@pytest.mark.parametrize(
    "doubling",
    ["[{0}, {0}, {0}]", "{0} + {0} + {0}", 'replace({0}, "e", {0})', '{{"a": {0}, "b": {0}, "c": {0}}}'],
)
def test_values_cannot_grow_without_bound(doubling):
    lets = {"n0": "row.message"} | {f"n{i + 1}": doubling.format(f"n{i}") for i in range(18)}
    with pytest.raises(RowError, match="builds more than"):
        compile_expression("n18", lets)(scope())


def test_loops_and_powers_are_bounded():
    with pytest.raises(RowError, match="loops more than"):
        compile_expression("all(true for a in row.n for b in row.n)")(scope({"n": [0] * 600_000}))
    with pytest.raises(RowError, match="not a finite number"):
        compile_expression("9 ** 9 ** 9 ** 9")(scope())


def test_explaining_does_not_unfold_every_let():
    lets = {"n0": "1 > 2"} | {f"n{i + 1}": f"n{i} or n{i} or n{i}" for i in range(25)}
    assert compile_assertions(["n25"], lets)(scope()) == "`n25` is false"


@pytest.mark.parametrize(
    "pattern", ["a{99999999}", "((a{1000}){1000}){1000}", "(?x)(a{1000} #)(\n){1000}", "(" * 5000]
)
def test_a_pattern_that_is_too_large_to_compile_is_refused(pattern):
    assert pattern_problem(pattern)


@pytest.mark.parametrize("pattern", [r"\d{4}-\d{2}[({]{3}", r"(\w{8}-){4}.{0,100000}", r"\p{L}+"])
def test_everyday_repeat_counts_are_fine(pattern):
    assert pattern_problem(pattern) is None
