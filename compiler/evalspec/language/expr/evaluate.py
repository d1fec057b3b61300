"""Expressions as functions of a scope."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evalspec.errors import RowError
from evalspec.language.expr.builder import Builder
from evalspec.language.expr.explain import explain
from evalspec.language.expr.operators import condition, signed
from evalspec.language.expr.parser import parse
from evalspec.language.expr.terms import Run, Term

Scope = dict[str, Any]

_TOO_DEEP = "a value nests too deeply for an expression to read"


def compile_expression(source: str, lets: Mapping[str, str] = {}) -> Callable[[Scope], Any]:
    """A null from the agent is a fault. From a row or a reply it is a value, such as no answer."""
    (term,) = _build([source], lets)
    if not term.is_agents:
        return _entry(term.run)

    def produced(frame: Scope) -> Any:
        value = term.run(frame)
        if value is None:
            raise term.fault("is null")
        return value

    return _entry(produced)


def compile_number(source: str, lets: Mapping[str, str] = {}) -> Callable[[Scope], Any]:
    """Anything but a number is a fault of whoever gave it."""
    (term,) = _build([source], lets)
    return _entry(signed("+", term))


def compile_condition(source: str, lets: Mapping[str, str] = {}) -> Callable[[Scope], bool]:
    (term,) = _build([source], lets)
    return _entry(condition(term))


def compile_assertions(sources: Sequence[str], lets: Mapping[str, str] = {}) -> Callable[[Scope], str | None]:
    """The function gives None when all hold, else the explanation of the first that does not."""
    tests = [(condition(term), term) for term in _build(sources, lets)]

    def first_failure(scope: Scope) -> str | None:
        frame = scope.copy()
        try:
            for test, term in tests:
                if not test(frame):
                    return explain(term, frame)
        except RecursionError:
            raise RowError(_TOO_DEEP) from None
        return None

    return first_failure


def _build(sources: Sequence[str], lets: Mapping[str, str]) -> list[Term]:
    built: dict[str, Term | None] = {}
    return [Builder(source, lets, built).build(parse(source)) for source in sources]


def _entry(run: Run) -> Callable[[Scope], Any]:
    def evaluate(scope: Scope) -> Any:
        try:
            return run(scope.copy())
        except RecursionError:
            raise RowError(_TOO_DEEP) from None

    return evaluate
