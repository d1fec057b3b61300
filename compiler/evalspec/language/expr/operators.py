"""Closures for operators and functions. Each tries the common case first and checks types only off it."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from evalspec.errors import RowError
from evalspec.language.expr.functions import BadArgumentError, Function
from evalspec.language.expr.loops import check_time, spend
from evalspec.language.expr.terms import DATA, LOOSE, Frame, Run, Term, blame, clash
from evalspec.language.expr.types import KINDS
from evalspec.language.expr.values import (
    LARGEST,
    NUMBERS,
    ClashError,
    among,
    equal,
    identity,
    kind_of,
    read_number,
    show,
)

Test = Callable[[Any, Any], bool]

_RELATIONS: dict[str, Test] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_TEXT_ONLY = frozenset([str])


def _power(base: Any, exponent: Any) -> Any:
    estimate = float(base) ** exponent  # Overflows at once where whole numbers would grow for minutes.
    return base**exponent if abs(base) > 1 else estimate


ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": _power,
}


def condition(term: Term) -> Run:
    """The term's closure, refusing any value but true and false."""
    inner, node = term.run, term.node
    if node.kind in ("compare", "and", "or", "not") or (
        node.kind == "call" and node.value in ("all", "any", "has")
    ):
        return inner

    def run(frame: Frame) -> Any:
        value = inner(frame)
        if value is True or value is False:
            return value
        raise term.unfit(value, "boolean")

    return run


def logic(kind: str, terms: Sequence[Term]) -> Run:
    tests = [condition(term) for term in terms]
    first, last, decisive = tests[0], tests[-1], kind == "or"
    if kind == "not":
        return lambda frame: not first(frame)
    if len(tests) == 2:
        return (
            (lambda frame: first(frame) or last(frame))
            if decisive
            else lambda frame: first(frame) and last(frame)
        )

    def run(frame: Frame) -> bool:
        for test in tests:
            if test(frame) is decisive:
                return kind == "or"
        return not decisive

    return run


def comparison(symbols: Sequence[str], terms: Sequence[Term]) -> Run:
    tests = [_test(*each) for each in zip(symbols, terms, terms[1:], strict=False)]
    left, right, test = terms[0].run, terms[1].run, tests[0]

    def chained(frame: Frame) -> bool:
        a = left(frame)
        for each, term in zip(tests, terms[1:], strict=True):
            b = term.run(frame)
            if not each(a, b):
                return False
            a = b
        return True

    if len(tests) > 1:
        return chained
    constant, relation = terms[1].node.value, _RELATIONS.get(symbols[0])
    if (
        relation
        and terms[1].node.kind == "literal"
        and (type(constant) in NUMBERS or symbols[0] in ("==", "!="))
    ):
        alike = NUMBERS if type(constant) in NUMBERS else (type(constant),)

        def with_constant(frame: Frame) -> bool:
            a = left(frame)
            return relation(a, constant) if type(a) in alike else test(a, constant)

        return with_constant
    return lambda frame: test(left(frame), right(frame))


def _test(symbol: str, left: Term, right: Term) -> Test:
    if symbol in ("in", "not in"):
        return _membership(left, right, symbol == "in")
    if symbol in ("==", "!="):
        return _equality(left, right, symbol == "==")
    relation = _RELATIONS[symbol]

    def ordered(a: Any, b: Any) -> bool:
        if type(a) in NUMBERS and type(b) in NUMBERS:
            return relation(a, b)
        for term, value in sorted([(left, a), (right, b)], key=lambda side: side[0].is_agents):
            if kind_of(value) not in ("number", "text"):
                raise term.unfit(value, "number text")
        if type(a) is not type(b) or not (a and b):
            if type(a) is type(b):
                raise (right if a else left).fault("is blank")
            raise clash(left, a, right, b, any_text=True)
        if read_number(a) is not None and read_number(b) is not None:
            raise blame(
                left.origin if right.is_agents else DATA,
                f"`{left.label}` and `{right.label}` are numbers as text ({show(a)}, {show(b)}), which sort "
                "by letter. Declare them under `dataset.columns`, or convert them with number(…).",
            )
        return relation(a, b)

    return ordered


def _equality(left: Term, right: Term, wanted: bool) -> Test:
    if left.node.is_null or right.node.is_null:
        return lambda a, b: (a is b) is wanted

    def test(a: Any, b: Any) -> bool:
        if type(a) is type(b) and (type(a) is str or type(a) is int):
            return (a == b) is wanted
        try:
            return equal(a, b) is wanted
        except ClashError as error:
            raise clash(left, error.args[0], right, error.args[1]) from None

    return test


def _membership(left: Term, right: Term, wanted: bool) -> Test:
    # A list written out with several kinds, such as ["yes", true, null], is mixed on purpose.
    written = {kind_of(part.value) for part in right.node.parts if part.kind == "literal"}
    on_purpose = written if right.node.kind == "list" and not right.origin else set()
    # In a CSV column that should have been declared a list, "A1" would be found in "A10,A2".
    may_be_list = left.origin & LOOSE and right.origin == DATA and right.node.kind == "index"

    def test(a: Any, b: Any) -> bool:
        if type(b) is list:
            if type(a) is str:
                if a in b:
                    return wanted
                if right.results == 1:
                    right.check_can_lack(b, a)
                if _TEXT_ONLY.issuperset(map(type, b)):
                    return not wanted
            if left.node.is_null or kind_of(a) in on_purpose:
                return (identity(a) in map(identity, b)) is wanted
            if a is None:
                raise left.fault("is null")
            try:
                return among(a, b) is wanted
            except ClashError as error:
                raise clash(left, error.args[0], right, error.args[1]) from None
        if type(b) is not str and type(b) is not dict:
            raise right.unfit(b, "list text object")
        if type(a) is not str:
            raise (
                left.unfit(a, "text")
                if type(b) is dict or a is None
                else clash(left, a, right, b, any_text=True)
            )
        if type(b) is str and (not a or (left.origin and a.isspace())):
            raise left.fault("is blank, which every text contains")
        if right.results == 1:
            right.check_can_lack(b, a)
        if (
            may_be_list
            and type(b) is str
            and a in b
            and not re.search(rf"(?<![\w-]){re.escape(a)}(?![\w-])", b)
        ):
            raise RowError(
                f"`{left.label}` ({show(a)}) is only part of a word in `{right.label}` ({show(b)}). "
                "If that column is a list, declare it in `dataset.columns`; otherwise use matches(…)."
            )
        return (a in b) is wanted

    return test


def arithmetic(symbol: str, left: Term, right: Term, label: str) -> Run:
    apply, origin = ARITHMETIC[symbol], left.origin | right.origin
    kinds = ("number", "text", "list") if symbol == "+" else ("number",)

    def run(frame: Frame) -> Any:
        a, b = left.run(frame), right.run(frame)
        if type(a) in NUMBERS and type(b) in NUMBERS:
            try:
                result = apply(a, b)
                if type(result) in NUMBERS and abs(result) <= LARGEST:
                    return result
            except ZeroDivisionError:
                raise (left if symbol == "**" else right).fault(f"is 0, so `{label}` has no value") from None
            except OverflowError:
                pass
            raise blame(origin, f"`{label}` is not a finite number, with {show(a)} and {show(b)}")
        for term, value in sorted([(left, a), (right, b)], key=lambda side: side[0].is_agents):
            if kind_of(value) not in kinds:
                raise term.unfit(value, " ".join(kinds))
        if type(a) is not type(b):
            raise clash(left, a, right, b, any_text=True)
        return spend(frame, a + b)

    return run


def signed(symbol: str, term: Term) -> Run:
    def run(frame: Frame) -> Any:
        value = term.run(frame)
        if type(value) not in NUMBERS:
            raise term.unfit(value, "number")
        return -value if symbol == "-" else value

    return run


def call(function: Function, terms: Sequence[Term]) -> Run:
    apply, first = function.run, terms[0].run
    assert apply is not None
    accepted = [{type_ for type_, kind in KINDS.items() if kind in kinds} for kinds in function.takes]
    first_accepted = accepted[0]
    others = [(term.run, accepted[at], term, function.takes[at]) for at, term in enumerate(terms) if at]

    def run(frame: Frame) -> Any:
        value = first(frame)
        if type(value) not in first_accepted:
            raise terms[0].unfit(value, function.takes[0])
        if function.pattern:
            check_time(frame)
        try:
            if not others:
                return apply(value)
            values = [value]
            for other, types, term, kinds in others:
                value = other(frame)
                values.append(value)
                if type(value) not in types:
                    raise term.unfit(value, kinds)
            return apply(*values)
        except BadArgumentError as error:
            raise terms[error.position].fault(error.complaint) from None
        except OverflowError:
            raise terms[0].fault("is too large a number") from None

    return run
