"""Passes an answer whose number is the expected one. The arithmetic is exact, on the decimals as written."""

import decimal
from decimal import Decimal
from math import isfinite
from typing import Any

from evalspec.errors import NotProducedError, RowError
from evalspec.kinds import Case, Check, Context, Finding, Options
from evalspec.language.expr.patterns import search
from evalspec.phrases import clip
from evalspec.scorers._numbers import is_one_number, last_number, value_of
from evalspec.scorers._text import not_blank, quote

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def build(options: Options, context: Context) -> Check:
    separator = options["decimal_separator"]
    absolute, relative = Decimal(str(options["tolerance"])), Decimal(str(options["relative_tolerance"]))
    expected_for = options.parsed("expected", lambda value: _expected(value, separator))
    pattern_for = options.text("pattern") if "pattern" in options else None
    subject = "the number" if pattern_for else "the last number"

    def check(case: Case) -> Finding:
        expected = expected_for(case.scope)
        text = _picked(pattern_for(case.scope), case.answer) if pattern_for else case.answer
        if (written := last_number(text)) is None:
            raise NotProducedError(f"there is no number in {quote(text)}")
        if (value := value_of(written, separator)) is None:
            raise NotProducedError(
                f"{subject}, {quote(written)}, is ambiguous with `decimal_separator: {quote(separator)}`"
            )
        found = f"{subject} is {clip(written, 40)}"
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
    if written is None or (number := value_of(written, separator)) is None:
        raise RowError(f"`expected` is {quote(value)}. Write one number, such as 1250{separator}5.")
    return number


def _picked(pattern: str, answer: str) -> str:
    if not (match := search(not_blank(pattern, "pattern"), answer)):
        raise NotProducedError(f"nothing matches /{pattern}/")
    return str(next((group for group in match.groups() if group is not None), match[0]))
