"""The `pattern` option."""

from collections.abc import Callable
from typing import Any

from evalspec.errors import RowError
from evalspec.expr.patterns import pattern_problem
from evalspec.kinds import Options, Scope
from evalspec.scorers._text import not_blank, quote


def pattern_option(options: Options) -> Callable[[Scope], str]:
    return options.parsed("pattern", _usable)


def _usable(value: Any) -> str:
    pattern = not_blank(value, "pattern")
    if problem := pattern_problem(pattern):
        raise RowError(f"`pattern` is {quote(pattern)}, which is no regular expression: {problem}")
    return pattern
