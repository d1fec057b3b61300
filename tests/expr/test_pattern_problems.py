import random

import regex

from evalspec.language.expr.patterns import pattern_problem


def test_a_pattern_without_a_problem_compiles():
    generator = random.Random(3)
    pieces = [*r"ab d.\*+?|^$(){}[]1,#-", "(?i)", "(?:", "{2}", "a-z", "[0-9]", "(a)"]
    patterns = ["".join(generator.choices(pieces, k=5)) for _ in range(5000)]
    accepted = [pattern for pattern in patterns if pattern_problem(pattern) is None]
    assert 500 < len(accepted) < len(patterns)
    for pattern in accepted:
        regex.compile(pattern)
