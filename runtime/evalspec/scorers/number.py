"""Passes an answer whose number is the expected one. The arithmetic is exact, on the decimals as written."""

import decimal
import re
from decimal import Decimal
from math import isfinite
from typing import Any

from evalspec.errors import NotProducedError, RowError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.language.expr.patterns import search_last
from evalspec.phrases import clip
from evalspec.scorers._numbers import Written, is_one_number, last_number, range_cut_by, value_of
from evalspec.scorers._text import not_blank, quote

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
_INSIDE_A_NUMBER = re.compile(r"(?<=\d)[.,/]?\d|(?:(?<=\d[.,/])|(?<=[-\u2212])(?<![\w%)].))\d")


def build(options: Options, context: Context) -> Check:
    separator = options["decimal_separator"]
    absolute, relative = Decimal(str(options["tolerance"])), Decimal(str(options["relative_tolerance"]))
    expected_for = options.parsed("expected", lambda value: _expected(value, separator))
    pattern_for = options.pattern("pattern") if "pattern" in options else None
    subject = "the number" if pattern_for else "the last number"

    def check(case: Case) -> Finding:
        expected = expected_for(case.scope)
        text = _picked(pattern_for(case.scope), case.answer) if pattern_for else case.answer
        written = last_number(text)
        if written is None:
            raise NotProducedError(f"there is no number in {quote(text)}")
        if written.formula:
            raise NotProducedError(
                f"{subject}, {clip(written.digits, 40)}, does not stand alone in {quote(written.formula)}"
            )
        if written.range:
            raise _hedged(written.range)
        value = _value(written, separator)
        if value is None:
            raise NotProducedError(
                f"{subject}, {quote(written.digits)}, is ambiguous "
                f"with `decimal_separator: {quote(separator)}`"
            )
        found = f"{subject} is {clip(f'{value:f}' if written.scale else written.digits, 40)}"
        if value == expected:
            return Finding(True, found)
        tolerance = max(absolute, _EXACT.multiply(relative, expected.copy_abs()))
        if not tolerance:
            return Finding(False, f"{found}, not {expected:f}")
        near = _EXACT.subtract(value, expected).copy_abs() <= tolerance
        return Finding(near, f"{found}, {'within' if near else 'not within'} {tolerance:f} of {expected:f}")

    return check


def _expected(value: Any, separator: str) -> Decimal:
    if type(value) is int or (type(value) is float and isfinite(value)):
        return Decimal(str(value))
    text = not_blank(value)
    written = last_number(text) if type(value) is str and is_one_number(text) else None
    number = _value(written, separator) if written and not written.formula else None
    if number is None:
        raise RowError(f"`expected` is {quote(value)}. Write one number, such as 1250{separator}5.")
    return number


def _value(written: Written, separator: str) -> Decimal | None:
    value = value_of(written.digits, separator)
    return _EXACT.scaleb(value, written.scale) if value and written.scale else value


def _picked(pattern: str, answer: str) -> str:
    match = search_last(pattern, answer)
    if match is None:
        raise NotProducedError(f"nothing matches /{pattern}/")
    group = next((n for n, text in enumerate(match.groups(), 1) if text is not None), 0)
    # `(\d+) days` would read 500 in `1,500 days`. A cut that the pattern spells out is meant.
    for edge in set(match.span(group)) & set(match.span()):
        if _INSIDE_A_NUMBER.match(answer, edge):
            around = answer[max(0, edge - 12) : edge + 12]
            raise NotProducedError(f"/{pattern}/ picks only a part of the number in {quote(around)}")
    cut_range = range_cut_by(answer, match.span(group), match.span())
    if cut_range:
        raise _hedged(cut_range)
    return str(match[group])


def _hedged(text: str) -> NotProducedError:
    return NotProducedError(f"{quote(text)} is ambiguous: it is a range or a choice, not one number")
