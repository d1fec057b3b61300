import random
from itertools import product

from evalspec.errors import NotProducedError, RowError
from evalspec.language.expr import canonical, check, compile_assertions, compile_expression, infer_type
from evalspec.language.expr.functions import FUNCTIONS
from support.scopes import NAMES, scope

ROW = {"n": 7, "x": -2.5, "s": "abc", "ns": [3, 1, 2], "b": True}
# Each is also Python. N, B, S and L stand for a number, a boolean, text and a list of numbers.
LEAVES = {
    "N": ["0", "2", "0.5", "-3", "row['n']", "row['x']"],
    "B": ["True", "False", "row['b']"],
    "S": ["'a'", "'bc'", "row['s']"],
    "L": ["[1, 2.5]", "row['ns']"],
}
FORMS = {
    "N": [
        "N + N",
        "N - N * N",
        "(N) / (N)",
        "(N) // 2",
        "(N) % 3",
        "-N",
        "(N) ** 2",
        "len(S)",
        "sum(L)",
        "max(N, N)",
        "abs(N)",
        "round(N)",
        "(N if B else N)",
    ],
    "B": [
        "N < N",
        "N <= N != N",
        "S == S",
        "S < S",
        "not B",
        "B and B",
        "B or B",
        "N in L",
        "S not in S",
        "L == L",
        "all(v > N for v in L)",
        "any(B for v in L)",
    ],
    "S": ["S + S", "(S)[:2]", "(S)[-1]"],
    "L": ["L + L", "sorted(L)", "(L)[1:]", "[v * N for v in L if B]"],
}


def generate(rng, kind, depth):
    if depth == 0:
        return rng.choice(LEAVES[kind])
    form = rng.choice(FORMS[kind])
    return "".join(generate(rng, each, rng.randrange(depth)) if each in FORMS else each for each in form)


def test_evaluation_agrees_with_python():
    rng, names, compared = random.Random(1), {"row": infer_type([ROW])}, 0
    for _ in range(1500):
        source = generate(rng, rng.choice("NBSL"), 4)
        if problems := check(source, names).problems:
            assert {problem.message for problem in problems} == {"division by zero"}, source
            continue
        try:
            expected = eval(source, {"row": ROW})
        except ZeroDivisionError:
            expected = RowError
        for spelling in (source, canonical(source)):
            try:
                found = compile_expression(spelling)({"row": ROW})
            except RowError:
                found = RowError
            assert found == expected, spelling
        compared += 1
    assert compared > 1300


def test_any_source_gives_problems_only():
    rng = random.Random(2)
    pieces = [
        *"()[]{},:.+-*/%<>=!&|?'\"\\#\n\0é",
        "row",
        ".limit",
        "output",
        "1",
        "1e9",
        '"a"',
        "len(",
        "x",
        "{{",
        "}}",
        "==",
        "**",
    ]
    pieces += [f" {word} " for word in ("not", "in", "if", "else", "for", "and", "or", "is")]
    for _ in range(4000):
        source = "".join(rng.choices(pieces, k=rng.randint(1, 9)))
        for problem in check(source, NAMES).problems:
            assert 0 <= problem.start <= problem.end <= len(source), source
        assert canonical(canonical(source)) == canonical(source)


def test_any_values_give_a_result_or_a_fault_with_the_right_owner():
    values = [
        None,
        True,
        0,
        -1,
        2.5,
        1e308,
        10**400,
        "",
        "a",
        "7",
        "(",
        [],
        [1, "a"],
        [None],
        [10**400, 0.5],
        [[1]],
        {},
        {"a": 1},
    ]
    forms = [f"A {symbol} B" for symbol in ("+", "-", "*", "/", "//", "%", "**", "==", "<", "in", "and")]
    forms += ["A[B]", "A[B:]", "-A", "{A: B}", "[v.a for v in A]", "A if B else A"]
    forms += [
        f"{name}({', '.join('ABB'[: len(each.takes)])})"
        for name, each in FUNCTIONS.items()
        if name != "calls"
    ]
    outcomes = set()
    for form in forms:
        for root, other_fault in (("row", NotProducedError), ("output.data", RowError)):
            source = form.replace("A", f"{root}.a").replace("B", f"{root}.b")
            evaluate = compile_assertions([f"[{source}] == []"])
            for a, b in product(values, repeat=2):
                data = {"a": a, "b": b}
                try:
                    outcomes.add(type(evaluate(scope(data, data=data))))
                except (NotProducedError, RowError) as error:
                    outcomes.add(type(error))
                    about_the_suite = "regular expression" in str(error)
                    assert about_the_suite or not isinstance(error, other_fault), (source, data)
    assert outcomes == {str, NotProducedError, RowError}
