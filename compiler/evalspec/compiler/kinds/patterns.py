"""The rule for options that are a regular expression with a row's values in it."""

from collections.abc import Iterator

from evalspec.compiler.kinds.base import Mistake
from evalspec.compiler.source.nodes import Node
from evalspec.language.expr.problems import SourceError
from evalspec.language.templates import compile_template


def pattern_mistakes(option: Node) -> Iterator[Mistake]:
    if option.checked is None or option.checked.problems:
        return
    try:
        compile_template(option.value, pattern=True)
    except SourceError as error:
        yield Mistake(option, error.problem.code, error.problem.message, error.problem.fix)
